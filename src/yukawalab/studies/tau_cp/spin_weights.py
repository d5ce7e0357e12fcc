"""`spin-weights`: the coefficients of each H → ττ event in a file."""

from collections.abc import Iterator

import numpy as np

from yukawalab.arrays import Floats, Mask
from yukawalab.events.files import AnyFile
from yukawalab.events.output import statuses
from yukawalab.events.shards import Columns
from yukawalab.studies.tau_cp import columns as table
from yukawalab.studies.tau_cp.file_events import Rows, true_rows
from yukawalab.tau import spin
from yukawalab.tau.modes import current_code

IMPOSSIBLE = "the momenta do not add up to two taus"
NO_CURRENT = "the rchl current does not cover a1_1p"


def true_coefficients(rows: Rows, current: str) -> tuple[Floats, dict[str, Mask]]:
    """With the reasons for the rows that have none, which are NaN."""
    coefficients, uncovered = np.full((rows.size, 3), np.nan), np.zeros(rows.size, dtype=bool)
    for channel, numbers, columns in rows.by_channel():
        if current == "rchl" and "a1_1p" in channel:
            uncovered[numbers] = True
        else:
            weights = spin.spin_weights(*table.true_pair(columns, channel), current)
            coefficients[numbers] = np.where(weights.valid[:, None], weights.coefficients, np.nan)
    return coefficients, rows.problems | {NO_CURRENT: uncovered, IMPOSSIBLE: np.isnan(coefficients[:, 0])}


def spin_weights(file: AnyFile, current: str) -> Iterator[Columns]:
    current_code(current)
    for rows in true_rows(file):
        coefficients, problems = true_coefficients(rows, current)
        yield table.named(table.COEFFICIENTS, coefficients) | {"status": statuses(problems)}
