import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from yukawalab.errors import InputError
from yukawalab.inference.auc import bootstrap_auc, weighted_auc


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.integers(1, 200), st.integers(0, 3))
def test_the_auc_matches_scikit_learn_also_with_ties(seed, events, decimals):
    rng = np.random.default_rng(seed)
    score, (positive, negative) = rng.normal(size=events).round(decimals), rng.random((2, events))
    expected = roc_auc_score(np.repeat([1, 0], events), np.tile(score, 2), sample_weight=np.append(positive, negative))
    assert weighted_auc(score, positive, negative) == pytest.approx(expected)


def test_negative_weights_cancel_events():
    assert weighted_auc([0, 1, 2, 2], [0, 1, 0, 0], [1, 0, 1, -1]) == 1


def sample(rng, events=1000):
    score = rng.uniform(-1, 1, events)
    modulation = (score + rng.uniform(-1, 1, events)) / 2
    return score, 1 + modulation, 1 - modulation


def test_the_bootstrap_gives_the_spread_of_independent_samples():
    rng = np.random.default_rng(1)
    spread = np.std([weighted_auc(*sample(rng)) for _ in range(1000)])
    assert bootstrap_auc(*sample(rng), 1000, seed=2).std() == pytest.approx(spread, rel=0.12)


def test_copies_in_one_group_do_not_shrink_the_error():
    events = sample(np.random.default_rng(3))
    copies = [np.tile(values, 9) for values in events]
    error = bootstrap_auc(*events, 500, seed=4).std()
    assert bootstrap_auc(*copies, 500, 4, np.tile(np.arange(1000), 9)).std() == pytest.approx(error, rel=0.15)
    assert bootstrap_auc(*copies, 500, 4).std() == pytest.approx(error / 3, rel=0.15)


@pytest.mark.parametrize(
    "arguments", [([np.nan, 1], [1, 1], [1, 1]), ([0, 1], [0, 0], [1, 1]), ([0, 1], [1], [1]), ([], [], [])]
)
def test_an_undefined_auc_is_refused(arguments):
    with pytest.raises(InputError, match="an AUC needs"):
        weighted_auc(*arguments)
