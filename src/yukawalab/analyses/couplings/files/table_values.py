"""The columns of a dijet study's tables, as variables."""

from collections.abc import Sequence
from typing import Any

from yukawalab.analyses.couplings.channels.nunu.shapes import is_in_gev
from yukawalab.analyses.couplings.features import is_measured, variable_types
from yukawalab.events.variables import EnergyResponse, Range, Variable, in_gev
from yukawalab.formats.rows import STATUS

MOST_TRACKS = 500


def known_columns() -> list[str]:
    return [*variable_types(), STATUS]


def variables_named(names: Sequence[str]) -> tuple[Variable, ...]:
    return tuple(map(_variable, names))


def _variable(name: str) -> Variable:
    if is_in_gev(name) or name == "constrained_mass":
        return in_gev(name, name, is_signed=name == "p_l" or name.startswith("m_recoil_without_"))
    dtype: Any = variable_types()[name].name
    return Variable(name, name, is_measured(name), EnergyResponse.UNCHANGED, allowed=_range(name), dtype=dtype)


def _range(name: str) -> Range:
    if name in ("y12", "y23"):
        return Range(0, 1)
    if name.startswith("cos_"):
        return Range(-1, 1)
    if name.startswith("n_"):
        return Range(0, 1e6 if name == "n_particles" else MOST_TRACKS, is_whole=True)
    if name.startswith("true_"):  # PDG codes
        return Range(-100, 100, is_whole=True) if "flavour" in name else Range(-1e9, 1e9, is_whole=True)
    return Range(-MOST_TRACKS, MOST_TRACKS) if "charge" in name else Range(-50, 50)  # logarithms and pulls
