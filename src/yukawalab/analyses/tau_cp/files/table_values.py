"""Which columns a flat table of tau pairs can have, and which values."""

from collections.abc import Sequence

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.columns import TAUS, TRUE
from yukawalab.arrays import Floats, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns

TAUSPINNER = ("weight_even", "weight_odd", "weight_mixed")
MOST_PIONS = 3
LARGEST_COMPONENT = 1e5  # GeV or mm: a beam's energy at the largest collider, and far beyond any detector
# For the mass of two pions, one from each tau, in GeV. It is some tens, so a factor of 1,000 is plain.
LEAST_TYPICAL_MASS, LARGEST_MASS = 0.2, 3000.0
LARGEST_TYPICAL_IMPACT = 5.0  # mm; a tau's cτ is 0.087 mm


def column_names() -> list[str]:
    """All that a study may read."""
    names = ["weight", "tau1_charge", f"{TRUE}tau1_charge", *table.MISSING_PT, *table.COEFFICIENTS, *TAUSPINNER]
    for tau in TAUS:
        names += [f"{tau}_mode", *table.pion_names(tau, MOST_PIONS), *table.impact_names(tau, [True] * MOST_PIONS)]
        names += [f"{TRUE}{tau}_mode", *table.pion_names(TRUE + tau, MOST_PIONS)]
        names += [*table.neutrino_names(TRUE + tau), *table.vertex_names(TRUE + tau)]
    return [*names, *table.channel_error_names("a1-a1")]


def has_impossible_vector(columns: Columns, names: Sequence[str]) -> Mask:
    """`names` come in threes: x, y and z. Three equal components, as in (−99, −99, −99), are a placeholder."""
    vectors = table.stacked(columns, names).reshape(-1, len(names) // 3, 3)
    is_placeholder = (vectors == vectors[..., :1]).all(axis=2) & (vectors[..., 0] != 0)
    return np.asarray((is_placeholder | (np.abs(vectors) > LARGEST_COMPONENT).any(axis=2)).any(axis=1))


def pion_pair_mass(columns: Columns, prefix: str) -> Floats:
    """Of the first pion of each tau, taken as massless. NaN where either is missing."""
    first, second = (table.stacked(columns, table.pion_names(prefix + tau, 1)) for tau in TAUS)
    with np.errstate(invalid="ignore"):
        sizes = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        return np.asarray(np.sqrt(2 * np.abs(sizes - np.sum(first * second, axis=1))))


def check_units(source: object, columns: Columns, masses: Floats) -> None:
    mass = _typical(masses)
    if mass and not LEAST_TYPICAL_MASS < mass < LARGEST_MASS:
        unit = "MeV" if mass > LEAST_TYPICAL_MASS else "GeV"
        raise InputError(
            f"{source}: two pions, one from each tau, typically have a mass of {mass:,.6g} GeV; "
            f'if the momenta are in {unit}, set tables.momentum_unit = "{unit}"'
        )
    impacts = [np.abs(values) for name, values in columns.items() if name.endswith(("pi1_ip_x", "pi1_ip_y"))]
    impact = _typical(np.ravel(impacts))
    if impact > LARGEST_TYPICAL_IMPACT:
        raise InputError(
            f"{source}: its impact parameters are typically {impact:.3g} mm, far more than a tau's; "
            "set tables.length_unit to the file's unit"
        )


def _typical(values: Floats) -> float:
    usable = values[np.isfinite(values) & (values > 0)]
    return float(np.median(usable)) if len(usable) else 0.0
