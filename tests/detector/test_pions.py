import numpy as np
import pytest

from yukawalab.detector.pions import measure, resolutions, twisted
from yukawalab.tau import decay_higgs
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus
from yukawalab.tau.modes import channel_modes


def spherical(momenta):
    pt = np.hypot(momenta[:, 0], momenta[:, 1])
    return {
        "theta": np.arctan2(pt, momenta[:, 2]),
        "phi": np.arctan2(momenta[:, 1], momenta[:, 0]),
        "1/p": 1 / np.linalg.norm(momenta, axis=1),
        "eta": np.arcsinh(momenta[:, 2] / pt),
        "pt": pt,
    }


def width(values):
    return np.diff(np.quantile(values, [0.15866, 0.84134]))[0] / 2


def test_the_smearing_has_the_papers_widths(higgs, card):
    rng = np.random.default_rng(1)
    decays = decay_higgs("rho-pi", np.resize(higgs, (40_000, 4)), -1, rng)
    pairs = measure(decays.taus, decays.vertices, card, "smeared", rng)
    true, seen = decays.taus[0].products, pairs.taus[0].pions
    expected = [{"theta": 0.88e-3, "phi": 0.147e-3, "1/p": 4.83e-4}, {"eta": 0.0056, "phi": 0.012}]
    for pion, widths in enumerate(expected):
        for name, value in widths.items():
            assert width(spherical(seen[:, pion])[name] - spherical(true[:, pion])[name]) == pytest.approx(
                value, rel=0.03
            )
    assert width(spherical(seen[:, 1])["pt"] / spherical(true[:, 1])["pt"]) == pytest.approx(0.16, rel=0.03)
    neutrinos = decays.taus[0].neutrino + decays.taus[1].neutrino
    assert width(pairs.missing_pt - neutrinos[:, :2]) == pytest.approx(12, rel=0.03)


def test_impact_vectors_reach_the_track_with_the_cards_error(higgs, card):
    rng = np.random.default_rng(2)
    decays = decay_higgs("rho-pi", higgs, -1, rng)
    pairs = measure(decays.taus, decays.vertices, card, "exact", rng)
    track, impact = pairs.taus[1].pions[:, 0], pairs.taus[1].impacts[:, 0]
    np.testing.assert_allclose(np.sum(track * impact, axis=1), 0, atol=1e-9)
    miss = np.linalg.norm(np.cross(impact - decays.vertices[1], track), axis=1) / np.linalg.norm(track, axis=1)
    sigma = np.hypot(0.020, 0.080 / spherical(track)["pt"])
    assert np.mean((miss / sigma) ** 2) == pytest.approx(2, rel=0.05)
    np.testing.assert_allclose(resolutions(pairs, card, "exact").taus[1].impacts[:, 0], sigma)
    assert not pairs.taus[0].impacts[:, 1].any()


@pytest.fixture
def pairs():
    """With a positive first tau, so that `mirrored` gives every event's CP image."""
    rng, taus = np.random.default_rng(1), []
    for mode, charge in zip(channel_modes("a1-rho"), (1.0, -1.0), strict=True):
        pions, impacts = rng.normal(size=(2, 20, mode.size, 3))
        taus.append(MeasuredTaus(mode, np.full(20, charge), pions, impacts))
    return MeasuredPairs(tuple(taus), None)


def test_a_twist_turns_the_tracks_by_their_eta(pairs):
    before, after = pairs.taus[1], twisted(pairs, 0.01).taus[1]
    x, y, z = np.moveaxis(before.pions, -1, 0)
    turn = np.angle((after.pions[..., 0] + 1j * after.pions[..., 1]) / (x + 1j * y))
    assert turn == pytest.approx(0.01 * np.arcsinh(z / np.hypot(x, y)) * before.mode.charged)
    assert (after.pions * after.impacts).sum(axis=-1) == pytest.approx((before.pions * before.impacts).sum(axis=-1))


def test_a_twist_is_cp_odd(pairs):
    one, other = twisted(pairs, 0.01).mirrored()[0], twisted(pairs.mirrored()[0], -0.01)
    for first, second in zip(one.taus, other.taus, strict=True):
        assert first.pions == pytest.approx(second.pions)
        assert first.impacts == pytest.approx(second.impacts)
