import numpy as np
import pytest

from yukawalab.detector.pions import twisted
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus
from yukawalab.tau.modes import channel_modes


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
