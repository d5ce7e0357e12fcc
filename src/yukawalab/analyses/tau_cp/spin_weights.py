"""`spin-weights`: the coefficients of each H → ττ event in a file."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.files.events import PairBatch, true_rows
from yukawalab.arrays import Floats, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.formats.files import AnyFile
from yukawalab.formats.rows import STATUS, statuses
from yukawalab.kinematics.constants import HIGGS_MASS
from yukawalab.tau.modes import channel_modes, current_code, current_covers
from yukawalab.tau.spin import weights

IMPOSSIBLE = "the momenta do not add up to two taus"
NO_CURRENT = "the rchl current does not cover a1_1p"
MASS_WINDOW = 0.15  # of the Higgs mass: it leaves room for the taus' radiation, and none for the Z
NOT_HIGGS = f"the pair's mass is over {MASS_WINDOW:.0%} from higgs_mass"


class Spin(NamedTuple):
    coefficients: Floats  # c0, c_cos and c_sin of each row, or NaN
    problems: dict[str, Mask]  # a reason, and the rows that it leaves without coefficients


def true_spin(rows: PairBatch, current: str, higgs_mass: float | None = None) -> Spin:
    """From the generated decays. Without `higgs_mass`, a pair may have any mass."""
    coefficients = np.full((rows.size, len(table.COEFFICIENTS)), np.nan)
    is_uncovered = np.zeros(rows.size, dtype=bool)
    is_far = np.zeros(rows.size, dtype=bool)
    for channel, numbers, columns in rows.by_channel():
        if not current_covers(current, *channel_modes(channel)):
            is_uncovered[numbers] = True
            continue
        pair = table.true_pair(columns, channel)
        found = weights.spin_weights(*pair, current)
        if higgs_mass is not None:
            distance = np.abs(weights.pair_mass(*pair) / higgs_mass - 1)
            is_far[numbers] = found.valid & (distance > MASS_WINDOW)
        is_good = found.valid & ~is_far[numbers]
        coefficients[numbers[is_good]] = found.coefficients[is_good]
    is_impossible = np.isnan(coefficients).any(axis=1) & ~is_far
    problems = {NO_CURRENT: is_uncovered, NOT_HIGGS: is_far, IMPOSSIBLE: is_impossible}
    return Spin(coefficients, rows.problems | problems)


def spin_weights(file: AnyFile, current: str, higgs_mass: float = HIGGS_MASS) -> Iterator[Columns]:
    """A generator's record names the taus' parent. In a table or a TUPLE file only the pair's mass tells it."""
    current_code(current)
    if not 0 < higgs_mass < np.inf:
        raise InputError(f"higgs_mass is {higgs_mass}: give a positive mass in GeV")
    expected_mass = None if file.names_parents else higgs_mass
    for rows in true_rows(file):
        spin = true_spin(rows, current, expected_mass)
        yield table.named(table.COEFFICIENTS, spin.coefficients) | {STATUS: statuses(spin.problems)}
