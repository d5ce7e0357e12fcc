import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import kstest

from yukawalab.tau import decay_higgs, generate_decays, partial_width, polarimeter
from yukawalab.tau.modes import MODES, TAU_DECAY_LENGTH, TAU_MASS

LEPTONIC_WIDTH = 4.049104e-13  # G_F² M⁵/(192π³)
EVENTS = 200_000

# Γ/Γ0 and the mean masses of all pions, an unlike pair and the twins, from a separate numerical integration.
# TAUOLA's own log has Γ/Γ0 = 0.35490 and 0.36279 for BBR.
THREE_PIONS = {
    ("a1", "std"): (0.36705, 1.1487, 0.7012, 0.5652),
    ("a1", "alt"): (0.37342, 1.1493, 0.6930, 0.5818),
    ("a1", "bbr"): (0.35486, 1.1478, 0.6901, 0.5938),
    ("a1", "rchl"): (0.49324, 1.1516, 0.6889, 0.5961),
    ("a1_1p", "std"): (0.37641, 1.1465, 0.7002, 0.5598),
    ("a1_1p", "bbr"): (0.36275, 1.1457, 0.6891, 0.5889),
}


def mass(decays, mode, members):
    momenta = decays.products[:, members]
    energy = np.sqrt(np.sum(momenta**2, axis=2) + np.square(MODES[mode].masses)[members]).sum(axis=1)
    return np.sqrt(energy**2 - np.sum(momenta.sum(axis=1) ** 2, axis=1))


@pytest.mark.parametrize(("mode", "current"), THREE_PIONS)
def test_three_pion_widths_and_mean_masses(mode, current):
    width, *means = THREE_PIONS[mode, current]
    assert partial_width(mode, current) / LEPTONIC_WIDTH == pytest.approx(width, rel=4e-4)
    decays = generate_decays(mode, -1, EVENTS, np.random.default_rng(1), current)
    found = [mass(decays, mode, members).mean() for members in ([0, 1, 2], [1, 2], [0, 1])]
    assert found == pytest.approx(means, abs=0.0013)


def test_one_and_two_pion_widths():
    assert partial_width("pi") / LEPTONIC_WIDTH == pytest.approx(0.610747, rel=1e-5)
    assert partial_width("rho") / LEPTONIC_WIDTH == pytest.approx(1.1528, rel=3e-4)
    decays = generate_decays("rho", 1, EVENTS, np.random.default_rng(2))
    assert mass(decays, "rho", [0, 1]).mean() == pytest.approx(0.7816, abs=0.001)


@pytest.mark.parametrize("charge", [-1, 1])
def test_electrons_follow_the_michel_spectrum(charge):
    decays = generate_decays("e", charge, EVENTS, np.random.default_rng(3))
    momentum = np.linalg.norm(decays.products[:, 0], axis=1)
    x = 2 * momentum / TAU_MASS
    assert kstest(x, lambda x: 2 * x**3 - x**4).pvalue > 1e-3
    residual = np.sum(decays.h * decays.products[:, 0], axis=1) / momentum + charge * (1 - 2 * x) / (3 - 2 * x)
    for part in (x < 0.5, x > 0.8):
        assert abs(residual[part].mean()) < 0.01


@pytest.mark.parametrize("mode", MODES)
def test_polarimeters_of_unpolarised_taus_are_isotropic(mode):
    h = generate_decays(mode, 1, 50_000, np.random.default_rng(4)).h
    assert kstest(h[:, 2], "uniform", (-1, 2)).pvalue > 1e-3
    assert kstest(np.arctan2(h[:, 1], h[:, 0]), "uniform", (-np.pi, 2 * np.pi)).pvalue > 1e-3


@pytest.mark.parametrize("current", ["rchl", "alt", "bbr"])
def test_reweighting_turns_one_current_into_another(current):
    decays = generate_decays("a1", 1, EVENTS, np.random.default_rng(5))
    weights = polarimeter(decays.products, 1, current).omega / polarimeter(decays.products, 1).omega
    weights *= partial_width("a1") / partial_width("a1", current)
    assert weights.mean() == pytest.approx(1, abs=0.01)
    twins = np.average(mass(decays, "a1", [0, 1]), weights=weights)
    assert twins == pytest.approx(THREE_PIONS["a1", current][3], abs=0.003)


def test_taus_conserve_momentum_and_fly_for_their_lifetime(higgs):
    decays = decay_higgs("a1-mu", higgs, -1, np.random.default_rng(6))
    taus = [tau.products.sum(axis=1) + tau.neutrino for tau in decays.taus]
    np.testing.assert_allclose(sum(taus), higgs[:, 1:], atol=1e-6)
    for tau, vertex in zip(taus, decays.vertices, strict=True):
        lifetimes = vertex / tau * TAU_MASS / TAU_DECAY_LENGTH
        np.testing.assert_allclose(lifetimes[:, 0], lifetimes[:, 2], rtol=1e-6)
        assert kstest(lifetimes[:, 0], "expon").pvalue > 1e-3


@pytest.mark.parametrize("current", ["std", "rchl"])
@pytest.mark.whole_run
def test_spectra_agree_with_tauola(current):
    script = Path(__file__).parents[3] / "validation" / "tau_tauola.py"
    result = subprocess.run([sys.executable, script, current, "8000"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
