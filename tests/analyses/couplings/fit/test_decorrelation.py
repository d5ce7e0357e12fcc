"""On toy events whose score favours the Higgs mass, and so sculpts a peak into a flat background."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import chisquare

from yukawalab.analyses.couplings.baseline.variables import M_JJ
from yukawalab.analyses.couplings.fit.decorrelation import (
    MASS_EDGES,
    PEAK,
    decorrelated_score,
    decorrelated_selection,
)
from yukawalab.inference.support import Origins
from yukawalab.inference.thresholds import GROUPS

EVENTS = 100_000


@pytest.fixture(scope="module")
def yields():
    rng = np.random.default_rng(1)
    is_signal = np.arange(EVENTS) < EVENTS // 5
    mass = np.where(is_signal, rng.normal(124, 4, EVENTS), rng.uniform(85, 155, EVENTS))
    score = rng.normal(2.0 * is_signal) - ((mass - 124) / 12) ** 2
    return SimpleNamespace(
        channel=SimpleNamespace(higgs_mass=M_JJ, floors={}),
        data=SimpleNamespace(columns={M_JJ.name: mass}),
        scores={"best": score},
        signal=0.1 * is_signal,
        background=1.0 * ~is_signal,
        group=np.arange(EVENTS) % GROUPS,
        origins={"best": Origins(is_signal.astype(int), is_signal, np.ones(EVENTS, bool))},
    )


def chance_of_flat(yields, selected):
    mass = yields.data.columns[M_JJ.name]
    return chisquare(np.histogram(mass[selected & (yields.background > 0)], MASS_EDGES)[0]).pvalue


def test_the_selected_background_stays_flat_and_the_signal_is_kept(yields):
    selected, in_peak = decorrelated_selection(yields)
    assert chance_of_flat(yields, yields.scores["best"] > 1) < 1e-20
    assert chance_of_flat(yields, selected) > 0.01
    assert yields.signal @ selected > 0.4 * yields.signal.sum()
    assert yields.background @ selected < 0.1 * yields.background.sum()
    mass = yields.data.columns[M_JJ.name]
    assert (in_peak == selected & (mass > PEAK[0]) & (mass < PEAK[1])).all()


def test_heavy_events_below_the_floors_do_not_shape_the_background(yields):
    is_lepton_pair = np.arange(EVENTS) >= EVENTS - 10
    with_pairs = SimpleNamespace(**vars(yields))
    with_pairs.channel = SimpleNamespace(higgs_mass=M_JJ, floors={"n_charged": 7})
    with_pairs.data = SimpleNamespace(columns=yields.data.columns | {"n_charged": np.where(is_lepton_pair, 2, 20)})
    with_pairs.background = np.where(is_lepton_pair, 1e5, yields.background)
    with_pairs.scores = {"best": np.where(is_lepton_pair, -100, yields.scores["best"])}
    selected, _ = decorrelated_selection(with_pairs)
    assert chance_of_flat(yields, selected) > 0.01
    assert not selected[is_lepton_pair].any()


@pytest.mark.parametrize("fraction", [0.02, 0.3])
def test_the_score_is_the_fraction_of_weighted_background_that_passes(yields, fraction):
    mass = yields.data.columns[M_JJ.name]
    score = yields.scores["best"]
    background = yields.background * np.exp(score / 2)  # so that counting events would give another answer
    flat = decorrelated_score(score, mass, background, yields.group)
    in_range = (mass > MASS_EDGES[0]) & (mass < MASS_EDGES[-1])
    assert background @ (flat > -fraction) / (background @ in_range) == pytest.approx(fraction, rel=0.1)
    assert (flat[~in_range] == -np.inf).all()


def test_a_group_is_ranked_only_against_the_others(yields):
    mass = yields.data.columns[M_JJ.name]
    is_own = yields.group == 0
    before, after = (
        decorrelated_score(yields.scores["best"], mass, yields.background * factor, yields.group)
        for factor in (1, np.where(is_own & (yields.scores["best"] > 0), 50, 1))
    )
    assert (before[is_own] == after[is_own]).all()
    assert (before[~is_own] != after[~is_own]).any()
