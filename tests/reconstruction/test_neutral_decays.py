import numpy as np
import pytest

from yukawalab.analyses.couplings.productions import with_higgs_decay
from yukawalab.analyses.couplings.sampling import shared_settings
from yukawalab.config.load import load_study
from yukawalab.detector.response import detect
from yukawalab.events.schema import stacked
from yukawalab.generation.generator import Collisions
from yukawalab.tagging.inputs import INPUTS, jet_inputs

STUDY = load_study("dijet")
FIELD = STUDY.detector.tracker.field_tesla


def strange_jets(*settings):
    process = ("HiggsSM:ffbar2HZ = on", "23:onMode = off", "23:onIfAny = 12 14 16", *shared_settings(STUDY), *settings)
    generated = with_higgs_decay(Collisions("zh", 250, True, process), 3).generate(200, 1)[0]["particles"]
    return generated, detect(generated, STUDY.detector, np.random.default_rng(1))


def found(measured, name, field=FIELD):
    return jet_inputs(measured, field)[..., INPUTS.index(name)].sum(dtype=float)


def decays_to_two_tracks(generated):
    """Points between 4 mm and 1 m from the beam where exactly two charged particles start."""
    vertices = stacked(generated[generated.charge != 0], ("x", "y", "z"))
    points, tracks = np.unique(vertices, axis=0, return_counts=True)
    return np.sum((tracks == 2) & (np.linalg.norm(points, axis=1) > 4) & (np.hypot(*points.T[:2]) < 1000))


@pytest.mark.parametrize(
    ("name", "other", "stable"), [("is_k_short", "is_lambda", 3122), ("is_lambda", "is_k_short", 310)]
)
def test_the_generated_neutral_decays_are_found(name, other, stable):
    generated, measured = strange_jets(f"{stable}:mayDecay = off")
    assert 0.6 < found(measured, name) / decays_to_two_tracks(generated) <= 1
    assert found(measured, other) < 0.15 * found(measured, name)
    assert found(measured, name, -FIELD) < 0.6 * found(measured, name)
