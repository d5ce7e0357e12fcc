import numpy as np
import pytest
from scipy.stats import norm

from yukawalab.inference.counting import paper_upper_limit, propagate, significance, upper_limit
from yukawalab.inference.support import Origins
from yukawalab.inference.thresholds import GROUPS, select_for_significance


def test_the_error_of_a_significance_is_its_scatter():
    rng = np.random.default_rng(1)
    trials = []
    for _ in range(2000):
        weights, is_signal = rng.exponential(size=(count := rng.poisson(400))), rng.random(count) < 0.3
        trials.append(propagate(significance, weights * is_signal, weights * ~is_signal))
    values, errors = np.array(trials).T
    assert values.std() == pytest.approx(errors.mean(), rel=0.06)


def test_thresholds_find_the_optimum_and_not_the_noise():
    rng = np.random.default_rng(2)
    is_signal, group = np.arange(200_000) % 2 == 0, np.arange(200_000) // 2 % GROUPS
    signal, background = 0.001 * is_signal, 0.1 * ~is_signal
    origins = Origins(is_signal.astype(int), is_signal, np.ones(len(group), bool))
    selected = select_for_significance([rng.normal(2.0 * is_signal)], signal, background, group, origins)
    cuts = np.linspace(0, 4, 400)
    optimum = significance(100 * norm.sf(cuts - 2), 10_000 * norm.sf(cuts)).max()
    assert significance(signal @ selected, background @ selected) == pytest.approx(optimum, rel=0.04)

    score = rng.normal(2.0 * is_signal)
    own_weights_changed = np.where(group == 0, 50 * background, background)
    first, second = (
        select_for_significance([score], signal, b, group, origins) for b in (background, own_weights_changed)
    )
    assert (first == second)[group == 0].all()


def test_the_papers_limit_starts_from_one():
    assert upper_limit(2000, 1e6) == pytest.approx(0.98, rel=2e-3)
    assert paper_upper_limit(2000, 1e6) == pytest.approx(1.98, rel=2e-3)
