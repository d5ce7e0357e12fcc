import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from yukawalab.analyses.tau_cp.baseline.features import paper_features
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus
from yukawalab.tau.modes import MODES

EVERYTHING = "phi+4vec+y+m"


def rho_pair(first, second):
    taus = (
        MeasuredTaus(MODES["rho"], np.array([charge]), np.array([pions], dtype=float), None)
        for charge, pions in ((-1, first), (1, second))
    )
    return MeasuredPairs(tuple(taus), None)


@pytest.mark.parametrize("degrees", [30, 135, 250])
def test_features_of_a_hand_built_event(degrees):
    x, y = 0.3 * np.cos(np.radians(degrees)), 0.3 * np.sin(np.radians(degrees))
    pairs = rho_pair([[0.3, 0, 30], [-0.3, 0, 10]], [[x, y, -10], [-x, -y, -30]])
    features = {name: values[0] for name, values in paper_features(pairs, EVERYTHING).items()}
    # The normals are −y and (−sin, cos, 0), and the π− points along +x.
    assert np.degrees(features["phi_rho_rho"]) == pytest.approx((180 - degrees) % 360, abs=0.01)
    assert (features["y1_rho_rho"], features["y2_rho_rho"]) == pytest.approx((0.5, -0.5), abs=1e-3)
    assert features["m_tau1_rho"] == pytest.approx(0.7607, abs=1e-3)
    turned = [features[f"tau1_rho_rest_p{axis}"] for axis in "xyz"]
    assert turned == pytest.approx([0, 0, -40], abs=1e-2)


@pytest.mark.parametrize(
    ("channel", "counts"), [("rho-rho", (1, 24, 2, 2)), ("a1-rho", (4, 32, 6, 4)), ("a1-a1", (16, 40, 32, 6))]
)
def test_the_features_are_as_many_as_the_authors(simulate, channel, counts):
    pairs = simulate(channel, 50)[0]
    assert tuple(len(paper_features(pairs, group)) for group in EVERYTHING.split("+")) == counts
    values = np.array(list(paper_features(pairs, "phi+m").values()))
    assert len(np.unique(values.round(9), axis=0)) == len(values)
    assert (values > 0).all()


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32))
def test_angles_y_and_masses_do_not_depend_on_the_axes(simulate, seed):
    pairs, turn = simulate("a1-a1", 20)[0], Rotation.random(rng=seed).as_matrix()
    turned = MeasuredPairs(tuple(tau._replace(pions=tau.pions @ turn) for tau in pairs.taus), None)
    before, after = (np.array(list(paper_features(events, "phi+y+m").values())) for events in (pairs, turned))
    np.testing.assert_allclose(after, before, atol=1e-5)


def test_the_default_a1_y_exposes_more_modulation_than_the_printed_one(simulate):
    pairs, true = simulate("a1-rho", 60_000, "exact")
    pairs = pairs.mirrored()[0]

    def modulation(a1_y):
        features = paper_features(pairs, "phi+y", a1_y)
        side = np.sign(features["y1_a1_a_rho"] * features["y2_rho_a_rho"])
        return abs(np.mean(side * np.cos(features["phi_a1_a_rho"]) * true[:, 1]))

    assert modulation("split") > 1.3 * modulation("printed")
    assert modulation("split") > 0.01
