"""From sets of final states to showered, weighted events."""

from dataclasses import replace

import awkward as ak
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yukawalab.events.polarisation import polarised_events, polarised_normalisation
from yukawalab.generation.bias import LEAST_PROBABILITY, LearntBias, Perceptron
from yukawalab.generation.final_states import final_states
from yukawalab.generation.generator import Collisions, Generator
from yukawalab.generation.hard.process import BeamSetup
from yukawalab.generation.hard_collisions import HardCollisions, Reaction, adapt_mixture, processes_of
from yukawalab.generation.hard_features import FEATURES
from yukawalab.generation.hard_shower import shower_hard
from yukawalab.generation.mixture import Mixture

BEAMS = BeamSetup(250.0, isr=False)
ONLY_PIONS = ("15:onMode = off", "15:onIfMatch = 16 211", "PartonLevel:FSR = off")


def bias_on(feature, slope, offset):
    matrix = np.zeros((FEATURES, 1), np.float32)
    matrix[feature] = slope
    return LearntBias(250.0, Perceptron([matrix], [np.array([offset], np.float32)]), rate_fb=100.0)


HEAVY_VISIBLE = bias_on(0, 0.03, -6.0)  # rises with the visible mass


def collisions_of(folder, *patterns, settings=(), beams=BEAMS, bias=None):
    reaction = Reaction(beams, patterns)
    if bias:
        bias.save(folder / "bias")
    adapt_mixture(folder / "mixture", reaction, bias and folder / "bias", 1)
    return HardCollisions("test", reaction, folder / "mixture", settings)


def pion_fractions(events):
    """By event: the energy fractions that the negative and the positive pion take of their taus."""
    particles, taus = events["particles"], events["partons"]
    return [
        ak.to_numpy(ak.sum(particles["E"][particles["pdg"] == -211 * sign], axis=1))
        / ak.to_numpy(ak.max(taus["E"][taus["pdg"] == 15 * sign], axis=1))
        for sign in (1, -1)
    ]


def test_labels_stand_for_each_allowed_final_state_once():
    assert len(final_states(["q q~", "u u~"])) == 5
    assert len(final_states(["f f~ f f~"], "w_pair")) == 5**2  # each W has five decays
    assert len(final_states(["f f~ f f~"], "annihilation")) == 11 * 12 // 2


@given(st.lists(st.tuples(st.sampled_from([1, 5, 11, 12, 15, 21, 22]), *[st.floats(-100, 100)] * 3), min_size=1))
def test_no_event_is_never_showered(particles):
    pdg = np.array([species for species, *_ in particles])
    momenta = np.array([(np.linalg.norm([1.0, *p]), *p) for _, *p in particles])
    for slope in (-10.0, 10.0):
        assert LEAST_PROBABILITY <= bias_on(2, slope, 0.0).of_particles(pdg, momenta) <= 1


@given(st.integers(0, 1000), st.integers(1, 4))
def test_perceptrons_side_by_side_give_their_mean(seed, count):
    rng = np.random.default_rng(seed)
    shapes = [(5, 4), (4, 3), (3, 1)]
    members = [
        Perceptron([rng.normal(size=shape) for shape in shapes], [rng.normal(size=shape[1]) for shape in shapes])
        for _ in range(count)
    ]
    inputs = rng.normal(size=(10, 5))
    assert Perceptron.mean_of(members)(inputs) == pytest.approx(np.mean([each(inputs) for each in members], axis=0))


def test_a_bias_changes_the_events_but_no_yield(rng):
    processes = processes_of(Reaction(BeamSetup(250.0), ("u u~", "ta- ta+", "mu- mu+")))
    counts, yields = [], []
    # With a smaller rate of other backgrounds, too few of the bare μμ events are kept to have a Gaussian error.
    for bias in (None, replace(HEAVY_VISIBLE, rate_fb=1e4)):
        mixture = Mixture.adapted(processes, bias, rng)
        luminosity = 300_000 / mixture.rate_fb
        batches = mixture.draw(luminosity, rng)
        assert sum(map(len, batches)) == pytest.approx(300_000, rel=0.1)
        weights = np.concatenate([batch.weight for batch in batches]) / luminosity
        energies = np.concatenate([batch.momenta[..., 0].sum(axis=1) for batch in batches])
        counts.append(np.mean(energies > 200))
        yields.append([np.histogram(energies, (0, 150, 200, 251), weights=weights**power)[0] for power in (1, 2)])
    (plain, plain_variance), (biased, biased_variance) = yields
    assert np.all(np.abs(biased - plain) < 4 * np.sqrt(plain_variance + biased_variance))
    assert counts[1] > 1.5 * counts[0]


def test_the_error_of_one_of_pythias_sampled_cross_sections_is_its_scatter(tmp_path):
    bias_on(0, 0.03, -4.0).save(tmp_path / "bias")
    collisions = Collisions("enuw", 250, True, ("WeakBosonAndParton:fgm2Wf = on",), bias=tmp_path / "bias")
    estimates = []
    for seed in range(1, 17):
        generator = Generator(collisions, seed)
        assert ak.max(generator.generate(30)["weight"]) > 2
        estimates.append((generator.normalisation().cross_section_fb, generator.normalisation().cross_section_error_fb))
    values, errors = np.array(estimates).T
    assert 0.55 < values.std(ddof=1) / errors.mean() < 1.6  # sixteen seeds give the scatter to 18%


def test_one_sample_gives_madgraphs_rate_for_each_polarisation(tmp_path):
    collisions = collisions_of(tmp_path, "ve ve~ h", settings=("25:onMode = off", "25:onIfAny = 13"))
    events, totals = collisions.generate(2000, 1)
    assert np.all(events["higgs_decay"] == 13)
    for polarisation, madgraph in (((0.0, 0.0), 23.575), ((-1.0, 1.0), 69.525), ((1.0, -1.0), 24.776), ((1.0, 1.0), 0)):
        polarised = polarised_normalisation(totals, polarisation)
        assert polarised.cross_section_fb == pytest.approx(madgraph, rel=0.01)
        weight = ak.sum(polarised_events(events, polarisation)["weight"])
        assert polarised.cross_section_fb * weight / polarised.sum_weights == pytest.approx(madgraph, rel=0.05)


def test_showered_events_have_the_beam_spread_and_the_isr_photons(tmp_path):
    events, _ = collisions_of(tmp_path, "u u~", beams=BeamSetup(250.0, spread=0.02)).generate(300, 1)
    energies = ak.to_numpy(ak.sum(events["particles"]["E"], axis=1))
    assert energies.mean() == pytest.approx(250, abs=1.5)
    assert energies.std() == pytest.approx(250 * 0.02 / np.sqrt(2), rel=0.2)


def test_taus_keep_their_helicities(tmp_path):
    """The pion of a left-handed τ- takes a third of its energy, and that of a right-handed one two thirds."""
    collisions = collisions_of(tmp_path, "ta- ta+")
    (hard,) = Mixture.load(collisions.mixture, processes_of(collisions.reaction)).draw(0.5, np.random.default_rng(1))
    fractions = pion_fractions(shower_hard([hard], 250.0, ONLY_PIONS, 1, "test"))
    for tau, fraction in zip((15, -15), fractions, strict=True):
        chirality = np.sign(tau) * hard.spins[:, hard.pdg.index(tau)]
        assert np.mean(chirality * (fraction - 1 / 2)) == pytest.approx(1 / 6, abs=1 / np.sqrt(len(hard)))


@pytest.mark.parametrize(
    ("final_state", "decay", "correlation"), [("ve ve~ h", 15, -1 / 3), ("ta- ta+ h", 22, 1 / 3)], ids=["H", "Z"]
)
def test_tau_pairs_keep_their_spin_correlation_beside_a_higgs_boson(tmp_path, final_state, decay, correlation):
    """From a scalar, a hard pion goes with a soft one. From a vector, with another hard one."""
    settings = (*ONLY_PIONS, "25:onMode = off", f"25:onIfMatch = {decay} {decay}")
    events, _ = collisions_of(tmp_path, final_state, settings=settings).generate(600, 1)
    assert np.corrcoef(pion_fractions(events))[0, 1] == pytest.approx(correlation, abs=0.13)
