"""Which values a row of a flat table can hold, and what is wrong with a row that holds others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.couplings.channels.nunu.shapes import is_in_gev
from yukawalab.analyses.couplings.features import variable_types
from yukawalab.arrays import Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.formats.readers.tables import Dimension, TableFile
from yukawalab.formats.table_checks import check_mapping

TOO_EMPTY = "fewer than two measured particles"
MISMEASUREMENT = 3.0  # the most that a detector makes of the collision's energy
MOST_TRACKS = 500
ROUNDING = 1e-3


class Range(NamedTuple):
    least: float
    most: float
    is_whole: bool = False

    def __str__(self) -> str:
        return f"a {'whole ' * self.is_whole}number from {self.least:g} to {self.most:g}"


def is_momentum(name: str) -> bool:
    return is_in_gev(name) or name == "constrained_mass"


def dimensions(names: Sequence[str]) -> dict[str, Dimension]:
    return {name: "text" if name == "status" else "momentum" if is_momentum(name) else "none" for name in names}


def range_of(name: str, energy: float) -> Range:
    if is_momentum(name):
        is_signed = name == "p_l" or name.startswith("m_recoil_without_")
        return Range(-MISMEASUREMENT * energy if is_signed else 0, MISMEASUREMENT * energy)
    if name in ("y12", "y23"):
        return Range(0, 1)
    if name.startswith("cos_"):
        return Range(-1, 1)
    if name.startswith("n_"):
        return Range(0, 1e6 if name == "n_particles" else MOST_TRACKS, is_whole=True)
    if name.startswith("true_"):  # PDG codes
        return Range(-100, 100, is_whole=True) if "flavour" in name else Range(-1e9, 1e9, is_whole=True)
    if name == "weight":
        return Range(-np.inf, np.inf)
    return Range(-MOST_TRACKS, MOST_TRACKS) if "charge" in name else Range(-50, 50)  # logarithms and pulls


def impossible(columns: Columns, names: Sequence[str], energy: float) -> dict[str, Mask]:
    """For each column, its finite values that no event can have."""
    found = {}
    for name in names:
        values, allowed = np.where(np.isfinite(columns[name]), columns[name], 0), range_of(name, energy)
        found[name] = (values < allowed.least - ROUNDING) | (values > allowed.most + ROUNDING)
        if allowed.is_whole:
            found[name] |= values != np.round(values)
    return found


def without_particles(columns: Columns, names: Sequence[str]) -> Mask:
    """The events that `features` wrote with no variables. Only their status tells them from a row of totals."""
    is_empty = np.all([np.isnan(columns[name]) for name in names], axis=0)
    return np.asarray(is_empty & (columns.get("status", "") == TOO_EMPTY))


def check_unit(source: object, columns: Columns, energy: float) -> None:
    """An event's largest mass or momentum, seen or missing, is of the order of the collision's energy."""
    momenta = {name: values for name, values in columns.items() if is_momentum(name)}
    largest = np.fmax.reduce(list(momenta.values()))
    largest = largest[np.isfinite(largest) & (largest > 0)]
    typical = float(np.median(largest)) if len(largest) else energy
    if 20 * energy < typical < 1000 * MISMEASUREMENT * energy:
        fix = 'if all its masses and momenta are in MeV, set tables.momentum_unit = "MeV"'
    elif typical < energy / 200:
        fix = 'give its masses and momenta in GeV, with tables.momentum_unit = "GeV"'
    else:
        return
    raise InputError(f"{source}: its events typically reach {typical:,.6g} GeV, in collisions of {energy:g} GeV; {fix}")


def check_layout(file: TableFile) -> None:
    if file.layout.columns:  # the list of all our names takes a moment to make
        check_mapping(file.layout, [*variable_types(), "status"])
