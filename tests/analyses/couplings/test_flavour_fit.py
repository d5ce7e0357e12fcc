"""The fit of the strengths and the κs, on toy templates."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from yukawalab.analyses.couplings.fit import flavour_fit
from yukawalab.analyses.couplings.fit.templates import Simulation
from yukawalab.config.load import load_study
from yukawalab.inference.counting import Estimate
from yukawalab.inference.kappas import kappa_information, kappa_limit
from yukawalab.inference.likelihood import Likelihood, Templates, workspace

STUDY = load_study("dijet")
RATIOS = np.array([*STUDY.branching_ratios.by_decay().values()])
CATEGORIES = ["bb", "cc", "ss", "gg", "other"]
YIELDS = {
    "H_bb": [5000, 100, 3, 20, 60],
    "H_cc": [5, 220, 10, 15, 10],
    "H_ss": [0, 0.01, 2, 0.3, 0.1],
    "H_gg": [10, 25, 80, 500, 60],
    "H_other": [30, 60, 40, 200, 900],
    "background": [1000, 600, 500, 70, 1500],
}
STRENGTHS = {f"mu_{decay}": f"H_{decay}" for decay in CATEGORIES[:4]}


@pytest.fixture(autouse=True)
def few_repeats(monkeypatch):
    monkeypatch.setattr(flavour_fit, "TOYS", 3)
    monkeypatch.setattr(flavour_fit, "REPLICA_PAIRS", 2)
    monkeypatch.setattr(flavour_fit, "LUMINOSITIES_INV_FB", ())


def fit_of(categories=CATEGORIES, extra=0.0, unseen=0.0):
    """`extra` and `unseen` are background events in each bin."""
    bins = [CATEGORIES.index(category) for category in categories]
    yields = {name: np.array(values, float)[bins] + extra * (name == "background") for name, values in YIELDS.items()}
    lacking = {name: np.full(len(bins), unseen * (name == "background")) for name in yields}
    simulation = Simulation({name: 1e-6 * values for name, values in yields.items()}, lacking, categories)
    return flavour_fit.FlavourFit(STUDY, Templates(yields, STRENGTHS, {}, {}), simulation)


def by_decay(fit):
    return {row["decay"]: row for row in fit.tables()["couplings"]}


def test_a_strength_without_a_bin_is_null_and_floats():
    fit = fit_of(["bb", "cc", "ss", "other"])
    rows, templates = by_decay(fit), np.array([*YIELDS.values()])[:, [0, 1, 2, 4]]
    assert (rows["gg"]["value"], rows["gg"]["status"]) == (None, flavour_fit.NO_BIN)
    covariance = np.linalg.inv((templates[:4] / templates.sum(axis=0)) @ templates[:4].T)
    assert rows["cc"]["value"] == pytest.approx(covariance[1, 1] ** 0.5, rel=1e-4)
    assert rows["ss"]["value"] == pytest.approx(1.96 * covariance[2, 2] ** 0.5, rel=0.03)
    assert set(STRENGTHS) <= set(Likelihood(fit.workspace()).model.config.par_order)


def test_fewer_bins_than_strengths_measure_none():
    rows = by_decay(fit_of(["bb", "cc", "ss"]))
    assert [row["value"] for row in rows.values()] == [None] * 4
    assert rows["ss"]["status"] == flavour_fit.UNDETERMINED


def test_a_strength_with_no_events_leaves_the_others_measured():
    yields = {"a": np.array([100.0]), "b": np.zeros(1), "rest": np.array([300.0])}
    both, alone = (Templates(yields, strengths, {}, {}) for strengths in ({"x": "a", "y": "b"}, {"x": "a"}))
    limits = [Likelihood(workspace(templates, 1.0, None, "x")).upper_limit("x") for templates in (both, alone)]
    assert limits[0] == pytest.approx(limits[1])


def test_the_error_holds_what_one_event_in_each_empty_cell_does():
    quoted, filled = by_decay(fit_of(unseen=73.0)), by_decay(fit_of(extra=73.0))
    for decay, row in quoted.items():
        assert row["error"] == pytest.approx(filled[decay]["value"] - row["value"], rel=0.05)


def test_toys_with_empty_bins_give_a_reason_and_no_crash():
    yields = {name: 1e-4 * np.array(values) for name, values in YIELDS.items()}
    nothing = {name: np.zeros(5) for name in yields}
    fit = flavour_fit.FlavourFit(STUDY, Templates(yields, STRENGTHS, {}, {}), Simulation(nothing, nothing, CATEGORIES))
    assert {(row["fitted"], row["status"]) for row in fit.tables()["injection"]} == {(None, flavour_fit.EMPTY_TOYS)}


def test_kappa_b_alone_has_the_closed_form_error():
    information = kappa_information(np.diag([0.0158**-2, 0.0]), np.array([0.5824]))
    assert information[0, 0] ** -0.5 == pytest.approx(0.01892, rel=1e-3)  # 0.0079 with a fixed width


def test_the_kappas_are_those_of_a_fit_in_the_couplings():
    templates = np.array([*YIELDS.values()])

    def means(kappas):
        squares = np.append(kappas**2, 1.0)
        return squares / (squares @ RATIOS) @ templates[:5] + templates[5]

    slopes = approx_fprime(np.ones(4), means, 1e-6)
    errors = np.sqrt(np.diag(np.linalg.inv((slopes.T / means(np.ones(4))) @ slopes)))
    bottom, charm, _ = fit_of().tables()["kappas"]
    assert [bottom["value"], charm["value"]] == pytest.approx(errors[:2], rel=1e-3)


def test_the_limit_on_kappa_s_gives_back_the_limit_on_its_rate():
    kappa = kappa_limit(Estimate(300.0, 1.0), RATIOS[2], RATIOS[4])
    width = (RATIOS[2] * kappa.value**2 + RATIOS[4]) / (1 - RATIOS[[0, 1, 3]].sum())  # as κ_i² = Γ keeps μ_i = 1
    assert kappa.value**2 / width == pytest.approx(300)
    assert kappa_limit(Estimate(301.0, 0), RATIOS[2], RATIOS[4]).value == pytest.approx(sum(kappa), rel=1e-5)
    assert kappa_limit(Estimate(2000.0, 1.0), RATIOS[2], RATIOS[4]) is None
