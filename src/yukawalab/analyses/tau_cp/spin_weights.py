"""`spin-weights`: the coefficients of each H → ττ event in a file."""

from collections.abc import Iterator

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.files.events import PairBatch, true_rows
from yukawalab.arrays import Floats, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.tables import TableFile
from yukawalab.formats.readers.tuple_text import TupleFile
from yukawalab.formats.rows import statuses
from yukawalab.kinematics.constants import HIGGS_MASS
from yukawalab.tau.modes import current_code
from yukawalab.tau.spin import weights as spin

IMPOSSIBLE = "the momenta do not add up to two taus"
NO_CURRENT = "the rchl current does not cover a1_1p"
MASS_WINDOW = 0.15  # of the Higgs mass: it leaves room for the taus' radiation, and none for the Z
NOT_HIGGS = f"the pair's mass is over {MASS_WINDOW:.0%} from higgs_mass"


def true_coefficients(rows: PairBatch, current: str, higgs_mass: float | None = None) -> tuple[Floats, dict[str, Mask]]:
    """With the reasons for the rows that have none, which are NaN. Without `higgs_mass`, a pair may have any mass."""
    coefficients = np.full((rows.size, 3), np.nan)
    uncovered, is_far = np.zeros((2, rows.size), dtype=bool)
    for channel, numbers, columns in rows.by_channel():
        if current == "rchl" and "a1_1p" in channel:
            uncovered[numbers] = True
            continue
        pair = table.true_pair(columns, channel)
        weights = spin.spin_weights(*pair, current)
        if higgs_mass is not None:
            is_far[numbers] = weights.valid & (np.abs(spin.pair_mass(*pair) / higgs_mass - 1) > MASS_WINDOW)
        coefficients[numbers] = np.where((weights.valid & ~is_far[numbers])[:, None], weights.coefficients, np.nan)
    problems = {NO_CURRENT: uncovered, NOT_HIGGS: is_far, IMPOSSIBLE: np.isnan(coefficients[:, 0]) & ~is_far}
    return coefficients, rows.problems | problems


def spin_weights(file: AnyFile, current: str, higgs_mass: float = HIGGS_MASS) -> Iterator[Columns]:
    """A generator's record names the taus' parent. In a table or a TUPLE file only the pair's mass tells it."""
    current_code(current)
    if not 0 < higgs_mass < np.inf:
        raise InputError(f"higgs_mass is {higgs_mass}: give a positive mass in GeV")
    names_parent = not isinstance(file, TableFile | TupleFile)
    for rows in true_rows(file):
        coefficients, problems = true_coefficients(rows, current, None if names_parent else higgs_mass)
        yield table.named(table.COEFFICIENTS, coefficients) | {"status": statuses(problems)}
