"""An event's identity follows from its values, and the parts of a sample that follow from it are fair."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from yukawalab.samples.folds import fold_of, group_of, identities, is_in_span, sample_identities

COLUMNS = np.random.default_rng(1).normal(size=(2, 6000))


def test_an_identity_survives_shuffling_and_single_precision():
    order = np.random.default_rng(2).permutation(6000)
    np.testing.assert_array_equal(identities(COLUMNS[:, order].astype(np.float32)), identities(COLUMNS)[order])
    assert identities([np.array([0.0])]) == identities([np.array([-0.0])])


@given(st.integers(2, 6), st.integers(2, 6))
def test_every_group_has_the_same_fraction_of_every_fold(folds, groups):
    identity = identities(COLUMNS)
    cell = fold_of(identity, folds) * groups + group_of(identity, folds, groups)
    assert chisquare(np.bincount(cell, minlength=folds * groups)).pvalue > 1e-4


def test_spans_take_each_event_once_and_in_proportion():
    identity = identities(COLUMNS, bits=31)
    parts = np.array([is_in_span(identity, 31, span) for span in pairwise([0, 0.7, 0.8, 1])])
    assert (parts.sum(axis=0) == 1).all()
    assert chisquare(parts.sum(axis=1), [4200, 600, 1200]).pvalue > 1e-3


def test_columns_of_few_values_do_not_make_copies_of_different_events():
    assert len(np.unique(sample_identities(list(COLUMNS.round())))) == 6000
