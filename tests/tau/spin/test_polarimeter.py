import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from yukawalab.analyses.tau_cp.fit.mixing_angle import harmonics
from yukawalab.errors import InputError
from yukawalab.inference.auc import weighted_auc
from yukawalab.kinematics import lorentz
from yukawalab.tau import decay_higgs, generate_decays, polarimeter, spin_weights, true_taus
from yukawalab.tau.decays.currents import hadronic_current
from yukawalab.tau.modes import CURRENTS, MODES, STD, TAU_MASS

DATA = Path(__file__).parents[1] / "data"
quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32)
momenta = st.lists(st.floats(-300, 300), min_size=3, max_size=3).map(np.array)


@pytest.mark.parametrize("current", CURRENTS)
def test_every_reference_point_matches_tauola(current):
    rows = np.genfromtxt(DATA / "tauola-three-pion.csv", delimiter=",", names=True, dtype=None)
    rows = rows[rows["current"] == current]
    assert len(rows) == 200
    pions = np.stack([rows[f"p{pion}{axis}"] for pion in "123" for axis in "xyz"], axis=1)
    omega, h = polarimeter(pions.reshape(-1, 3, 3), rows["charge"], current)
    np.testing.assert_allclose(omega, rows["omega"], rtol=5e-4)
    np.testing.assert_allclose(h, np.stack([rows["hx"], rows["hy"], rows["hz"]], axis=1), atol=2e-4)


@quick
@given(seeds, st.sampled_from(list(MODES)), st.sampled_from(["std", "alt", "bbr"]))
def test_polarimeters_are_unit_vectors_that_follow_rotations_and_cp(seed, mode, current):
    decays = generate_decays(mode, -1, 50, np.random.default_rng(seed), current)
    omega, h = polarimeter(decays.products, -1, current, mode)
    np.testing.assert_allclose(h, decays.h, atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(h, axis=1), 1, atol=1e-9)
    turn = Rotation.random(rng=seed).as_matrix()
    image = polarimeter(-decays.products @ turn, +1, current, mode)
    np.testing.assert_allclose(image.omega, omega, rtol=1e-8)
    np.testing.assert_allclose(image.h, h @ turn, atol=1e-8)


@quick
@given(momenta, momenta, st.floats(0.1, 200))
def test_boosts_keep_the_mass_and_undo_each_other(momentum, frame_momentum, frame_mass):
    p, frame = lorentz.on_shell(momentum, 5.0), lorentz.on_shell(frame_momentum, frame_mass + 10)
    boosted = lorentz.boost(p, frame)
    assert lorentz.mass(boosted) == pytest.approx(5.0, rel=1e-6)
    assert lorentz.to_rest_frame(boosted, frame) == pytest.approx(p, abs=1e-6)
    assert lorentz.boost((frame_mass + 10, 0.0, 0.0, 0.0), frame) == pytest.approx(frame, abs=1e-6)


PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMA = np.array([np.kron(PAULI[2], np.eye(2)), *(np.kron(1j * PAULI[1], sigma) for sigma in PAULI)])
GAMMA5 = 1j * GAMMA[0] @ GAMMA[1] @ GAMMA[2] @ GAMMA[3]


def slash(p):
    return np.tensordot(np.array(p) * [1, -1, -1, -1], GAMMA, axes=1)


def squared_amplitude(minus, plus, phi):
    """H → τ−τ+ → hadrons and neutrinos, as one Dirac trace. Each tau is (current, neutrino, momentum)."""
    one = np.eye(4)
    chain = slash(minus[0]) @ (one - GAMMA5) @ (slash(minus[2]) + TAU_MASS * one)
    chain = chain @ (np.cos(phi) * one + 1j * np.sin(phi) * GAMMA5)
    chain = chain @ (TAU_MASS * one - slash(plus[2])) @ slash(plus[0]) @ (one - GAMMA5)
    return np.trace(slash(minus[1]) @ chain @ slash(plus[1]) @ GAMMA[0] @ chain.conj().T @ GAMMA[0]).real


@pytest.mark.parametrize("channel", ["pi-pi", "a1-rho", "a1_1p-a1"])
@pytest.mark.parametrize("charge", [-1, 1])
def test_spin_weights_match_a_dirac_trace_of_the_lagrangian(channel, charge):
    higgs = np.tile([np.sqrt(125**2 + 40**2 + 90**2), 40.0, 0.0, 90.0], (8, 1))
    decays = decay_higgs(channel, higgs, charge, np.random.default_rng(3))
    angles = np.radians([0, 20, 45, -60, 90])

    def decay(tau, event):
        pions = np.array([lorentz.on_shell(*pion) for pion in zip(tau.products[event], tau.mode.masses, strict=True)])
        real, imaginary = hadronic_current(pions, tau.mode.code, STD)
        neutrino = lorentz.on_shell(tau.neutrino[event], 0.0)
        return np.array(real) + 1j * np.array(imaginary), neutrino, pions.sum(axis=0) + neutrino

    omega = spin_weights(*decays.taus).omega
    for event, coefficients in enumerate(decays.coefficients):
        minus, plus = (decay(tau, event) for tau in decays.taus[::-charge])
        traces = np.array([squared_amplitude(minus, plus, phi) for phi in angles])
        np.testing.assert_allclose(traces / (8 * 125**2 * omega[event]), coefficients @ harmonics(angles), atol=2e-3)


@pytest.mark.parametrize("channel", ["a1-rho", "a1-a1"])
def test_spin_weights_match_tauola_events(channel):
    if "YUKAWALAB_SAMPLES" not in os.environ:
        pytest.skip("YUKAWALAB_SAMPLES is not set")
    lines = Path(os.environ["YUKAWALAB_SAMPLES"], f"tauola-{channel}.outTUPLE_labFrame").read_text().splitlines()
    expected = np.loadtxt(DATA / f"tauola-{channel}-weights.csv", delimiter=",", skiprows=1)
    particles = np.array([line.split()[:3] for line in lines if line[:1] in "-0123456789"], dtype=float)
    events = particles.reshape(len(expected), -1, 3)
    minus = true_taus(events[:, 1:4], events[:, 0], -1)
    plus = true_taus(events[:, 5:], events[:, 4], 1)
    np.testing.assert_allclose(spin_weights(minus, plus).coefficients, expected, atol=0.01)


def test_the_oracle_before_cuts_has_its_closed_form_value(higgs):
    decays = decay_higgs("a1-rho", np.resize(higgs, (400_000, 4)), -1, np.random.default_rng(4))
    c0, c_cos, _ = decays.coefficients.T
    assert weighted_auc(c_cos / c0, c0 + c_cos, c0 - c_cos) == pytest.approx(0.7766, abs=0.001)
    np.testing.assert_allclose(spin_weights(*decays.taus).coefficients, decays.coefficients, atol=1e-5)


@pytest.mark.parametrize("momentum", [[0.0, 0.0, 0.3], [0.0, 0.0, 883.0], [np.nan, 0.0, 0.883], [0.0, 0.0, 0.0]])
def test_impossible_momenta_are_refused(momentum):
    with pytest.raises(InputError, match="the first being row 1"):
        polarimeter([[[0.0, 0.0, 0.883]], [momentum]], -1)


def test_impossible_events_are_flagged(higgs):
    first, second = decay_higgs("a1-mu", higgs[:4], -1, np.random.default_rng(5)).taus
    first.products[1] *= 2
    first.neutrino[2] = np.nan
    second.charge[3] = -1
    weights = spin_weights(first, second)
    assert weights.valid.tolist() == [True, False, False, False]
    assert not weights.coefficients[1:].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: polarimeter(np.zeros((1, 3, 3)), -1, "cleo"), "std, alt, bbr, rchl"),
        (lambda: polarimeter(np.zeros((1, 3, 4)), -1), "shape"),
        (lambda: polarimeter(np.zeros((2, 1, 3)), [1, 0]), "charge"),
        (lambda: polarimeter(np.zeros((1, 3, 3)), -1, "rchl", "a1_1p"), "only the three-prong"),
        (lambda: decay_higgs("a1-kaon", np.ones((1, 4)), -1, None), "e, mu, pi, rho, a1, a1_1p"),
        (lambda: decay_higgs("a1-rho", np.array([[0.0, 0.0, 10.0, 125.0]]), -1, None), "E, px, py, pz"),
    ],
)
def test_bad_arguments_name_the_fix(call, message):
    with pytest.raises(InputError, match=message):
        call()
