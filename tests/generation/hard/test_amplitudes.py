import json
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yukawalab.generation.hard import model
from yukawalab.generation.hard.amplitudes import feynman_rules
from yukawalab.generation.hard.amplitudes.algebra import ONE
from yukawalab.generation.hard.amplitudes.currents import Currents
from yukawalab.generation.hard.amplitudes.matrix_element import MatrixElement
from yukawalab.generation.hard.diagrams import Diagrams, diagrams_of
from yukawalab.generation.hard.integrand import integrand_of
from yukawalab.generation.hard.phase_space.grid import Grid
from yukawalab.generation.hard.process import BeamSetup, Cuts, HardProcess

MADGRAPH = json.loads((Path(__file__).parent / "data/madgraph-matrix-elements.json").read_text())["points"]
WITH_PHOTONS = [
    "e- ve~ u d~",
    "e+ ve ta- vt~",
    "ve ve~ b b~",
    "e+ e- b b~",
    "u u~ d d~",
    "ta+ ta- ta+ ta-",
    "e+ e- e+ e-",
]
WIDE_ANGLES = Cuts(electron_degrees=5.0)
seeds, energies = st.integers(0, 2**32), st.floats(150, 1000)


def momenta_of(process, seed, count=20):
    integrand = integrand_of(process)
    return integrand.trials(Grid.even(integrand.channels), count, np.random.default_rng(seed)).points.momenta


def squares(process, momenta, diagrams=None):
    """By beam helicity and point."""
    return MatrixElement(diagrams or diagrams_of(process.final), process.masses)(momenta).sum(axis=1)


def in_another_gauge(shift):
    """Every photon field A becomes A + shift × q."""
    propagate = feynman_rules.propagate_vector

    def shifted(algebra, source, momentum, mass, width, is_conserved):
        field = propagate(algebra, source, momentum, mass, width, is_conserved)
        if mass:
            return field
        return [algebra.sum([(1.0, a, ONE), (shift, q, ONE)]) for a, q in zip(field, momentum, strict=True)]

    return mock.patch.object(feynman_rules, "propagate_vector", shifted)


@pytest.mark.parametrize("point", MADGRAPH)
def test_squares_equal_madgraphs(point):
    ours = MatrixElement(diagrams_of(tuple(point["pdg"])), model.MASSES)(np.array([point["momenta"]]))
    assert ours.sum(axis=(1, 2)) == pytest.approx(point["squares"], rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("name", "count"),
    [("mu- vm~ u d~", 10), ("u d~ s c~", 11), ("e- ve~ u d~", 20), ("u u~ d d~", 35), ("e+ e- ve ve~", 56),
     ("e+ e- mu+ mu-", 48), ("e+ e- e+ e-", 144), ("ve ve ve~ ve~", 36)],
)  # fmt: skip
def test_diagrams_are_those_of_the_four_fermion_classes(name, count):
    """The classes CC10, CC11, CC20, MIX43 without its 8 gluon diagrams, MIX56, NC48, NC144 and NC36."""
    assert len(HardProcess.named(name, BeamSetup(240.0)).diagrams) == count


@given(st.sampled_from(WITH_PHOTONS), energies, seeds, st.floats(1e-4, 1e-2))
def test_no_square_depends_on_the_photons_gauge(name, energy, seed, shift):
    process = HardProcess.named(name, BeamSetup(energy, isr=False), WIDE_ANGLES)
    momenta = momenta_of(process, seed)
    expected = squares(process, momenta)
    with in_another_gauge(shift):
        assert np.all(abs(squares(process, momenta) - expected) <= 1e-7 * expected.sum(axis=0))


def test_the_gauge_shows_once_a_diagram_is_missing():
    process = HardProcess.named("e- ve~ u d~", BeamSetup(240.0, isr=False), WIDE_ANGLES)
    momenta, diagrams = momenta_of(process, 1), Diagrams(process.final)
    diagrams.centres = {centre: junctions for centre, junctions in diagrams.centres.items() if centre.legs != 0b101}
    expected = squares(process, momenta, diagrams)
    with in_another_gauge(1e-3):
        assert squares(process, momenta, diagrams)[1] != pytest.approx(expected[1], rel=0.01, abs=0)


@given(st.sampled_from(["e- ve~ u d~", "e+ ve ta- vt~", "e+ e- ve ve~"]), energies, seeds)
def test_the_gauge_cancellation_holds_in_the_beam_pipe(name, energy, seed):
    """With the large part of the photon's current left in, the diagrams must cancel it themselves."""
    process = HardProcess.named(name, BeamSetup(energy, isr=False), Cuts())
    momenta = momenta_of(process, seed, 50)
    expected = squares(process, momenta).sum(axis=0)
    with mock.patch.object(feynman_rules, "without_component", lambda algebra, photon, momentum, component: photon):
        assert squares(process, momenta).sum(axis=0) == pytest.approx(expected, rel=1e-4, abs=0)


@given(st.sampled_from([*WITH_PHOTONS, "b b~ h", "e+ e- h", "e+ e-"]), seeds, st.floats(-1, 1), st.floats(0, 6))
def test_squares_keep_under_a_boost_and_a_turn_along_the_beam(name, seed, rapidity, angle):
    process = HardProcess.named(name, BeamSetup(240.0, isr=False), WIDE_ANGLES)
    momenta = momenta_of(process, seed)
    cosh, sinh, cos, sin = np.cosh(rapidity), np.sinh(rapidity), np.cos(angle), np.sin(angle)
    lorentz = np.array([[cosh, 0, 0, sinh], [0, cos, -sin, 0], [0, sin, cos, 0], [sinh, 0, 0, cosh]])
    assert squares(process, momenta @ lorentz.T) == pytest.approx(squares(process, momenta), rel=1e-7, abs=0)


def with_twins(mass):
    """A point at which the first two final particles have the same momentum."""
    twin, side = np.array([30.0, 10.0, 20.0]), np.array([-5.0, 25.0, 10.0])
    final = np.array([[np.hypot(np.linalg.norm(p), mass), *p] for p in (twin, twin, side, -2 * twin - side)])
    beams = final[:, 0].sum() / 2 * np.array([[1, 0, 0, 1], [1, 0, 0, -1]])
    return np.array([[*beams, *final]])


def test_two_taus_cannot_be_made_in_one_state():
    element = MatrixElement(diagrams_of((15, 15, -15, -15)), model.MASSES)
    by_spins = element(with_twins(model.MASSES[model.TAU])).sum(axis=(0, 2))
    are_alike = element.spins[:, 0] == element.spins[:, 1]
    assert by_spins[are_alike].sum() < 1e-20 * by_spins[~are_alike].sum()


def test_the_two_colour_flows_of_like_quarks_interfere_with_a_third_of_their_weight():
    """Where two like quarks share a momentum and a helicity, A₂ = −A₁, so |M|² is (9 + 9 − 6) |A₁|²."""
    momenta = with_twins(0.0)
    left_handed_quarks = 0b110010
    amplitudes = Currents.amplitudes

    def one_helicity(currents, right_handed):
        return amplitudes(currents, right_handed) if right_handed == left_handed_quarks else {}

    with mock.patch.object(Currents, "amplitudes", one_helicity):
        like, unlike = (MatrixElement(diagrams_of(final), model.MASSES) for final in ((2, 2, -2, -2), (2, 4, -2, -4)))
    assert like(momenta).sum() / unlike(momenta).sum() == pytest.approx(12 / 9)
