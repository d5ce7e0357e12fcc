"""A small file of each format gives, through `features`, the values that its events were made with."""

from functools import partial

import awkward as ak
import numpy as np
import pytest
from event_files import (
    IMPACT_ERROR,
    NEW_EDM4HEP,
    OLD_EDM4HEP,
    Row,
    on_shell,
    quark_pair,
    two_bodies,
    write_delphes,
    write_edm4hep,
    write_hepmc,
    write_lhe,
    write_tuple,
)

import yukawalab
from yukawalab import InputError
from yukawalab.config.base import TableLayout
from yukawalab.events.schema import Kind
from yukawalab.events.shards import read_columns
from yukawalab.formats.files import open_file
from yukawalab.formats.rows import write_rows

MEASURED = {
    "delphes": write_delphes,
    "edm4hep-old": partial(write_edm4hep, layout=OLD_EDM4HEP),
    "edm4hep-new": partial(write_edm4hep, layout=NEW_EDM4HEP),
}
GENERATED = {
    "delphes": partial(write_delphes, particle_flow=False),
    "edm4hep-old": partial(write_edm4hep, reconstructed=False, layout=OLD_EDM4HEP),
    "edm4hep-new": partial(write_edm4hep, reconstructed=False, layout=NEW_EDM4HEP),
    "hepmc2": partial(write_hepmc, version="hepmc2"),
    "hepmc3": write_hepmc,
    "hepmc3-mev": partial(write_hepmc, in_mev=True),
}
PION, MUON, TAU = 0.13957, 0.105658, 1.777  # masses in GeV


def higgs_event(rng):
    """The beams, Z → νν, and a Higgs boson whose last four rows are a π+, a photon, a μ− and a π+."""
    higgs, z = two_bodies(np.array([250.0, 0, 0, 0]), rng, (125, 91.2))
    first_jet, second_jet = two_bodies(higgs, rng, (20, 20))
    momenta = [*two_bodies(first_jet, rng, (PION, 0)), *two_bodies(second_jet, rng, (MUON, PION))]
    neutrino, antineutrino = two_bodies(z, rng)
    rows = [Row(11, 4, -1, on_shell((0, 0, 125))), Row(-11, 4, -1, on_shell((0, 0, -125)))]
    rows += [Row(25, 2, (0, 1), higgs), Row(14, 1, (0, 1), neutrino), Row(-14, 1, (0, 1), antineutrino)]
    for pdg, momentum in zip((211, 22, 13, 211), momenta, strict=True):
        rows.append(Row(pdg, 1, 2, momentum, d0=rng.normal(0, 0.1)))
    return rows


@pytest.fixture(scope="module")
def events():
    rng = np.random.default_rng(1)
    return [higgs_event(rng) for _ in range(12)]


@pytest.fixture(scope="module")
def expected(events):
    higgs = np.array([rows[2].momentum for rows in events])
    energy, px, py, pz = higgs.T
    hardest_tracks = [max(np.linalg.norm(row.momentum[1:]) for row in rows[-4:] if row.pdg != 22) for rows in events]
    return {
        "m_jj": np.full(len(events), 125.0),
        "m_recoil": np.full(len(events), 91.2),
        "e_vis": energy,
        "p_t": np.hypot(px, py),
        "p_l": pz,
        "p_max": np.array(hardest_tracks),
        "n_charged": np.full(len(events), 3),
    }


def features(path, study="dijet-paper", **overrides):
    written = yukawalab.features(path, study, path.with_name("out.parquet"), overrides=overrides)
    assert not written.failures
    return read_columns([written.path])


@pytest.mark.parametrize("kind", MEASURED)
def test_measured_particles_are_taken_as_they_are(tmp_path, kind, events, expected):
    found = features(MEASURED[kind](tmp_path / "events", events))
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=0.001, err_msg=name)


@pytest.mark.parametrize("kind", MEASURED)
def test_each_track_keeps_its_kind_and_its_impact_parameter(tmp_path, kind, events):
    (batch,) = open_file(MEASURED[kind](tmp_path / "events", events), TableLayout()).batches()
    muons = ak.flatten(batch.measured[batch.measured["kind"] == Kind.MUON.value])
    assert muons["charge"].tolist() == [-1] * len(events)
    np.testing.assert_allclose(muons["d0"], [rows[-2].d0 for rows in events], atol=1e-6)
    np.testing.assert_allclose(muons["impact_error"], IMPACT_ERROR, rtol=1e-5)
    assert ak.sum(batch.measured["kind"] == Kind.PHOTON.value, axis=1).tolist() == [1] * len(events)
    assert batch.events(batch.measured)["higgs_decay"].tolist() == [211] * len(events)  # through the parents' links


@pytest.mark.parametrize("kind", GENERATED)
def test_generated_particles_meet_our_detector(tmp_path, kind, events, expected):
    found = features(GENERATED[kind](tmp_path / "events", events))
    for name, values in expected.items():
        assert np.median(np.abs(found[name] - values)) < 0.03 * 125, name  # a particle-flow resolution
    assert np.median(found["n_charged"]) == 3
    assert np.std(found["m_jj"]) > 0.05  # it is smeared


def test_a_hard_process_is_showered(tmp_path):
    rng = np.random.default_rng(1)
    weights = np.arange(1.0, 13.0)
    found = features(write_lhe(tmp_path / "events.lhe.gz", [quark_pair(rng) for _ in weights], weights))
    np.testing.assert_array_equal(found["weight"], weights)
    assert np.median(found["m_jj"]) == pytest.approx(250, rel=0.05)
    assert 12 < np.median(found["n_charged"]) < 40


@pytest.mark.parametrize("suffix", [".parquet", ".root", ".csv"])
def test_a_table_gives_its_variables(tmp_path, suffix):
    given = {"m_miss": 91, "p_t": 40, "p_l": -20, "p_max": 15, "n_charged": 25, "y12": 0.5, "y23": 0.005, "m_jj": 120}
    columns = {name: np.array([value], float) for name, value in (given | {"weight": -2}).items()}
    found = features(write_rows(tmp_path / f"in{suffix}", [columns | {"status": np.array(["ok"])}]).path)
    for name, values in columns.items():
        np.testing.assert_array_equal(found[name], values)


def test_a_tuple_file_gives_its_pions_to_a_tau_study_alone(tmp_path):
    rng = np.random.default_rng(1)
    higgs = on_shell((30, 0, 20), 125)
    rows = [Row(25, 2, -1, higgs)]
    pions = []
    for sign, tau in zip((1, -1), two_bodies(higgs, rng, (TAU, TAU)), strict=True):
        neutrino, rho = two_bodies(tau, rng, (0, 0.775))
        charged, neutral = two_bodies(rho, rng, (PION, 0.134976))
        mother = len(rows)
        rows += [Row(15 * sign, 2, 0, tau), Row(16 * sign, 1, mother, neutrino)]
        rows += [Row(-211 * sign, 1, mother, charged), Row(111, 1, mother, neutral)]
        pions.append((charged, neutral))
    path = write_tuple(tmp_path / "pairs.txt", [rows])

    exact = {"channels": ["rho-rho"], "measurements": {"exact": {"detector": "exact", "inputs": "pions"}}}
    found = features(path, "tau-cp-paper", **exact)
    assert found["tau1_charge"].tolist() == [-1]
    for tau, (charged, neutral) in zip(("tau1", "tau2"), pions, strict=True):
        assert found[f"{tau}_pi1_px"] == pytest.approx([charged[1]], rel=1e-5)
        assert found[f"{tau}_pi2_pz"] == pytest.approx([neutral[3]], rel=1e-5)
    with pytest.raises(InputError, match="holds only the decays of a tau pair"):
        features(path)
