from itertools import combinations
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import csv

import yukawalab
from yukawalab.analyses.couplings.baseline.images import Images, PaperImages
from yukawalab.analyses.couplings.catalogue import channel_of
from yukawalab.analyses.couplings.channels.variable_set import rescaled
from yukawalab.analyses.couplings.features import event_variables
from yukawalab.config.load import load_study
from yukawalab.detector.response import detect
from yukawalab.events.schema import MEASURED, MOMENTUM, TRACK, jagged, make_events, named, offsets_from
from yukawalab.events.variables import names_of
from yukawalab.generation.generator import Collisions, Generator
from yukawalab.tagging.inputs import jet_inputs

STUDY = load_study("dijet")
CHANNEL = channel_of(STUDY)


def random_events(counts, seed=1):
    rng = np.random.default_rng(seed)
    momenta = rng.normal(0, 8, (sum(counts), 3))
    columns = dict.fromkeys(MEASURED, np.zeros(sum(counts), np.int8)) | {
        "charge": rng.integers(-1, 2, sum(counts), np.int8)
    }
    columns |= named(MOMENTUM, np.column_stack([np.linalg.norm(momenta, axis=1), momenta]))
    return make_events(np.ones(len(counts)), jagged(offsets_from(np.array(counts)), columns))


def changed(events, **fields):
    particles = events["particles"]
    for name, values in fields.items():
        particles = ak.with_field(particles, values, name)
    return ak.with_field(events, particles, "particles")


@pytest.fixture(scope="module")
def events():
    generated = Generator(Collisions("zh", 250, False, ("HiggsSM:ffbar2HZ = on",), "invisible"), 1).generate(100)
    return ak.with_field(
        generated, detect(generated["particles"], STUDY.detector, np.random.default_rng(1)), "particles"
    )


def test_the_eight_variables_of_each_delphes_event(samples, tmp_path):
    ours = pq.read_table(
        yukawalab.features(samples / "delphes-cepc-zh.root", "dijet-paper", tmp_path / "out.parquet").path
    )
    reference = csv.read_csv(Path(__file__).parent / "data/delphes-cepc-zh-features.csv")
    for name in reference.column_names:
        values = np.abs(ours[name.removeprefix("abs_")].to_numpy())
        assert values == pytest.approx(reference[name].to_numpy(), rel=1e-4, abs=1e-7), name


@given(st.integers(3, 9), st.integers(0, 1000))
def test_merging_scales_are_durhams_y_and_not_d(count, seed):
    event = random_events([count], seed)
    jets = [np.array([particle[name] for name in MOMENTUM]) for particle in event["particles"][0].tolist()]
    visible, scales = sum(jets)[0], {}

    def distance(pair):
        a, b = (jets[i] for i in pair)
        cosine = a[1:] @ b[1:] / np.linalg.norm(a[1:]) / np.linalg.norm(b[1:])
        return 2 * min(a[0], b[0]) ** 2 * (1 - cosine) / visible**2

    while len(jets) > 1:
        first, second = min(combinations(range(len(jets)), 2), key=distance)
        scales[len(jets) - 1] = distance((first, second))
        jets[first] = jets[first] + jets.pop(second)
    variables = event_variables(event, 250, CHANNEL.basic_sets)
    assert [variables["y12"][0], variables["y23"][0]] == pytest.approx([scales[1], scales[2]], rel=1e-5)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=5))
def test_events_with_fewer_particles_than_jets_survive(counts):
    variables = event_variables(random_events(counts), 250, CHANNEL.variable_sets)
    assert all(len(values) == len(counts) and np.isfinite(values).all() for values in variables.values())
    assert ((variables["m_jj"] > 0) == (np.array(counts) > 1)).all()


def test_no_truth_reaches_any_models_inputs(events):
    order = np.random.default_rng(1).permutation(len(events))
    scrambled = make_events(
        np.arange(len(events)), events["particles"], events["partons"][order], events["higgs_decay"][order]
    )
    before, after = (event_variables(each, 250, CHANNEL.variable_sets) for each in (events, scrambled))
    assert (before["true_flavour_1"] != after["true_flavour_1"]).any()
    assert [name for name in names_of(CHANNEL.measured) if (before[name] != after[name]).any()] == []
    three_colours = [
        Images(PaperImages(STUDY.detector.b_tag).draw(each, 250, np.random.default_rng(1)), 3)[np.arange(len(events))]
        for each in (events, scrambled)
    ]
    assert three_colours[0].any()
    assert (three_colours[0] == three_colours[1]).all()
    assert set(events["particles"].fields) == set(MEASURED)  # all that the tagger is handed


def test_the_preselection_sees_no_impact_parameter_or_identification(events):
    particles = events["particles"]
    blind = {name: ak.ones_like(particles[name]) for name in TRACK} | {
        "kind": particles["kind"] * (particles["charge"] == 0)
    }
    before, after = (event_variables(each, 250, CHANNEL.variable_sets) for each in (events, changed(events, **blind)))
    assert [name for name in names_of(CHANNEL.measured) if (before[name] != after[name]).any()] == []
    assert (jet_inputs(particles, 3.5) != jet_inputs(changed(events, **blind)["particles"], 3.5)).any()


def test_rescaled_variables_are_those_of_rescaled_particles(events):
    larger = changed(events, **{name: 1.01 * events["particles"][name] for name in MOMENTUM})
    expected = event_variables(larger, 250, CHANNEL.variable_sets)
    ours = rescaled(event_variables(events, 250, CHANNEL.variable_sets), CHANNEL.variable_sets, 1.01, 250)
    # A few events cross a threshold in energy, and so change their tau or their soft particles.
    unscaled = event_variables(events, 250, CHANNEL.variable_sets)
    for name in names_of(CHANNEL.measured):
        is_right = np.isclose(ours[name], expected[name], rtol=1e-3, atol=1e-3)
        is_nearer = np.abs(ours[name] - expected[name]) < np.abs(unscaled[name] - expected[name])
        assert np.mean(is_right | is_nearer) > 0.7, name
    for name in ("m_jj", "m_miss", "m_recoil", "y23", "constrained_mass", "m_recoil_without_sparsest", "pull_z_recoil"):
        assert ours[name] == pytest.approx(expected[name], rel=2e-3, abs=0.05), name


def test_the_tau_beside_a_w_is_found():
    settings = ("WeakDoubleBoson:ffbar2WW = on", "24:onMode = off", "24:onNegIfAny = 15", "24:onPosIfAny = 2 4")
    generated = Generator(Collisions("ww", 250, False, settings), 1).generate(100)
    measured = detect(generated["particles"], STUDY.detector, np.random.default_rng(1))
    variables = event_variables(ak.with_field(generated, measured, "particles"), 250, CHANNEL.variable_sets)
    assert np.median(variables["m_without_w_tau"]) == pytest.approx(80.4, abs=4)
    assert np.median(variables["m_jj"]) > 110


def test_each_colour_is_scaled_to_one_size(events):
    images = Images(PaperImages(STUDY.detector.b_tag).draw(events, 250, np.random.default_rng(1)), 3)
    scaled = images[np.arange(len(events))] * images.colour_scales()
    for colour in np.moveaxis(scaled, -1, 0):
        assert np.mean(colour[colour != 0] ** 2) == pytest.approx(1)
