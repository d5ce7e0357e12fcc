"""Merging the bins of a template fit until each has enough simulated background."""

import numpy as np

from yukawalab.arrays import Ints
from yukawalab.inference.support import Cells, Support


def merge_sparse_bins(cells: Cells, support: Support) -> Ints:
    """For each bin, the number of its merged bin, counted from the last; or −1 if it is left out.

    Bins are in rising order of purity. Merging starts from the purest, and an empty or negative bin has too little.
    What is left over joins the last merged bin, unless a heavy event in it would leave that with too little.
    """
    merged = np.zeros(cells.sums.shape[-1], int)
    closed, end = 0, len(merged)
    for place in reversed(range(len(merged))):
        merged[place] = closed
        if support.is_enough(cells.pooled(slice(place, end)))[0]:
            closed, end = closed + 1, place
    can_join = support.is_enough(cells.pooled(merged >= closed - 1))[0]
    return np.where(merged < closed, merged, closed - 1 if can_join else -1)
