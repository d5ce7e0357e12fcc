"""Which values a flat table of tau pairs can have."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.columns import TAUS
from yukawalab.analyses.tau_cp.variables import TABLE_VARIABLES
from yukawalab.arrays import Floats, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.events.variables import WEIGHT
from yukawalab.samples.table_values import is_outside, typical

# For the mass of two pions, one from each tau, in GeV. It is some tens, so a factor of 1,000 is plain.
LEAST_TYPICAL_MASS = 0.2
LARGEST_MASS = 3000.0
LARGEST_TYPICAL_IMPACT = 5.0  # mm; a tau's cτ is 0.087 mm


def has_impossible_value(columns: Columns, names: Sequence[str]) -> Mask:
    """Whether a row has one outside its variable's range."""
    found = np.zeros(len(columns[WEIGHT.name]), bool)
    for name in names:
        found |= is_outside(columns[name], TABLE_VARIABLES[name].allowed)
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
