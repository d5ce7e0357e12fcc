import numpy as np
import pyhf
import pytest
import uproot
from scipy.stats import norm

from yukawalab.inference.counting import paper_upper_limit, propagate, significance, upper_limit
from yukawalab.inference.datacard import write_datacard
from yukawalab.inference.likelihood import Likelihood, Templates, workspace
from yukawalab.inference.support import Origins
from yukawalab.inference.thresholds import GROUPS, select_for_significance

TEMPLATES = Templates(
    yields={"signal": np.array([5.0, 20, 40]), "rest": np.array([900.0, 300, 80])},
    strengths={"mu": "signal"},
    normalisations={"rate": {"rest": 0.05}},
    shapes={"tilt": {"rest": np.array([-0.02, 0.0, 0.06])}},
)
SPEC = workspace(TEMPLATES, 1.0, {name: values / 10 for name, values in TEMPLATES.yields.items()}, "mu")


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


def test_one_bin_has_the_closed_form_error():
    one_bin = Templates({"signal": np.array([100.0]), "rest": np.array([300.0])}, {"mu": "signal"}, {}, {})
    variance = Likelihood(workspace(one_bin, 1.0, None, "mu")).covariance(["mu"])
    assert np.sqrt(variance[0, 0]) == pytest.approx(np.sqrt(400) / 100, rel=1e-4)


def test_the_limit_is_pyhfs_cls_limit():
    likelihood = Likelihood(SPEC)
    model = pyhf.Workspace(SPEC).model()
    data = [*likelihood.expected_counts({"mu": 0.0}), *model.config.auxdata]
    bounds = [
        (0, 10) if name == "mu" else b
        for name, b in zip(model.config.par_names, model.config.suggested_bounds(), strict=True)
    ]
    _, expected = pyhf.infer.hypotest(
        likelihood.upper_limit("mu"), data, model, par_bounds=bounds, return_expected=True
    )
    assert expected == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize(("signal", "background"), [(1.2, 4000.0), (150.0, 5000.0), (2.0, 6.0)])
def test_counting_and_the_fit_have_one_limit(signal, background):
    one_bin = Templates({"signal": np.array([signal]), "rest": np.array([background])}, {"mu": "signal"}, {}, {})
    fitted = Likelihood(workspace(one_bin, 1.0, None, "mu")).upper_limit("mu")
    assert upper_limit(signal, background) == pytest.approx(fitted, rel=1e-3)


def test_the_papers_limit_starts_from_one():
    assert upper_limit(2000, 1e6) == pytest.approx(0.98, rel=2e-3)
    assert paper_upper_limit(2000, 1e6) == pytest.approx(1.98, rel=2e-3)


def test_every_channel_of_a_datacard_has_a_background(tmp_path):
    """Combine's parser refuses a channel in which no process has a positive number."""
    signal_only = Templates({"signal": np.array([5.0, 20]), "rest": np.zeros(2)}, {"mu": "signal"}, {}, {})
    write_datacard(tmp_path, workspace(signal_only, 1.0, None, "mu"), [])
    lines = (tmp_path / "datacard.txt").read_text().splitlines()
    assert {"process signal no_background", "process 0 1"} <= set(lines)
    with uproot.open(tmp_path / "shapes.root") as shapes:
        assert 0 < shapes["events/no_background"].values().sum() < 1e-6


def test_an_injected_strength_comes_back():
    likelihood = Likelihood(SPEC)
    assert likelihood.fit(likelihood.expected_counts({"mu": 2.5}))[0]["mu"] == pytest.approx(2.5, abs=1e-3)


def test_the_datacard_holds_the_workspace(tmp_path):
    write_datacard(tmp_path, SPEC, [])
    lines = (tmp_path / "datacard.txt").read_text().splitlines()
    assert {"process signal rest", "process 0 1", "rate lnN - 0.952381/1.05", "tilt shape - 1"} <= set(lines)
    with uproot.open(tmp_path / "shapes.root") as shapes:
        assert shapes["events/data_obs"].values() == pytest.approx([905, 320, 120])
        assert shapes["events/rest_tiltUp"].values() == pytest.approx([882, 300, 84.8])
        assert shapes["events/rest"].variances() == pytest.approx([90, 30, 8])
