"""A sample with w = 1 + A cos(α − 2φ) has the information 4 (1 − √(1 − A²)) on φ, in closed form."""

import json
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyhf_fits import pyhf_deviance

from yukawalab.analyses.tau_cp.fit import mixing_angle
from yukawalab.analyses.tau_cp.fit.cp_template import ExpectedScan, cp_template
from yukawalab.analyses.tau_cp.fit.fitting import ChannelTemplates, branching_ratio, precision_rows
from yukawalab.analyses.tau_cp.fit.toys import bin_fractions, fit_counts, run_toys, systematic_shift, wrapped
from yukawalab.analyses.tau_cp.fit.workspace import write_likelihood
from yukawalab.config.load import load_study
from yukawalab.inference.jackknife import BLOCKS, jackknife
from yukawalab.inference.likelihood import Likelihood

AMPLITUDE = 0.5
BINNING_LOSS = np.sinc(1 / mixing_angle.ANGLE_BINS) ** 2
INFORMATION = 4 * (1 - math.sqrt(1 - AMPLITUDE**2)) * BINNING_LOSS
SIGMA = 1 / math.sqrt(1000 * INFORMATION)


def templates(events=400_000, seed=1, blur=0.0, offset=0.0):
    """The model sees α with a random error `blur` and a constant one."""
    rng = np.random.default_rng(seed)
    alpha = rng.uniform(0, 2 * np.pi, events)
    seen = alpha + offset + blur * rng.normal(size=events)
    true, predicted = (mixing_angle.harmonics(angle / 2).T * [1, AMPLITUDE, AMPLITUDE] for angle in (alpha, seen))
    index = mixing_angle.bin_index(predicted, np.array([]))
    return mixing_angle.fill_templates(index, mixing_angle.ANGLE_BINS, true, np.arange(events))


@pytest.fixture(scope="module")
def nominal():
    return templates()


def test_the_precision_has_its_closed_form(nominal):
    assert mixing_angle.precision(nominal).value == pytest.approx(math.degrees(SIGMA), rel=0.005)


def test_the_error_of_the_precision_is_its_spread():
    values, errors = np.transpose([mixing_angle.precision(templates(2000, seed, blur=1.0)) for seed in range(150)])
    assert errors.mean() == pytest.approx(values.std(), rel=0.2)


def test_the_jackknife_can_remove_the_bias_of_a_squared_mean():
    def squared_means(debias):
        samples = np.random.default_rng(1).normal(size=(400, BLOCKS))
        return np.mean([jackknife(lambda blocks, x=x: x[blocks].mean() ** 2, debias).value for x in samples])

    assert squared_means(False) == pytest.approx(1 / BLOCKS, abs=0.012)
    assert squared_means(True) == pytest.approx(0, abs=0.012)


def test_noise_is_not_taken_for_information():
    blind = [templates(2000, seed, blur=100.0) for seed in range(100)]
    found = [mixing_angle.information(template) for template in blind]
    assert abs(np.mean(found)) < 3 * np.std(found) / 10
    assert sum(mixing_angle.precision(template) is not None for template in blind) <= 2


def test_the_interval_and_significance(nominal):
    likelihood = ExpectedScan(nominal.sum(axis=0), {}, 1000, math.radians(20))
    assert [likelihood.distance(-1), likelihood.distance(1)] == pytest.approx([SIGMA, SIGMA], rel=0.01)
    assert ExpectedScan(nominal.sum(axis=0), {}, 1000, math.pi / 2).significance_against_odd() == pytest.approx(
        0, abs=1e-5
    )
    assert math.isnan(ExpectedScan(nominal.sum(axis=0), {}, 1, 0.0).distance(1))


def test_a_nuisance_that_mimics_the_angle_adds_in_quadrature(nominal):
    turned = templates(offset=0.1)
    assert systematic_shift(nominal, turned, 0.0).value == pytest.approx(0.05, rel=0.02)
    likelihood = ExpectedScan(nominal.sum(axis=0), {"turn": turned.sum(axis=0)}, 1000, 0.0)
    width = (likelihood.distance(-1) + likelihood.distance(1)) / 2
    assert width == pytest.approx(math.hypot(SIGMA, 0.05), rel=0.03)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(phi=st.floats(-math.pi / 2, math.pi / 2))
def test_the_fit_finds_any_angle_with_its_sign(nominal, phi):
    template = nominal.sum(axis=0)
    assert abs(wrapped(fit_counts(1000 * bin_fractions(template, phi)[None], template)[0][0] - phi)) < 1e-5


@pytest.mark.parametrize("degrees", [0, -20, 90])
def test_a_poor_model_costs_precision_and_causes_no_bias(degrees):
    poor = templates(2_000_000, blur=0.8, offset=0.7)
    toys = run_toys(poor, poor, math.radians(degrees), 1000, 4000, np.random.default_rng(2))
    assert abs(toys.bias.value) < 3 * toys.bias.error < 0.3 * SIGMA
    assert toys.coverage.value == pytest.approx(0.683, abs=3 * toys.coverage.error)
    assert toys.spread.value > 1.3 * SIGMA


def test_the_scan_of_many_toys_finds_what_the_likelihood_finds(nominal):
    sums = nominal.sum(axis=0)
    counts = np.random.default_rng(3).poisson(1000 * bin_fractions(sums, 0.3))
    fit = Likelihood(cp_template(sums, {}, 1000 / sums[:, 0].sum(), 0.0)).fit(counts)
    assert fit.values["phi"] == pytest.approx(fit_counts(counts[None], sums)[0][0], abs=1e-5)


def test_pyhf_with_the_datacards_formulas_finds_the_closed_form_interval(nominal, tmp_path):
    """The nuisance turns φ by 0.05, which adds to the error in quadrature."""
    fit = load_study("tau-cp").fit.model_copy(update={"events": 1000, "true_degrees": 20.0})
    variations = {"nominal": nominal, "turn": templates(offset=0.1)}
    stored = {"rho-rho": {"edges": [], "bins": [], "templates": variations}}
    samples = [{"channel": "rho-rho", "detector": "smeared", "split": "test", "acceptance": 0.3}]
    write_likelihood(tmp_path, fit, stored, samples, "smeared")
    spec = json.loads((tmp_path / "workspace.json").read_text())
    # The far angle below pulls the nuisance by 5.6σ, and pyhf would stop it at 5σ.
    spec["measurements"][0]["config"]["parameters"].append({"name": "turn", "bounds": [[-10, 10]]})
    card = (tmp_path / "datacard.txt").read_text()
    formulas = dict(re.findall(r"^(mu_\w+) rateParam \* \w+ (\S+) phi$", card, re.MULTILINE))

    def deviance(phi):
        factors = {name: eval(formula.replace("@0", str(phi)), vars(math).copy()) for name, formula in formulas.items()}
        return pyhf_deviance(spec, factors)

    truth = math.radians(20)
    width = math.hypot(SIGMA, 0.05)
    assert deviance(truth) == pytest.approx(0, abs=1e-5)
    assert (deviance(truth - width) + deviance(truth + width)) / 2 == pytest.approx(1, rel=0.05)
    ours = ExpectedScan(nominal.sum(axis=0), {"turn": variations["turn"].sum(axis=0)}, 1000, truth)
    for phi in (truth + width, -0.5):
        assert ours.deviance(phi) == pytest.approx(deviance(phi), rel=1e-4)


def test_events_that_a_method_cannot_use_dilute_its_combination(nominal):
    rates = {"rho-rho": 0.01, "pi-pi": 0.03}
    own, combined = precision_rows(ChannelTemplates({"rho-rho": {"nominal": nominal}}, rates), {})
    assert combined["sigma_degrees"] == pytest.approx(2 * own["sigma_degrees"])
    assert branching_ratio("a1-rho") == pytest.approx(
        2 * math.sqrt(branching_ratio("a1-a1") * branching_ratio("rho-rho"))
    )
