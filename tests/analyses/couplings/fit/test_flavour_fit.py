"""The fit of the strengths and the κs, on toy templates."""

import numpy as np
import pytest
from pyhf_fits import pyhf_deviance
from scipy.optimize import approx_fprime

from yukawalab.analyses.couplings.decays import BB
from yukawalab.analyses.couplings.fit import flavour_fit, injection
from yukawalab.analyses.couplings.fit.kappas import kappa_limit, kappa_template
from yukawalab.analyses.couplings.fit.templates import STRENGTHS, Simulation
from yukawalab.config.load import load_study
from yukawalab.inference.counting import Estimate
from yukawalab.inference.likelihood import Likelihood
from yukawalab.inference.templates import Parameter, Template, Term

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


@pytest.fixture(autouse=True)
def few_repeats(monkeypatch):
    monkeypatch.setattr(injection, "TOYS", 20)
    monkeypatch.setattr(flavour_fit, "REPLICA_PAIRS", 2)
    monkeypatch.setattr(flavour_fit, "LUMINOSITIES_INV_FB", ())


def fit_of(categories=CATEGORIES, extra=0.0, unseen=0.0, scale=1.0, luminosity=0.0, first_half=None):
    """`extra` and `unseen` are background events in each bin. `first_half` has factors on terms of that half."""
    bins = [CATEGORIES.index(category) for category in categories]
    counts = {name: scale * np.array(values, float)[bins] for name, values in YIELDS.items()}
    counts["background"] += extra
    lacking = {name: np.zeros(len(bins)) for name in counts} | {"background": np.full(len(bins), unseen)}
    variances = {name: 1e-6 * values for name, values in counts.items()}
    half = {name: (first_half or {}).get(name, 1.0) * values for name, values in counts.items()}
    simulation = Simulation(variances, lacking, categories, (half, counts))
    changes = {"luminosity": luminosity} if luminosity else {}
    terms = [Term(name, values, STRENGTHS.get(name, ()), changes) for name, values in counts.items()]
    return flavour_fit.FlavourFit(STUDY, Template(terms), simulation)


def by_decay(fit):
    return {row["decay"]: row for row in fit.tables()["couplings"]}


def test_a_strength_without_a_bin_is_null_and_floats():
    fit = fit_of(["bb", "cc", "ss", "other"])
    rows, templates = by_decay(fit), np.array([*YIELDS.values()])[:, [0, 1, 2, 4]]
    assert (rows["gg"]["value"], rows["gg"]["status"]) == (None, flavour_fit.NO_BIN)
    covariance = np.linalg.inv((templates[:4] / templates.sum(axis=0)) @ templates[:4].T)
    assert rows["cc"]["value"] == pytest.approx(covariance[1, 1] ** 0.5, rel=1e-4)
    assert rows["ss"]["value"] == pytest.approx(1.96 * covariance[2, 2] ** 0.5, rel=0.03)
    (measurement,) = fit.workspace()["measurements"]
    assert "mu_gg" in [parameter["name"] for parameter in measurement["config"]["parameters"]]


def test_fewer_bins_than_strengths_measure_none():
    rows = by_decay(fit_of(["bb", "cc", "ss"]))
    assert [row["value"] for row in rows.values()] == [None] * 4
    assert rows["ss"]["status"] == flavour_fit.UNDETERMINED


def test_a_strength_with_no_events_leaves_the_others_measured():
    alone = [Term("a", np.array([100.0]), (Parameter("x"),)), Term("rest", np.array([300.0]))]
    both = [*alone, Term("b", np.zeros(1), (Parameter("y"),))]
    limits = [Likelihood(Template(terms)).upper_limit("x") for terms in (both, alone)]
    assert limits[0] == pytest.approx(limits[1])


def test_the_error_holds_what_one_event_in_each_empty_cell_does():
    quoted, filled = by_decay(fit_of(unseen=73.0)), by_decay(fit_of(extra=73.0))
    for decay, row in quoted.items():
        assert row["error"] == pytest.approx(filled[decay]["value"] - row["value"], rel=0.05)


def test_toys_with_empty_bins_give_a_reason_and_no_crash():
    rows = fit_of(scale=1e-4).tables()["injection"]
    assert {(row["fitted"], row["status"]) for row in rows} == {(None, injection.EMPTY_TOYS)}


def test_the_injection_draws_from_one_half_and_fits_with_the_other():
    rows = fit_of(first_half={"H_bb": 1.2}).tables()["injection"]
    for row in rows:
        expected = 1.2 * row["injected"] if row["decay"] == "bb" else row["injected"]
        assert row["fitted"] == pytest.approx(expected, abs=3.5 * row["error"])
    assert rows[0]["error"] < 0.01


def test_a_half_with_an_empty_bin_gives_a_reason():
    rows = fit_of(first_half=dict.fromkeys(YIELDS, np.array([1, 1, 0, 1, 1]))).tables()["injection"]
    assert {(row["fitted"], row["status"]) for row in rows} == {(None, injection.THIN_HALVES)}


def test_pyhfs_own_fit_of_the_workspace_rises_by_one_at_the_reported_error():
    fit = fit_of(luminosity=0.02)
    rows = by_decay(fit)
    for decay in ("bb", "cc"):
        error = rows[decay]["with_systematics"]
        below, above = (pyhf_deviance(fit.workspace(), {f"mu_{decay}": 1 + side * error}) for side in (-1, 1))
        assert (below + above) / 2 == pytest.approx(1, rel=0.01)
    assert rows["bb"]["with_systematics"] > 1.2 * rows["bb"]["value"]


def test_the_luminositys_impact_is_its_size_where_the_strengths_absorb_it(monkeypatch):
    """With nothing but the four dijets, a change of the luminosity is the same change of each strength."""
    monkeypatch.setitem(YIELDS, "H_other", [0] * 5)
    monkeypatch.setitem(YIELDS, "background", [0] * 5)
    luminosity, _ = fit_of(luminosity=0.02).tables()["impacts"]
    assert luminosity["nuisance"] == "luminosity"
    assert [luminosity[decay] for decay in ("bb", "cc", "gg")] == pytest.approx([np.log(1.02)] * 3, rel=1e-4)


def test_kappa_b_alone_has_the_closed_form_error():
    """δμ = 2 (1 − BR) δκ, as the width grows with κ."""
    ratios = {"bb": 0.58, "cc": 0.0, "ss": 0.0, "gg": 0.0}
    template = kappa_template(Template([Term(BB.template, np.array([2500.0]))]), ratios)
    assert Likelihood(template).errors([BB.kappa]) == pytest.approx([0.02 / (2 * 0.42)])


def test_the_kappas_table_has_the_limit_and_a_reason_for_each_gap():
    tables = fit_of().tables()
    strange = tables["kappas"][2]
    assert (strange["coupling"], strange["kind"]) == ("kappa_s", "95% limit")
    strength = next(row["value"] for row in tables["couplings"] if row["decay"] == "ss")
    assert strange["value"] ** 2 == pytest.approx(strength / (1 - (strength - 1) * RATIOS[2] / RATIOS[4]))
    bottom, charm, _ = fit_of(["bb", "ss", "gg", "other"]).tables()["kappas"]
    assert (bottom["coupling"], bottom["status"]) == ("kappa_b", "ok")
    assert (charm["coupling"], charm["value"], charm["status"]) == ("kappa_c", None, flavour_fit.NO_BIN)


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
