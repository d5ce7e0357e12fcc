import numpy as np
import pytest

from yukawalab.generation.hard.amplitudes.mechanism_fraction import MechanismFraction
from yukawalab.generation.hard.integrand import integrand_of
from yukawalab.generation.hard.mechanisms import mechanisms_of
from yukawalab.generation.hard.process import BeamSetup, Cuts, HardProcess, parse_final_state
from yukawalab.generation.hard.sampler import Sampler

BEAMS = BeamSetup(250.0, isr=False)


def sampler_of(name, mechanism="all", cuts=Cuts(30.0)):  # noqa: B008
    return Sampler.adapted(HardProcess(parse_final_state(name), BEAMS, cuts, mechanism), 20_000)


@pytest.mark.parametrize(
    ("name", "mechanisms"),
    [
        ("u u~", "annihilation"),
        ("e- e+", "annihilation scattering"),
        ("ve ve~ h", "annihilation w_fusion"),
        ("u u~ d d~", "annihilation w_pair"),
        ("e- ve~ u d~", "single_w w_pair"),
        ("e- e+ b b~", "annihilation scattering two_photon"),
    ],
)
def test_a_final_state_has_its_mechanisms(name, mechanisms):
    assert mechanisms_of(parse_final_state(name)) == set(mechanisms.split())


@pytest.mark.parametrize("name", ["ve ve~ h", "e- ve~ u d~", "e- e+ b b~", "e- e+ ve ve~"])
def test_the_fractions_add_up_to_one_at_each_point(name, rng):
    sampler = sampler_of(name)
    process = sampler.process
    trials = integrand_of(process).trials(sampler.grid, 200, rng)
    fractions = [
        MechanismFraction(process.final, process.masses, mechanism)(trials.points.momenta)
        for mechanism in mechanisms_of(process.final)
    ]
    assert np.min(fractions) >= 0
    assert np.sum(fractions, axis=0)[trials.squares.sum(axis=1) > 0] == pytest.approx(1)


@pytest.mark.parametrize("name", ["ve ve~ h", "e- ve~ u d~", "u u~ d d~"])
def test_the_mechanisms_add_up_to_the_whole_cross_section(name, rng):
    """Each has its own phase space and masses. The electron may go down the beam pipe."""
    cuts = Cuts(1.0)
    whole = sampler_of(name, cuts=cuts).integrate(0.004, rng)
    parts = [
        sampler_of(name, each, cuts).integrate(0.004, rng) for each in sorted(mechanisms_of(parse_final_state(name)))
    ]
    values, errors = np.transpose(parts)
    assert values.sum() == pytest.approx(whole.value, abs=4 * np.hypot(whole.error, np.linalg.norm(errors)))


def test_fusion_keeps_its_rate_but_for_its_part_of_the_interference(rng):
    """MadGraph gives 7.907 fb for WW fusion alone. Its interference with ZH is a few per cent of that."""
    assert sampler_of("ve ve~ h", "w_fusion").integrate(0.003, rng).value == pytest.approx(7.907, rel=0.05)


def test_only_made_pairs_are_resonances(rng):
    for mechanism, mothers in (("w_pair", 24), ("single_w", 0)):
        events = sampler_of("e- ve~ u d~", mechanism).weighted(300, rng)
        assert np.all(np.abs(events.mothers[:, events.pdg.index(11)]) == mothers)
        assert np.all(events.mothers[:, events.pdg.index(2)] == 24)
