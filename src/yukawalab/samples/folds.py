"""An event's identity, and the parts of a sample that follow from it.

The identity is a number that an event shares with its copies. All of them therefore land in the same fold, and no
model is evaluated on an event that it learnt from.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from yukawalab.arrays import Floats, Ints, Mask

HASH_BITS = 64
MIXING_FACTORS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)  # those of the SplitMix64 generator
RAREST_COINCIDENCE = 1e-3  # the chance that any two different events of a sample agree in every column


def row_hashes(columns: Sequence[Floats]) -> NDArray[np.uint64]:
    """Of each row's values in single precision, so that the format of a table makes no difference."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        single = values.astype(np.float32) + np.float32(0)  # adding 0 turns −0 into 0
        hashes ^= single.view(np.uint32)
        for factor in MIXING_FACTORS:
            hashes = _xor_shift(hashes) * np.uint64(factor)
    return _xor_shift(hashes)


def _xor_shift(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return hashes ^ (hashes >> np.uint64(31))


def identities(columns: Sequence[Floats], bits: int = HASH_BITS - 1) -> Ints:
    """From each event's own values, and spread evenly from 0 to 2**bits."""
    return (row_hashes(columns) >> np.uint64(HASH_BITS - bits)).astype(np.int64)


def sample_identities(columns: Sequence[Floats]) -> Ints:
    """`identities` of a whole sample. Where the columns cannot tell events apart, an event's index stands in.

    That is so for events without particles, whose values are all 0, and for columns that take only a few values.
    """
    indices = np.arange(len(columns[0]))
    pairs_of_events = len(indices) ** 2 / 2
    possible_rows = math.prod(len(np.unique(values)) for values in columns)
    if pairs_of_events > RAREST_COINCIDENCE * possible_rows:
        return indices
    has_values = np.any(columns, axis=0)
    return np.where(has_values, identities(columns), indices)


def fold_of(identity: Ints, folds: int) -> Ints:
    return identity % folds


def group_of(identity: Ints, folds: int, groups: int) -> Ints:
    """A second way to split the events, which gives each group the same fraction of every fold."""
    return (identity // folds) % groups


def is_in_span(identity: Ints, bits: int, span: tuple[float, float]) -> Mask:
    """For parts of unequal size: the span from 0 to 0.8 holds 80% of the events with `identities` of these bits."""
    start, stop = span
    position = identity / 2**bits
    return np.asarray((position >= start) & (position < stop))
