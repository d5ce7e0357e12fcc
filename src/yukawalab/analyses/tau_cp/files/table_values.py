"""Which columns a flat table of tau pairs can have, and which values."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.columns import TAUS, TRUE
from yukawalab.arrays import Floats, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.events.variables import WEIGHT, EnergyResponse, Range, Unit, Variable
from yukawalab.samples.table_values import is_outside, typical

TAUSPINNER = ("weight_even", "weight_odd", "weight_mixed")
CHARGES = ("tau1_charge", f"{TRUE}tau1_charge")  # tau2 has the opposite one
MOST_PIONS = 3
ALL_CHARGED = (True,) * MOST_PIONS
LARGEST_COMPONENT = 1e5  # GeV or mm: a beam's energy at the largest collider, and far beyond any detector
COMPONENT = Range(-LARGEST_COMPONENT, LARGEST_COMPONENT)
ANY = Range()  # a bad value of such a column is flagged where it is used
# For the mass of two pions, one from each tau, in GeV. It is some tens, so a factor of 1,000 is plain.
LEAST_TYPICAL_MASS = 0.2
LARGEST_MASS = 3000.0
LARGEST_TYPICAL_IMPACT = 5.0  # mm; a tau's cτ is 0.087 mm
PION_ERROR_UNITS: dict[str, Unit] = {"theta_error": "rad", "phi_error": "rad", "p_error": "GeV", "ip_error": "mm"}


def _measured(names: Iterable[str], label: str, unit: Unit = "", allowed: Range = ANY) -> list[Variable]:
    response = EnergyResponse.PROPORTIONAL if unit == "GeV" else EnergyResponse.UNCHANGED
    return [Variable(name, label, True, response, unit, allowed) for name in names]


def _truth(names: Iterable[str], label: str, unit: Unit = "", allowed: Range = ANY) -> list[Variable]:
    return [Variable(name, label, False, EnergyResponse.UNCHANGED, unit, allowed) for name in names]


def _of_tau(tau: str) -> list[Variable]:
    """In the same order for both taus."""
    true_tau = TRUE + tau
    variables = [
        *_measured([f"{tau}_mode"], "Decay mode"),
        *_measured(table.pion_names(tau, MOST_PIONS), "Pion momentum", "GeV", COMPONENT),
        *_measured(table.impact_names(tau, ALL_CHARGED), "Impact parameter", "mm", COMPONENT),
        *_truth([f"{true_tau}_mode"], "True decay mode"),
        *_truth(table.pion_names(true_tau, MOST_PIONS), "True pion momentum", "GeV", COMPONENT),
        *_truth(table.neutrino_names(true_tau), "True neutrino momentum", "GeV", COMPONENT),
        *_truth(table.vertex_names(true_tau), "True decay vertex", "mm", COMPONENT),
    ]
    errors_of_each_pion = table.PION_ERRORS * MOST_PIONS
    for name, error in zip(table.error_names(tau, MOST_PIONS), errors_of_each_pion, strict=True):
        variables += _measured([name], "Resolution of a pion", PION_ERROR_UNITS[error])
    return variables


@cache
def table_variables() -> dict[str, Variable]:
    """All that a study may read, by name."""
    measured_charge, true_charge = CHARGES
    variables = [
        WEIGHT,
        *_measured([measured_charge], "Charge of the first tau"),
        *_truth([true_charge], "True charge of the first tau"),
        *_measured(table.MISSING_PT, "Missing transverse momentum", "GeV", COMPONENT),
        *_measured([table.MISSING_PT_ERROR], "Resolution of the missing transverse momentum", "GeV"),
        *_truth(table.COEFFICIENTS, "Spin coefficient"),
        *_truth(TAUSPINNER, "TauSpinner weight"),
    ]
    for tau in TAUS:
        variables += _of_tau(tau)
    return {variable.name: variable for variable in variables}


@cache
def partners() -> dict[str, str]:
    """For each column of one tau, the same column of the other."""
    found = {}
    for first, second in zip(*map(_of_tau, TAUS), strict=True):
        found[first.name] = second.name
        found[second.name] = first.name
    return found


def has_impossible_value(columns: Columns, names: Sequence[str]) -> Mask:
    """Whether a row has one outside its variable's range."""
    found = np.zeros(len(columns[WEIGHT.name]), bool)
    for name in names:
        found |= is_outside(columns[name], table_variables()[name].allowed)
    return found


def has_placeholder_vector(columns: Columns, names: Sequence[str]) -> Mask:
    """`names` come in threes: x, y and z. Three equal components, as in (−99, −99, −99), are a placeholder."""
    vectors = table.stacked(columns, names).reshape(-1, len(names) // 3, 3)
    x, y, z = np.moveaxis(vectors, -1, 0)
    is_placeholder = (x == y) & (y == z) & (x != 0)
    return np.asarray(is_placeholder.any(axis=1))


def pion_pair_mass(columns: Columns, prefix: str) -> Floats:
    """Of the first pion of each tau, taken as massless. NaN where either is missing."""
    first, second = (table.stacked(columns, table.pion_names(prefix + tau, 1)) for tau in TAUS)
    with np.errstate(invalid="ignore"):
        energies = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        mass_squared = 2 * (energies - np.sum(first * second, axis=1))
        return np.asarray(np.sqrt(np.abs(mass_squared)))


def check_units(path: Path, columns: Columns, masses: Floats) -> None:
    """At a hadron collider no momentum is tied to the collision's energy, but the pions' mass is to the Higgs's."""
    mass = typical(masses)
    if mass is not None and not LEAST_TYPICAL_MASS < mass < LARGEST_MASS:
        unit = "MeV" if mass > LEAST_TYPICAL_MASS else "GeV"
        raise InputError(
            f"{path}: two pions, one from each tau, typically have a mass of {mass:,.6g} GeV; "
            f'if the momenta are in {unit}, set tables.momentum_unit = "{unit}"'
        )
    transverse_impacts = []
    for tau in TAUS:
        x, y, _ = table.impact_names(tau, [True])
        transverse_impacts += [np.abs(columns[name]) for name in (x, y) if name in columns]
    impact = typical(np.ravel(transverse_impacts))
    if impact is not None and impact > LARGEST_TYPICAL_IMPACT:
        raise InputError(
            f"{path}: its impact parameters are typically {impact:.3g} mm, far more than a tau's; "
            "set tables.length_unit to the file's unit"
        )
