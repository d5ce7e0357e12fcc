from dataclasses import replace

import numpy as np
import pytest
import pythia8mc
from hypothesis import given
from hypothesis import strategies as st

from yukawalab.generation.hard import lhe
from yukawalab.generation.hard.process import BeamSetup, Cuts, HardProcess
from yukawalab.generation.hard.sampler import Sampler

QUIET = ["Print:quiet = on", "Print:errors = off", "SLHA:verbose = 0", "Random:setSeed = on", "Random:seed = 1"]


def events_of(name, count, rng, beams=BeamSetup(240.0), cuts=None):  # noqa: B008
    sampler = Sampler.adapted(HardProcess.named(name, beams, cuts), 20_000)
    return sampler.unweighted(2 * count / sampler.cross_section.value, rng).with_unit_weights(rng)[:count], sampler


def showered(events, sampler, path, *settings):
    """Pythia's record of each event in turn."""
    header = lhe.header(sampler.process.beams.energy, sampler.cross_section, {}, unit_weights=True)
    path.write_bytes(header + lhe.event_text(events, 1.0) + lhe.FOOTER)
    pythia = pythia8mc.Pythia("", False)
    for setting in (*QUIET, "Beams:frameType = 4", f"Beams:LHEF = {path}", "PDF:lepton = off", *settings):
        assert pythia.readString(setting)
    assert pythia.init()
    for _ in range(len(events)):
        assert pythia.next()
        yield pythia.event


@given(st.lists(st.floats(-1e4, 1e4) | st.sampled_from([9.99999999999, 1e-3, 1000.0]), min_size=3, max_size=3))
def test_numbers_are_written_to_eleven_digits(numbers):
    rng = np.random.default_rng(1)
    sampler = Sampler.adapted(HardProcess.named("u u~", BeamSetup(240.0, isr=False)), 1000)
    events = sampler.weighted(1, rng)
    events.momenta[0, 0, 1:] = numbers
    quark = lhe.event_text(events, 1.0).splitlines()[5].split()
    assert [float(word) for word in quark[6:9]] == pytest.approx(numbers, rel=1e-10, abs=1e-89)


@pytest.mark.parametrize(
    "name", ["u u~", "e+ e-", "ve ve~ h", "e- ve~ c s~", "u u~ d d~", "e+ e- b b~", "e+ e- ve ve~"]
)
def test_pythia_keeps_every_event_its_momentum_and_its_bosons(name, rng, tmp_path):
    events, sampler = events_of(name, 60, rng, cuts=None if name == "e+ e-" else Cuts())
    for number, record in enumerate(showered(events, sampler, tmp_path / "events.lhe")):
        final = [particle for particle in record if particle.isFinal()]
        total = np.sum([(p.e(), p.px(), p.py(), p.pz()) for p in final], axis=0)
        assert total == pytest.approx([240, 0, 0, 0], abs=1e-3)
        bosons = [p for p in record if p.status() == -22 and p.idAbs() in (23, 24) and p.mother1() <= 4]
        written = events.momenta[number, events.mothers[number] != 0, 0].sum()
        assert sum(p.e() for p in bosons) == pytest.approx(written, abs=0.01)


def test_the_shower_keeps_the_mass_of_each_boson(rng, tmp_path):
    events, sampler = events_of("u u~ d d~", 40, rng)
    for record in showered(events, sampler, tmp_path / "events.lhe", "HadronLevel:all = off"):
        for boson in (p for p in record if p.status() == -22):
            products = [p for p in record if p.isFinal() and p.isAncestor(boson.iBotCopyId())]
            energy, *momentum = np.sum([(p.e(), p.px(), p.py(), p.pz()) for p in products], axis=0)
            assert np.sqrt(energy**2 - np.dot(momentum, momentum)) == pytest.approx(boson.m(), abs=1e-3)


@pytest.mark.parametrize("name", ["ta+ ta-", "ta- vt~ ta+ vt", "ta+ ta- h"])
def test_taus_decay_with_their_helicities(name, rng, tmp_path):
    """In τ → πν, the pion of a left-handed τ- or a right-handed τ+ takes a third of the energy, and else two thirds."""
    events, sampler = events_of(name, 600, rng)
    settings = (
        "15:onMode = off",
        "15:onIfMatch = 16 211",
        "25:mayDecay = off",
        "PartonLevel:FSR = off",
        lhe.TAU_SETTING,
    )
    shares = {-1: [], 1: []}
    for number, record in enumerate(showered(events, sampler, tmp_path / "events.lhe", *settings)):
        for pion in (p for p in record if p.idAbs() == 211):
            tau = record[pion.mother1()]
            helicity = events.spins[number, events.pdg.index(tau.id())]
            shares[helicity * np.sign(tau.id())].append(pion.e() / tau.e())
    for chirality, found in shares.items():
        assert np.mean(found) == pytest.approx(1 / 2 + chirality / 6, abs=1 / np.sqrt(len(found)))
    if "vt" in name:
        assert len(shares[-1]) > 20 * len(shares[1])


def test_pythia_takes_beams_with_a_spread(rng, tmp_path):
    events, sampler = events_of("mu+ mu- h", 50, rng, BeamSetup(240.0, spread=0.01))
    records = showered(events, sampler, tmp_path / "events.lhe", *lhe.SPREAD_SETTINGS)
    for record, (electron, positron) in zip(records, events.beam_energies, strict=True):
        total = np.sum([(p.e(), p.px(), p.py(), p.pz()) for p in record if p.isFinal()], axis=0)
        assert total == pytest.approx([electron + positron, 0, 0, electron - positron], abs=1e-3)


def test_weights_are_written_in_picobarns(rng):
    events, _ = events_of("u u~", 3, rng)
    text = lhe.event_text(replace(events, weight=np.array([1.0, 2.0, 30.0])), 500.0)
    assert [float(block.split()[2]) for block in text.split(b"<event>")[1:]] == [0.5, 1.0, 15.0]
