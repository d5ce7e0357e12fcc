"""The rule for bins in no order. That for bins of rising purity is tested with the support that it rests on."""

import numpy as np

from yukawalab.inference.binning import IntoFullest, merge_sparse_bins
from yukawalab.inference.sums import LEFT_OUT, fill_bins


def merged(events_by_bin):
    index = np.repeat(np.arange(len(events_by_bin)), events_by_bin)
    sums = fill_bins(index, np.ones(len(index)), len(events_by_bin))
    return list(merge_sparse_bins(len(events_by_bin), IntoFullest(sums)))


def test_sparse_bins_join_the_fullest_and_not_each_other():
    assert merged([20, 8, 8, 0, 50, 30]) == [0, 1, 1, 1, 1, 2]
    assert merged([8, 8]) == [LEFT_OUT, LEFT_OUT]


def test_events_that_are_left_out_fill_no_bin():
    sums = fill_bins(np.array([0, LEFT_OUT, 1, 1]), np.array([2.0, 7.0, 3.0, -1.0]), 2)
    assert list(sums.values) == [2, 2]
    assert list(sums.variances) == [4, 10]
