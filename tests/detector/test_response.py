import math

import awkward as ak
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from yukawalab.config.load import load_study
from yukawalab.detector.propagation import helix
from yukawalab.detector.response import detect
from yukawalab.events.schema import MOMENTUM, VERTEX, Kind, flat, jagged, named
from yukawalab.events.species import charges
from yukawalab.kinematics.constants import CURVATURE_PER_TESLA

CARD = load_study("dijet").detector


def shoot(pdg, mass, momentum, origin=(0, 0, 0), events=20_000):
    """The measured particles of events with one particle each."""
    row = [math.hypot(mass, *momentum), *momentum, 0, *origin]
    codes = np.full(events, pdg, np.int32)
    columns = {"pdg": codes, "charge": charges(codes)} | named(
        (*MOMENTUM, *VERTEX), np.tile(np.array(row, float), (events, 1))
    )
    return detect(jagged(np.arange(events + 1), columns), CARD, np.random.default_rng(1))


@given(st.floats(0.2, 30), st.floats(-3, 3), st.floats(0.05, 2), st.sampled_from([-1, 1]), st.floats(-300, 300))
def test_the_helix_solves_the_lorentz_force(pt, phi, slope, charge, x):
    p = (0.0, pt * math.cos(phi), pt * math.sin(phi), pt * slope)
    path = helix(p, (0.0, x, 20.0, 5.0), charge, 3.5, 1810.0, 2350.0)
    turn = charge * CURVATURE_PER_TESLA * 3.5 / pt

    def motion(_, state):  # in the transverse path length
        return [state[3], state[4], slope, turn * state[4], -turn * state[3]]

    start = [x, 20.0, 5.0, math.cos(phi), math.sin(phi)]
    end = solve_ivp(motion, (path.start, path.end), start, rtol=1e-9, atol=1e-9).y[:3, -1]
    assert end == pytest.approx([path.x, path.y, path.z], abs=0.01)
    assert max(math.hypot(path.x, path.y) / 1810, path.z / 2350) == pytest.approx(1)


@pytest.mark.parametrize(
    ("pdg", "kind", "width"),
    [(22, Kind.PHOTON, math.hypot(0.2 / 5, 0.005)), (130, Kind.NEUTRAL_HADRON, math.hypot(0.6 / 5, 0.01))],
)
def test_calorimeter_resolution(pdg, kind, width):
    measured = shoot(pdg, 0, (15, 0, 20))
    assert set(flat(measured, "kind")) == {kind}
    assert flat(measured, "E").mean() == pytest.approx(25, rel=0.003)
    assert flat(measured, "E").std() / 25 == pytest.approx(width, rel=0.03)


def test_track_resolutions():
    muons = shoot(13, 0.1057, (2, 0, 0), origin=(0, 0.1, 0))
    assert flat(muons, "px").std() / 2 == pytest.approx(0.001, rel=0.03)
    assert flat(muons, "d0").mean() == pytest.approx(-0.1, abs=3e-4)
    assert flat(muons, "d0").std() == pytest.approx(math.hypot(0.005, 0.010 / 2), rel=0.03)


def test_slow_kaons_are_told_from_pions():
    kaons, pions = shoot(321, 0.4937, (1.5, 0, 1)), shoot(211, 0.1396, (1.5, 0, 1))
    assert flat(kaons, "kaon")[flat(kaons, "charge") != 0].mean() > 0.9 > 0.1 > flat(pions, "kaon").mean()


@pytest.mark.parametrize(
    ("pdg", "momentum", "origin"),
    [(12, (9, 0, 0), (0, 0, 0)), (22, (0.01, 0, 50), (0, 0, 0)), (211, (9, 0, 0), (2000, 0, 0))],
)
def test_what_leaves_no_signal(pdg, momentum, origin):
    assert ak.sum(ak.num(shoot(pdg, 0, momentum, origin, events=10))) == 0
