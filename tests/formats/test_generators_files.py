"""Files as generators and their users really write them: each kind on a small file, and on another program's."""

import awkward as ak
import numpy as np
import pytest
from event_files import (
    Row,
    on_shell,
    pions_and_neutrinos,
    quark_pair,
    with_crossing_angle,
    write_delphes,
    write_edm4hep,
    write_hepmc,
    write_lhe,
)
from hypothesis import given
from hypothesis import strategies as st

import yukawalab
from yukawalab import InputError, dijet
from yukawalab.analyses.couplings.baseline.variables import PaperVariables
from yukawalab.analyses.couplings.features import event_variables
from yukawalab.analyses.couplings.files.samples import chain_of
from yukawalab.config.base import TableLayout
from yukawalab.config.load import load_study
from yukawalab.events.beams import Beams
from yukawalab.formats.files import open_file
from yukawalab.samples.measurement import measured_events

WRITERS = {
    "hepmc": write_hepmc,
    "delphes": write_delphes,
    "delphes-generator": lambda path, events: write_delphes(path, events, particle_flow=False),
    "edm4hep": write_edm4hep,
    "edm4hep-generator": lambda path, events: write_edm4hep(path, events, reconstructed=False),
}


def some(make, count=5):
    rng = np.random.default_rng(1)
    return [make(rng) for _ in range(count)]


def summary(path):
    return yukawalab.inspect(path)[0]


def measured(path, energy=250):
    chain = chain_of(load_study("dijet", {"energy_gev": energy}))
    return ak.concatenate(list(measured_events(open_file(path, TableLayout()), chain, seed=1)))


def variables(path, energy=250):
    return event_variables(measured(path, energy), energy, [PaperVariables()])


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("sherpa-nunuh.lhe.gz", "cross_section_fb", pytest.approx(7.68, abs=0.005)),
        ("sherpa-named-weights.hepmc.gz", "sum_weights", pytest.approx(21_640.7, abs=0.05)),
        ("joined.lhe.gz", "events", 400),
        ("loose-header.lhe", "events", 5),
        ("edm4hep-generator-only.root", "level", "generator"),
    ],
)
def test_what_other_programs_files_hold(samples, name, field, value):
    assert getattr(summary(samples / "faults" / name), field) == value


def test_a_placeholder_is_no_cross_section(tmp_path):
    events, trials = some(quark_pair, 2), ["trials='3'", 'trials="5"']
    assert (
        summary(write_lhe(tmp_path / "a", events, [0.02] * 2, process="1 1", attributes=trials)).cross_section_fb == 5
    )
    assert summary(write_lhe(tmp_path / "b", events, process="1 1")).cross_section_fb is None
    records = some(pions_and_neutrinos)
    assert summary(write_delphes(tmp_path / "c", records, picobarns=1.0)).cross_section_fb is None
    assert summary(write_delphes(tmp_path / "d", records, picobarns=0.5)).cross_section_fb == 500


@pytest.mark.parametrize("version", ["hepmc2", "hepmc3"])
def test_the_nominal_weight_is_found_by_its_name(tmp_path, version):
    path = write_hepmc(tmp_path / "a", some(pions_and_neutrinos), {"MEWeight": 7.0, "Weight": 2.0}, version=version)
    assert summary(path).sum_weights == 10


@pytest.mark.parametrize("suffix", ["lhe", "lhe.gz"])
def test_joined_lhe_files_with_loose_banners(tmp_path, suffix):
    def part(name, count, **header):
        return write_lhe(tmp_path / f"{name}.{suffix}", some(quark_pair, count), header="a && pt < 20", **header)

    first, whole = part("first", 1, process="0.050 0.001"), tmp_path / f"whole.{suffix}"
    found = summary(joined(whole, first, part("second", 3, process="0.054 0.001")))
    assert (found.events, found.cross_section_fb) == (4, pytest.approx(53))
    assert summary(joined(whole, first, part("other", 3, process="5 0.1"))).cross_section_fb is None
    with pytest.raises(InputError, match="joins files with different beams"):
        summary(joined(whole, first, part("other", 3, beams="11 -11 120 120")))


def test_joined_hepmc_files_keep_their_own_weights(tmp_path):
    first = write_hepmc(tmp_path / "a", some(pions_and_neutrinos, 101), {"Weight": 2.0}, 0.050)
    second = write_hepmc(tmp_path / "b", some(pions_and_neutrinos, 101), {"A": 9.0, "Weight": 3.0}, 0.052, "hepmc2")
    found = summary(joined(tmp_path / "whole", first, second))
    assert (found.events, found.sum_weights, found.cross_section_fb) == (202, 505, pytest.approx(51))


@pytest.mark.parametrize(("write", "make"), [(write_lhe, quark_pair), (write_hepmc, pions_and_neutrinos)])
def test_a_cut_file_is_noticed_among_joined_ones(tmp_path, write, make):
    whole, cut = write(tmp_path / "whole", some(make)), tmp_path / "cut"
    cut.write_bytes(b"".join(whole.read_bytes().splitlines(keepends=True)[:-5]))
    for parts, event in (((whole, cut), 10), ((cut, whole), 5)):
        with pytest.raises(InputError, match=f"truncated or damaged at event {event}"):
            summary(joined(tmp_path / "joined", *parts))


@pytest.mark.parametrize("kind", WRITERS)
def test_variables_are_in_the_collisions_frame(tmp_path, kind):
    events = some(pions_and_neutrinos, 20)
    head_on = variables(WRITERS[kind](tmp_path / "head-on", events))
    crossing = variables(WRITERS[kind](tmp_path / "crossing", list(map(with_crossing_angle, events))))
    assert np.median(head_on["m_recoil"]) == pytest.approx(91.2, abs=0.5)
    for name in ("m_recoil", "p_t", "e_vis"):
        np.testing.assert_allclose(crossing[name], head_on[name], atol=0.01)


@given(st.floats(0.002, 0.03), st.floats(0, 0.03), st.sampled_from([30.0, 125.0, 500.0]))
def test_any_two_beams_end_up_opposite_along_z(first_angle, second_angle, energy):
    first = on_shell((energy * np.sin(first_angle), 0, energy * np.cos(first_angle)))
    momenta = np.array([first, on_shell((0, 125 * np.sin(second_angle), -125 * np.cos(second_angle)))])
    beams = Beams.of((11, -11), momenta)
    in_frame = momenta @ beams.to_collision.T / (beams.energy_gev / 2)
    np.testing.assert_allclose(in_frame, [[1, 0, 0, 1], [1, 0, 0, -1]], atol=2e-3)


def test_herwigs_crossing_angle(samples):
    file = open_file(samples / "faults/crossing-angle.hepmc.gz", TableLayout())
    particles = next(file.batches()).record.transformed(file.beams.to_collision).stable_particles()
    np.testing.assert_allclose(ak.sum(particles["px"], axis=1), 0, atol=0.01)
    assert np.all(variables(file.path)["true_flavour_1"] > 0)


def test_the_beams_spread_is_not_boosted_away(tmp_path):
    events = some(pions_and_neutrinos)
    events[0][0] = events[0][0]._replace(momentum=on_shell((0, 0, 127)))
    beams = summary(write_hepmc(tmp_path / "a", events)).beams
    assert (beams.energy_gev, beams.to_collision) == (250, None)


@pytest.mark.parametrize("status", [3, 11, 23])  # Sherpa, Herwig and Pythia
def test_each_generators_hard_partons_give_the_flavour(tmp_path, status):
    beams, quarks = some(pions_and_neutrinos)[0][:2], some(lambda rng: quark_pair(rng, flavour=5))[0][2:]
    pions = [Row(211, 1, (2, 3), on_shell(0.9 * quark.momentum[1:], 0.14)) for quark in quarks]
    found = variables(
        write_hepmc(tmp_path / "a", [beams + [quark._replace(status=status) for quark in quarks] + pions])
    )
    assert (found["true_flavour_1"].tolist(), found["true_flavour_2"].tolist()) == ([5], [5])


def test_sherpas_jets_are_b_jets(samples):
    found = variables(samples / "faults/sherpa-nunubb.hepmc.gz")
    assert set(found["true_flavour_1"]) | set(found["true_flavour_2"]) == {5}


def test_edm4hep_of_2021_and_without_track_energies(tmp_path):
    path = write_edm4hep(tmp_path / "a", some(pions_and_neutrinos), track_energies=False, covariance=15)
    np.testing.assert_allclose(variables(path)["m_jj"], 125, rtol=1e-4)
    np.testing.assert_allclose(ak.flatten(measured(path)["particles"]["impact_error"]), 0.01, rtol=1e-4)


def test_real_edm4hep_files(samples):
    spring = measured(samples / "faults/edm4hep-spring2021.root", 240)
    assert (len(spring), ak.sum(spring["higgs_decay"] == 15)) == (100, 7)
    masses = variables(samples / "faults/edm4hep-tracks-without-energy.root", 240)["m_jj"]
    assert np.median(masses) == pytest.approx(233.5, rel=0.001)
    assert np.all(variables(samples / "faults/edm4hep-generator-only.root")["n_particles"] > 10)


@pytest.mark.parametrize("write", [write_hepmc, write_lhe, WRITERS["delphes-generator"]])
@pytest.mark.parametrize(("energy", "cause"), [(np.nan, "not finite"), (-20, "negative"), (1e6, "above 100,000 GeV")])
def test_an_impossible_particle_names_its_event(tmp_path, write, energy, cause):
    events = some(pions_and_neutrinos)
    events[2][-1].momentum[0] = energy
    with pytest.raises(InputError, match=f"bad.*event 3.*({cause}|cannot be read)"):
        summary(write(tmp_path / "bad", events))


def test_an_impossible_measured_particle_names_its_event(tmp_path):
    events = some(pions_and_neutrinos)
    events[2][-1].momentum[0] = -20
    with pytest.raises(InputError, match="bad: event 3 has a particle of negative energy"):
        summary(write_edm4hep(tmp_path / "bad", events))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"pdg": 21}, "ends in quarks"), ({"momentum": on_shell((900, 0, 0))}, "has a particle above")],
)
def test_a_record_that_no_detector_could_see_is_refused(tmp_path, change, cause):
    events = some(pions_and_neutrinos)
    events[1][-1] = events[1][-1]._replace(**change)
    with pytest.raises(InputError, match=f"bad: event 2 {cause}"):
        measured(write_hepmc(tmp_path / "bad", events))


def test_an_event_of_too_many_particles_is_refused(tmp_path):
    events = some(pions_and_neutrinos, 2)
    events[1] += [Row(22, 1, (0, 1), on_shell((0.01, 0, 0)))] * 5000
    with pytest.raises(InputError, match="big: event 2 has more than the limit of 5,000 particles"):
        measured(write_hepmc(tmp_path / "big", events))
    particles = ak.zip(dict.fromkeys(("E", "px", "py", "pz", "charge"), ak.Array([np.ones(50_000)])))
    with pytest.raises(InputError, match="event 1 has more than the limit of 5,000 particles"):
        dijet.variables(particles, 250)


def test_another_energy_asks_for_another_study(tmp_path):
    path = write_hepmc(tmp_path / "a", some(lambda rng: pions_and_neutrinos(rng, 500)))
    with pytest.raises(InputError, match="use files of that energy, or set energy_gev = 500 in a new study"):
        yukawalab.features(path, "dijet", tmp_path / "out.csv")
