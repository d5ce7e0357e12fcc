"""Merging the bins of a template fit until each has enough simulated background."""

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.inference.counting import LEAST_EFFECTIVE_EVENTS, effective_events


def merge_sparse_bins(sums: Floats, sums_of_squares: Floats) -> Ints:
    """For each bin, the number of its merged bin, counted from the last; −1 if all together have too little.

    Bins are in rising order of purity. Merging starts from the purest, and what is left over joins the last one.
    An empty or negative bin has too little.
    """
    merged = np.zeros(len(sums), int)
    closed, running = 0, np.zeros(2)
    for place in reversed(range(len(sums))):
        merged[place] = closed
        running += sums[place], sums_of_squares[place]
        if effective_events(*running) >= LEAST_EFFECTIVE_EVENTS:
            closed, running = closed + 1, np.zeros(2)
    while closed and effective_events(*_pooled(merged >= closed - 1, sums, sums_of_squares)) < LEAST_EFFECTIVE_EVENTS:
        closed -= 1
    return np.minimum(merged, closed - 1)


def _pooled(chosen: Mask, sums: Floats, sums_of_squares: Floats) -> tuple[float, float]:
    return sums[chosen].sum(), sums_of_squares[chosen].sum()
