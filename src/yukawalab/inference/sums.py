"""Sums of weights in bins, with their variances."""

from typing import NamedTuple

import hist
import numpy as np

from yukawalab.arrays import Floats, Ints

LEFT_OUT = -1  # in place of a bin's index


class Sums(NamedTuple):
    values: Floats
    variances: Floats


def fill_bins(index: Ints, weights: Floats, bins: int) -> Sums:
    """The weights in each bin. Events whose index is `LEFT_OUT` fall in the underflow, and do not count."""
    histogram = hist.Hist(hist.axis.Integer(0, bins), storage=hist.storage.Weight())
    histogram.fill(index, weight=weights)
    return Sums(np.array(histogram.values()), np.array(histogram.variances()))
