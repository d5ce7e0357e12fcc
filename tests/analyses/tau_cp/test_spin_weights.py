"""`spin-weights` on generator records, TUPLE files and tables."""

import math
from pathlib import Path

import numpy as np
import pytest
from event_files import Row, boosted, on_shell, write_hepmc, write_lhe, write_tuple
from hypothesis import given
from hypothesis import strategies as st

from yukawalab import api
from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.spin_weights import IMPOSSIBLE, NO_CURRENT, NOT_HIGGS, spin_weights
from yukawalab.config.base import TableLayout
from yukawalab.config.tau import GluonFusion
from yukawalab.errors import InputError
from yukawalab.events.record import Record, batch_rows
from yukawalab.events.schema import offsets_from
from yukawalab.events.shards import write_columns
from yukawalab.formats.files import open_file
from yukawalab.generation.higgs_production import gluon_fusion_settings
from yukawalab.generation.pythia import start_pythia
from yukawalab.tau import decay_higgs
from yukawalab.tau.decays import records as record_decays
from yukawalab.tau.decays.radiation import absorb_photons
from yukawalab.tau.modes import MODES, TAU_MASS

CODES = {
    "e": (11, -12),
    "mu": (13, -14),
    "pi": (-211,),
    "rho": (-211, 111),
    "a1": (-211, -211, 211),
    "a1_1p": (111, 111, -211),
}
HIGGS = np.array([[math.hypot(125, 30, 80), 30.0, 0.0, 80.0]])


def event_rows(channel, charge=-1, seed=1, parent=HIGGS):
    """A Higgs decay as rows of [pdg, status, mother, four-momentum], and its true coefficients."""
    decays = decay_higgs(channel, parent, charge, np.random.default_rng(seed))
    rows = [[25, 2, -1, parent[0]]]
    for tau in decays.taus:
        sign, mother = -int(tau.charge[0]), len(rows)
        products = zip(
            (*CODES[tau.mode.name], 16), (*tau.products[0], tau.neutrino[0]), (*tau.mode.masses, 0), strict=True
        )
        daughters = [[code if code == 111 else sign * code, 1, mother, on_shell(p, mass)] for code, p, mass in products]
        rows += [[15 * sign, 2, 0, sum(row[3] for row in daughters)], *daughters[-2:], *daughters[:-2]]
    return rows, decays.coefficients[0]


@pytest.fixture
def weights_of(tmp_path, read):
    def weights(events, **options):
        found = read(
            api.spin_weights(
                write_lhe(tmp_path / "in.lhe", events, beams="2212 2212 6500 6500"), tmp_path / "out.parquet", **options
            )
        )
        return table.stacked(found, table.COEFFICIENTS), found["status"].tolist()

    return weights


def row_of(rows, pdg):
    return next(index for index, row in enumerate(rows) if row[0] == pdg)


def test_every_pair_of_modes_in_either_charge_order(weights_of):
    events, expected = zip(
        *(event_rows(f"{a}-{b}", charge) for a in MODES for b in MODES for charge in (-1, 1)), strict=True
    )
    found, status = weights_of(events)
    assert set(status) == {"ok"}
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_copies_resonances_and_later_decays_change_nothing(weights_of):
    rows, expected = event_rows("rho-a1")
    tau, charged, neutral = (row_of(rows, code) for code in (15, -211, 111))
    half = rows[neutral][3] / 2
    rows += [[22, 1, neutral, half], [11, 1, neutral, half / 2], [-11, 1, neutral, half / 2]]  # Dalitz
    rows += [[-211, 1, charged, rows[charged][3]], [-211, 3, tau, rows[charged][3]]]  # a copy, and Photos's history
    rows += [
        [-24, 2, tau, rows[neutral][3] + rows[charged][3]],
        [-213, 2, len(rows), rows[neutral][3] + rows[charged][3]],
    ]
    rows[neutral][1:3] = rows[charged][1:3] = 2, len(rows) - 1
    photon = np.array([5.0, 3.0, 4.0, 0.0])
    rows += [[25, 2, 0, HIGGS[0]], [15, 2, len(rows), rows[tau][3] + photon], [22, 1, len(rows) + 1, photon]]
    rows[tau][2], rows[row_of(rows, -15)][2] = len(rows) - 2, len(rows) - 3
    found, status = weights_of([rows])
    assert status == ["ok"]
    np.testing.assert_allclose(found[0], expected, atol=1e-4)


def test_a_photon_collinear_with_the_electron_is_undone(weights_of):
    rows, expected = event_rows("e-pi")
    electron = rows[row_of(rows, 11)]
    rows.append([22, 1, electron[2], 0.6 * electron[3]])
    electron[3] = 0.4 * electron[3]
    found, status = weights_of([rows])
    assert status == ["ok"]
    np.testing.assert_allclose(found[0], expected, atol=2e-3)


@given(st.lists(st.floats(-0.3, 0.3), min_size=3, max_size=3), st.integers(0, 1000))
def test_absorbing_a_photon_keeps_the_taus_momentum(direction, seed):
    tau = decay_higgs("a1-pi", HIGGS, -1, np.random.default_rng(seed)).taus[0]
    momenta, masses = np.append(tau.products[0], tau.neutrino, axis=0), np.array([*tau.mode.masses, 0.0])
    photon = on_shell(0.05 * momenta[0] + np.array(direction), 0)

    def total():
        return sum(map(on_shell, momenta, masses, strict=True))

    before = total() + photon
    assert absorb_photons(momenta[None], masses, masses > 0, photon[None])[0] >= -1e-9
    np.testing.assert_allclose(total(), before, rtol=1e-7, atol=1e-7)


def test_what_cannot_be_weighted_gets_a_reason_and_keeps_its_place(weights_of):
    def changed(pdg, column, value):
        rows = event_rows("rho-pi")[0]
        rows[row_of(rows, pdg)][column] = value
        return rows

    good, expected = event_rows("rho-pi")
    twice = good + [[pdg, status, mother + len(good) * (mother >= 0), p] for pdg, status, mother, p in good]
    hard = event_rows("pi-pi")[0]
    neutrino = hard[row_of(hard, 16)]
    hard.append([22, 1, neutrino[2], neutrino[3] / 2])
    neutrino[3] = neutrino[3] / 2
    cases = [
        (changed(25, 0, 23), record_decays.NO_PAIR),
        ([good[0], [15, 1, 0, HIGGS[0] / 2], [-15, 1, 0, HIGGS[0] / 2]], record_decays.UNDECAYED),
        (changed(-211, 0, -321), record_decays.OTHER_MODE),
        (changed(111, 0, 223), record_decays.OTHER_MODE),
        (twice, record_decays.SEVERAL_PAIRS),
        (hard, record_decays.HARD_PHOTON),
        (changed(111, 3, np.array([5.0, 3.0, 0.0, 4.0])), IMPOSSIBLE),
        (event_rows("a1_1p-pi")[0], NO_CURRENT),
        (good, "ok"),
    ]
    found, status = weights_of([rows for rows, _ in cases], current="rchl")
    assert status == [reason for _, reason in cases]
    assert np.isnan(found[:-1]).all()
    np.testing.assert_allclose(found[-1], expected, atol=1e-4)


@pytest.fixture(scope="module")
def pythia_events():
    """All tau decays at φ = 45°, with radiation and decayed π0s: pdg, status, mother and E, px, py, pz, x, y, z."""
    settings = [line for line in gluon_fusion_settings(GluonFusion()) if "FSR" not in line]
    settings += ["PartonLevel:ISR = off", "HiggsH1:parity = 4", f"HiggsH1:phiParity = {3 * math.pi / 4}"]
    pythia, events = start_pythia(settings, 1, "test"), []
    while len(events) < 3000:
        if pythia.next():
            particles = [pythia.event[index] for index in range(1, pythia.event.size())]
            rows = [
                (
                    p.id(),
                    p.statusHepMC(),
                    p.mother1() - 1,
                    p.e(),
                    p.px(),
                    p.py(),
                    p.pz(),
                    p.xProd(),
                    p.yProd(),
                    p.zProd(),
                )
                for p in particles
            ]
            events.append(np.array(rows))
    return events


@pytest.mark.whole_run
def test_pythias_taus_show_their_mixing_angle_in_every_mode(pythia_events, weights_of):
    events = [[[*row[:3].astype(int), row[3:7]] for row in rows] for rows in pythia_events]
    found, status = weights_of(events)
    assert set(status) <= {"ok", record_decays.OTHER_MODE}
    covered = sum(mode.branching_ratio for mode in MODES.values()) ** 2
    assert status.count("ok") / len(status) == pytest.approx(covered, abs=0.025)

    offsets, rows = offsets_from(np.array(list(map(len, pythia_events)))), np.concatenate(pythia_events).T
    pdg, codes, mother = rows[:3].astype(int)
    decays = record_decays.find_decays(Record(offsets, pdg, codes, batch_rows(mother, offsets), rows[3:7], rows[6:]))
    for mode in MODES.values():
        own = found[(decays.modes == mode.number).any(axis=1) & (np.array(status) == "ok")]
        # With isotropic unit polarimeters, ⟨c_sin⟩ = ⟨c_sin²⟩ sin 2φ = 2/9.
        np.testing.assert_allclose(own[:, 1:].mean(axis=0), [0, 2 / 9], atol=3.5 * 0.47 / math.sqrt(len(own)))
    is_known = ~np.isnan(decays.modes)
    momenta = (np.nansum(decays.products, axis=2) + decays.neutrinos)[is_known]
    lifetimes = np.linalg.norm(decays.flights[is_known], axis=1) / np.linalg.norm(momenta, axis=1) * TAU_MASS
    assert lifetimes.mean() == pytest.approx(0.087, rel=0.05)


def test_hepmc_in_mev_gives_the_same_as_lhe(weights_of, tmp_path, read):
    events = [event_rows(channel)[0] for channel in ("a1-rho", "mu-a1_1p")]
    write_hepmc(tmp_path / "in.hepmc", events, in_mev=True)
    found = read(api.spin_weights(tmp_path / "in.hepmc", tmp_path / "hepmc.parquet"))
    np.testing.assert_allclose(table.stacked(found, table.COEFFICIENTS), weights_of(events)[0], atol=1e-5)


@pytest.mark.parametrize("channel", ["a1-rho", "a1-a1"])
def test_tauolas_own_files(samples, channel, tmp_path, read):
    found = read(api.spin_weights(samples / f"tauola-{channel}.outTUPLE_labFrame", tmp_path / "out.parquet"))
    reference = np.genfromtxt(
        Path(__file__).parents[2] / f"tau/data/tauola-{channel}-weights.csv", delimiter=",", names=True
    )
    distance = np.max([np.abs(found[name] - reference[name]) for name in table.COEFFICIENTS], axis=0)
    assert np.mean(distance < 0.01) >= 0.99


@pytest.mark.whole_run
def test_every_other_sample_file_gives_a_row_for_each_event(samples, tmp_path):
    for path in sorted(set(samples.glob("*.*")) - set(samples.glob("tauola*"))):
        written = api.spin_weights(path, tmp_path / "out.csv")
        assert written.rows == api.inspect(path)[0].events
        if path.name == "delphes-cepc-zh.root":  # it has 12 decays to taus, 9 of them in our modes
            assert written.failures == {record_decays.NO_PAIR: 188, record_decays.OTHER_MODE: 3}
        else:
            assert written.failures == {record_decays.NO_PAIR: written.rows}


def test_a_table_in_mev_with_its_own_names_and_bad_rows(higgs, tmp_path, read):
    decays = decay_higgs("rho-a1", higgs[:50], 1, np.random.default_rng(1))
    truth = table.truth_columns(decays.taus, decays.vertices)
    columns = {name: 1000 * values for name, values in truth.items() if name[-3:] in ("_px", "_py", "_pz")}
    columns["q"] = np.where(np.arange(50) == 2, 0, 1)
    columns["true_tau1_nu_px"][4] = np.nan
    write_columns(tmp_path / "in.parquet", columns)
    layout = {"tables.momentum_unit": "MeV", "tables.columns.true_tau1_charge": "q"}
    found = read(api.spin_weights(tmp_path / "in.parquet", tmp_path / "out.parquet", overrides=layout))
    assert np.flatnonzero(found["status"] != "ok").tolist() == [2, 4]
    np.testing.assert_allclose(table.stacked(found, table.COEFFICIENTS)[5:], decays.coefficients[5:], atol=1e-4)

    del columns["true_tau2_pi3_py"]
    write_columns(tmp_path / "in.parquet", columns)
    with pytest.raises(InputError, match="lacks the column 'true_tau2_pi3_py'"):
        api.spin_weights(tmp_path / "in.parquet", tmp_path / "out.parquet", overrides=layout)
    with pytest.raises(InputError, match="choose from std, alt, bbr, rchl"):
        api.spin_weights(tmp_path / "in.parquet", tmp_path / "out.parquet", current="cleo")


def weighed(path, **options):
    (columns,) = spin_weights(open_file(path, TableLayout()), "std", **options)
    return table.stacked(columns, table.COEFFICIENTS), columns["status"].tolist()


@pytest.mark.parametrize(
    ("name", "row", "expected"),
    [("sherpa-nunuh-tautau", 10, (1.513, -0.322, 0.357)), ("tauola-massive-neutrino", 40, (0.816, -0.056, -0.673))],
)
def test_other_generators_records(samples, name, row, expected):
    # Sherpa's row was worked out with p(π±) − p(π0) as the ρ's current. Ours is its transverse part, as TAUOLA's is.
    tolerance = 0.01 if name.startswith("sherpa") else 0.002
    np.testing.assert_allclose(weighed(samples / f"faults/{name}.hepmc.gz")[0][row], expected, atol=tolerance)


def test_the_taus_of_an_old_edm4hep_file(samples):
    status = weighed(samples / "faults/edm4hep-spring2021.root")[1]
    assert (len(status), status.count(record_decays.NO_PAIR)) == (100, 93)


def test_taus_that_pass_through_one_vertex_with_the_whole_event(tmp_path):
    rows, expected = event_rows("rho-pi")
    taus, electron = [row_of(rows, 15), row_of(rows, -15)], len(rows)
    rows += [[11, 11, -1, on_shell((0, 0, 100))], *([rows[tau][0], 11, 0, rows[tau][3]] for tau in taus)]
    for tau in taus:
        rows[tau][2] = (electron, electron + 1, electron + 2)
    np.testing.assert_allclose(
        weighed(write_hepmc(tmp_path / "in.hepmc", [rows], version="hepmc2"))[0][0], expected, atol=1e-4
    )


def test_a_massive_neutrino_that_is_slow_in_the_laboratory(tmp_path):
    rows, expected = event_rows("rho-pi", parent=on_shell((0, 0, 10), 20)[None])
    neutrino, tau = rows[row_of(rows, 16)], rows[row_of(rows, 15)][3]
    at_rest = boosted(neutrino[3], tau * (1, -1, -1, -1))
    neutrino[3] = boosted(on_shell(at_rest[1:], 0.01), tau)
    against_it = on_shell(-60 * at_rest[1:] / at_rest[0], 1)  # the tau's velocity in the new laboratory
    moved = [Row(*row[:3], boosted(boosted(row[3], tau * (1, -1, -1, -1)), against_it)) for row in rows]
    np.testing.assert_allclose(weighed(write_hepmc(tmp_path / "in.hepmc", [moved]))[0][0], expected, atol=0.002)


def test_only_a_record_can_vouch_for_a_higgs_boson_of_another_mass(tmp_path):
    light, expected = event_rows("rho-a1", parent=on_shell((30, 0, 80), 91.2)[None])
    events = [light, event_rows("rho-a1")[0]]
    path = write_tuple(tmp_path / "pairs.txt", events)
    found, status = weighed(path)
    assert status == [NOT_HIGGS, "ok"]
    assert np.isnan(found[0]).all()
    found, status = weighed(path, higgs_mass=95)
    assert status == ["ok", NOT_HIGGS]
    np.testing.assert_allclose(found[0], expected, atol=1e-4)
    assert weighed(write_hepmc(tmp_path / "in.hepmc", events))[1] == ["ok", "ok"]


def test_a_table_of_z_decays_gets_no_higgs_weights(samples):
    assert set(weighed(samples / "faults/z-to-tautau.parquet")[1]) == {NOT_HIGGS}


def test_joined_tuple_files(tmp_path):
    events, expected = zip(*(event_rows("rho-a1", seed=seed) for seed in range(3)), strict=True)
    text = write_tuple(tmp_path / "one.txt", events).read_text()
    (tmp_path / "two.txt").write_text(2 * text)
    np.testing.assert_allclose(weighed(tmp_path / "two.txt")[0], 2 * expected, atol=1e-4)
    (tmp_path / "two.txt").write_text(text + text[: text.index("Analysed")])
    with pytest.raises(InputError, match="truncated or damaged at event 6"):
        weighed(tmp_path / "two.txt")
