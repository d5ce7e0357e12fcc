import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.spatial.transform import Rotation

from yukawalab.detector.pions import resolutions
from yukawalab.inference.auc import weighted_auc
from yukawalab.tau.higgs_spectrum import spectrum_constraint
from yukawalab.tau.integral.approximate_neutrinos import FRAME, tau_variables
from yukawalab.tau.integral.impact_likelihood import FLIGHT, Tracks, impact_likelihood
from yukawalab.tau.integral.neutrinos import integrate_neutrinos
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus
from yukawalab.tau.modes import MODES

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def integrate(card, spectrum):
    def integral(pairs, detector="smeared", **sizes):
        widths = resolutions(pairs, card, detector)
        return integrate_neutrinos(pairs, widths, spectrum_constraint(spectrum, pairs, widths), **sizes)

    return integral


def auc(predicted, true):
    return weighted_auc(predicted[:, 1] / predicted[:, 0], true[:, 0] + true[:, 1], true[:, 0] - true[:, 1])


# From plain sampling of both neutrinos on TAUOLA's events, by a separate program; good to about 0.002.
@pytest.mark.parametrize(
    ("channel", "inputs", "expected"),
    [
        ("rho-rho", "pions", 0.662),
        ("a1-rho", "pions", 0.620),
        ("a1-a1", "pions+met", 0.606),
        ("rho-rho", "pions+met+ip", 0.709),
        ("a1-a1", "pions+met+ip", 0.692),
    ],
)
@pytest.mark.whole_run
def test_exact_pions_reach_the_known_limits(simulate, integrate, channel, inputs, expected):
    pairs, true = simulate(channel, 80_000, "exact", inputs)
    assert auc(integrate(pairs, "exact", samples=24).coefficients, true) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("channel", ["pi-pi", "a1-rho", "a1_1p-pi"])
@pytest.mark.whole_run
def test_the_answer_is_the_mean_of_the_truth(simulate, integrate, channel):
    """A wrong likelihood, Jacobian or sign would move the slope of truth against prediction off 1."""
    pairs, true = simulate(channel, 40_000)
    predicted = integrate(pairs).coefficients - [1, 0, 0]
    slopes = np.sum(predicted * (true - [1, 0, 0]), axis=0) / np.sum(predicted**2, axis=0)
    assert slopes == pytest.approx([1, 1, 1], abs=0.07)


@pytest.mark.whole_run
def test_the_default_sampling_is_near_convergence(simulate, integrate):
    pairs = simulate("a1-rho", 2000)[0]
    converged = integrate(pairs, samples=512, nodes=24).coefficients
    assert 0 < auc(converged, converged) - auc(integrate(pairs).coefficients, converged) < 0.002


def test_an_event_does_not_depend_on_the_others(simulate, integrate):
    pairs = simulate("a1-rho", 200)[0]
    backwards = integrate(pairs.take(slice(None, 30, -1))).coefficients
    np.testing.assert_array_equal(backwards, integrate(pairs).coefficients[:30:-1])


@quick
@given(
    seed=st.integers(0, 2**32),
    scale=st.sampled_from([0.1, 3.0, 50.0, 3000.0]),
    opening=st.sampled_from([0.0, 0.01, 1.0]),
)
def test_events_that_are_not_higgs_decays_get_a_physical_answer(integrate, seed, scale, opening):
    rng = np.random.default_rng(seed)

    def jet(mode, charge):
        shape = (20, MODES[mode].size, 3)
        pions = scale * (rng.normal(size=(20, 1, 3)) + opening * rng.normal(size=shape))
        return MeasuredTaus(MODES[mode], np.full(20, charge), pions, rng.normal(size=shape))

    pairs = MeasuredPairs((jet("a1", -1.0), jet("rho", 1.0)), rng.normal(0, 300, (20, 2)))
    c0, c_cos, c_sin = integrate(pairs).coefficients.T
    assert np.all((np.hypot(c_cos, c_sin) <= c0 + 1e-6) & (c0 <= 2 + 1e-6))


def test_events_without_a_solution_are_marked(simulate, integrate):
    pairs = simulate("a1-a1", 300, "exact")[0]
    assert integrate(pairs, "exact").solved.mean() > 0.99
    too_heavy = pairs._replace(taus=tuple(tau._replace(pions=10 * tau.pions) for tau in pairs.taus))
    integral = integrate(too_heavy, "exact")
    assert not integral.solved.any()
    assert np.all(np.abs(integral.coefficients[:, 1]) > 0)


@quick
@given(st.floats(0, 0.3), st.floats(-0.8, 0.8), st.floats(0.05, 0.8))
def test_the_flight_integral_matches_quadrature(impact, kick_x, kick_y):
    precision = 1 / 0.02**2
    tracks = Tracks(precision, complex(impact), 0j, 0.0, 0.0, precision * impact**2)

    def integrand(lifetimes):
        return np.exp(-lifetimes - precision * abs(impact - lifetimes * FLIGHT * complex(kick_x, kick_y)) ** 2 / 2)

    expected = quad(integrand, 0, 40, points=np.arange(1, 40), limit=200)[0] / np.sqrt(np.pi)
    assert impact_likelihood(tracks, 100.0, kick_x, kick_y) == pytest.approx(expected, rel=0.01, abs=1e-10)


@pytest.mark.parametrize("channel", ["a1-rho", "a1-pi"])
def test_the_networks_variables_have_the_symmetries(simulate, card, channel):
    pairs = simulate(channel, 300)[0]

    def variables(events):
        return tau_variables(events, resolutions(events, card, "smeared"), 125.0)[..., : -len(FRAME)]

    turn = Rotation.from_euler("z", 1.1).as_matrix()
    turned = tuple(tau._replace(pions=tau.pions @ turn, impacts=tau.impacts @ turn) for tau in pairs.taus)
    expected = variables(pairs)
    np.testing.assert_allclose(variables(MeasuredPairs(turned, pairs.missing_pt @ turn[:2, :2])), expected, atol=1e-3)
    np.testing.assert_allclose(variables(pairs.mirrored()[0]), expected, atol=1e-3)
    np.testing.assert_allclose(variables(pairs._replace(taus=pairs.taus[::-1]))[:, ::-1], expected, atol=1e-3)
