"""LHE events through Pythia: momenta, initial-state radiation and weights."""

import awkward as ak
import numpy as np
import pytest
from event_files import Row, on_shell, quark_pair, two_bodies, with_crossing_angle, write_lhe

import yukawalab
from yukawalab import InputError
from yukawalab.config.base import TableLayout
from yukawalab.events.schema import MOMENTUM
from yukawalab.events.shards import read_columns
from yukawalab.formats.files import open_file
from yukawalab.generation.file_shower import shower_file

EVENTS = 30


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def showered(path):
    batches = shower_file(open_file(path, TableLayout()), (), seed=1)
    return ak.concatenate([batch.events(batch.record.stable_particles()) for batch in batches])


def totals(events):
    return np.stack([ak.to_numpy(ak.sum(events["particles"][name], axis=1)) for name in MOMENTUM], axis=1)


def outgoing(events):
    return np.array([sum(row.momentum for row in rows if row.status == 1) for rows in events])


def spread(rng, share=1.0):
    return quark_pair(rng, (0, 0, share * rng.normal(125, 0.25)), (0, 0, -rng.normal(125, 0.25)))


def recoil(rng):
    """Some events have a hard photon's recoil, without the photon."""
    return quark_pair(rng, (rng.normal(0, 10), 0, 90)) if rng.random() < 0.3 else spread(rng)


def beam_lines(rng):
    """As Whizard writes them: the beams, the incoming particles and the photons between the two."""
    beams = [Row(11 * sign, -9, -1, on_shell((0, 0, 125 * sign))) for sign in (1, -1)]
    electron, positron, *quarks = quark_pair(rng, (0, 0, rng.uniform(80, 125)))
    photon = Row(22, 1, 0, beams[0].momentum - electron.momentum)
    incoming = [electron._replace(mother=0), positron._replace(mother=1)]
    return [*beams, *incoming, photon, *(quark._replace(mother=(2, 3)) for quark in quarks)]


def photon_and_resonance(rng):
    """The whole beams come in, and one of them gives a photon with transverse momentum."""
    incoming = spread(rng)[:2]
    photon = on_shell(rng.normal(0, (5, 5, 20)))
    z = incoming[0].momentum + incoming[1].momentum - photon
    quark, antiquark = two_bodies(z, rng)
    decay = [Row(1, 1, 3, quark, (501, 0)), Row(-1, 1, 3, antiquark, (0, 501))]
    return [*incoming, Row(22, 1, 0, photon), Row(23, 2, (0, 1), z), *decay]


@pytest.mark.parametrize("make", [spread, recoil, beam_lines, photon_and_resonance])
@pytest.mark.parametrize("half_angle", [0, 0.015])
def test_each_event_keeps_its_momentum_and_its_photons(tmp_path, rng, make, half_angle):
    events = [make(rng) for _ in range(EVENTS)]
    found = showered(write_lhe(tmp_path / "a.lhe", [with_crossing_angle(rows, half_angle) for rows in events]))
    np.testing.assert_allclose(totals(found), outgoing(events), atol=0.01)
    assert ak.mean(ak.num(found["particles"])) > 20
    for rows, particles in zip(events, found["particles"], strict=True):
        for photon in (row for row in rows if row.pdg == 22):
            assert ak.sum((particles["pdg"] == 22) & (abs(particles["pz"] - photon.momentum[3]) < 1e-3)) >= 1


def test_energy_that_the_generator_took_comes_back_as_photons(tmp_path, rng):
    events = [spread(rng, share=0.6 if number % 2 else 1) for number in range(EVENTS)]
    found = showered(write_lhe(tmp_path / "a.lhe", [with_crossing_angle(rows) for rows in events]))
    np.testing.assert_allclose(totals(found), [[250, 0, 0, 0]] * EVENTS, atol=1.0)  # the beams' spread
    photons = found["particles"][found["particles"]["pdg"] == 22][1::2]
    assert ak.any((photons["pz"] > 10) & (np.hypot(photons["px"], photons["py"]) > 0.01 * photons["pz"]))


def test_a_taus_helicity_reaches_its_decay(tmp_path, rng):
    def pair(helicity):
        minus, plus = two_bodies(np.array([250.0, 0, 0, 0]), rng, (1.77686, 1.77686))
        return [
            *quark_pair(rng)[:2],
            Row(15, 1, (0, 1), minus, spin=helicity),
            Row(-15, 1, (0, 1), plus, spin=-helicity),
        ]

    file = open_file(
        write_lhe(tmp_path / "a.lhe", [pair(1 - 2 * (number % 2)) for number in range(600)]), TableLayout()
    )
    batches = shower_file(file, ("15:onMode = off", "15:onIfMatch = 16 211"), seed=1)
    particles = ak.concatenate([batch.record.stable_particles() for batch in batches])
    shares = ak.to_numpy(ak.sum(particles["E"][particles["pdg"] == -211], axis=1)) / 125
    # dN/dx = 1 + h (2x − 1), less a few per cent of radiation
    assert [shares[0::2].mean(), shares[1::2].mean()] == pytest.approx([2 / 3, 1 / 3], abs=0.06)


def flavour_weights(events):
    flavour = ak.to_numpy(ak.fill_none(ak.max(abs(events["partons"]["pdg"][events["partons"]["hard"]]), axis=1), 0))
    return {code: ak.sum(events["weight"][flavour == code]) for code in np.unique(flavour).tolist()}


@pytest.mark.parametrize("place", [10, 249, 259])
def test_an_event_that_pythia_skips_keeps_its_place(tmp_path, rng, place):
    events = [photon_and_resonance(rng) if number % 2 else quark_pair(rng, flavour=5) for number in range(260)]
    weights = np.tile([100.0, -1.0], 130)
    events[place] = [row._replace(colours=(0, 0)) for row in quark_pair(rng)]
    found = showered(write_lhe(tmp_path / "a.lhe", events, weights))
    assert found["weight"].tolist() == weights.tolist()
    assert np.flatnonzero(ak.num(found["particles"]) == 0).tolist() == [place]
    kept = np.delete(weights, place)
    assert flavour_weights(found) == {0: weights[place], 1: kept[kept < 0].sum(), 5: kept[kept > 0].sum()}


def test_the_weights_of_a_real_file_with_a_skipped_event(samples):
    assert flavour_weights(showered(samples / "faults/skipped-event.lhe.gz")) == {0: 100, 1: 100, 5: 9900}


@pytest.mark.parametrize(
    ("name", "energy", "rows"), [("madgraph-isr-350", 350, 100), ("beam-spread", 250, 200), ("beam-lines", 250, 200)]
)
def test_real_files_with_radiation_and_spread(samples, tmp_path, name, energy, rows):
    path = samples / f"faults/{name}.lhe.gz"
    np.testing.assert_allclose(totals(showered(path)), [[energy, 0, 0, 0]] * rows, atol=1.0)
    written = yukawalab.features(path, "dijet-paper", tmp_path / "out.parquet", overrides={"energy_gev": energy})
    assert written.rows == rows
    if energy == 250:  # Z(νν)H(bb), whose jets lose neutrinos too
        assert np.median(read_columns([written.path])["m_jj"]) == pytest.approx(120, abs=6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({2: {"mother": 2}}, "has a particle that is its own mother"),
        ({2: {"mother": 3}, 3: {"mother": 2}}, "has a particle that is its own mother or ancestor"),
        ({2: {"mother": 7}}, "has a particle whose mother is not in the event"),
        ({0: {"status": 3}}, "does not have two incoming particles"),
        ({2: {"status": 2}}, "has a decay of status 1, or status 2 without a decay"),
        ({2: {"momentum": on_shell((1, 0, 0))}}, "does not conserve four-momentum"),
        (None, "has no particles"),
    ],
)
def test_a_broken_event_is_named(tmp_path, rng, changes, cause):
    broken = [row._replace(**changes.get(place, {})) for place, row in enumerate(quark_pair(rng))] if changes else []
    with pytest.raises(InputError, match=f"bad.lhe: event 2 {cause}"):
        showered(write_lhe(tmp_path / "bad.lhe", [quark_pair(rng), broken, quark_pair(rng)]))
