"""Each event's identity: a number that fixes its fold and its threshold group, and that its copies share."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES
from yukawalab.arrays import Ints
from yukawalab.events.shards import read_columns
from yukawalab.samples.content import row_hashes

RAREST_COINCIDENCE = 1e-3  # the chance that any two different events of a sample agree in every variable


def identities_in_files(paths: Sequence[Path]) -> Ints:
    """A hash of the paper's variables. Where they cannot tell events apart, the event's place in its sample.

    That is so for events without particles, and for a table whose columns take only a few values.
    """
    columns = list(read_columns(paths, PAPER_VARIABLES).values())
    places = np.arange(len(columns[0]))
    hashes = (row_hashes(columns) >> np.uint64(1)).astype(np.int64)
    possible_rows = math.prod(len(np.unique(values)) for values in columns)
    if len(places) ** 2 / 2 > RAREST_COINCIDENCE * possible_rows:
        return places
    return np.where(np.any(columns, axis=0), hashes, places)
