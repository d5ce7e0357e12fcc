"""The bundled studies' processes, and what is simulated of them."""

import json
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest

import yukawalab
from yukawalab import InputError
from yukawalab.analyses.couplings.baseline.variables import PAPER_CUTS, PaperVariables
from yukawalab.analyses.couplings.features import variables_shard
from yukawalab.analyses.couplings.sampling import pythia_collisions, reaction_of
from yukawalab.analyses.couplings.simulate import simulate_shard
from yukawalab.analyses.couplings.stages import CouplingsStages
from yukawalab.config.load import load_study
from yukawalab.events.shards import read_columns, read_normalisation
from yukawalab.generation.generator import Collisions, Generator
from yukawalab.generation.hard.mechanisms import ALL, mechanisms_of
from yukawalab.generation.hard.model import CODES, HIGGS, charge_in_thirds
from yukawalab.generation.hard_collisions import processes_of
from yukawalab.inference.counting import total

DELPHES = json.loads((Path(__file__).parent / "data/delphes-cepc.json").read_text())["processes"]
STUDY = load_study("dijet-paper")


def test_the_processes_of_dijet_hold_every_final_state_once():
    study = load_study("dijet")
    held = [
        (process.final, mechanism)
        for entry in study.active_processes.values()
        for process in processes_of(reaction_of(study, entry))
        for mechanism in mechanisms_of(process.final)
        if entry.mechanism in (ALL, mechanism)
    ]
    fermions = sorted(set(CODES.values()) - {HIGGS})
    pairs, fours = (list(combinations_with_replacement(fermions, count)) for count in (2, 4))
    candidates = [*pairs, *((*pair, HIGGS) for pair in pairs), *fours]
    neutral = [
        final
        for final in candidates
        if not sum(map(charge_in_thirds, final)) and sum(code < 0 for code in final) == len(final) // 2
    ]
    assert sorted(held) == sorted((final, mechanism) for final in neutral for mechanism in mechanisms_of(final))


@pytest.mark.parametrize("energy", [240, 365])
def test_other_energies_start(energy):
    study = load_study("dijet", {"energy_gev": energy, "detector": "idea"})
    CouplingsStages(study).check()
    assert ("tt" in study.active_processes) == (energy == 365)


def test_pythia_is_not_asked_to_polarise():
    study = load_study("dijet", {"energy_gev": 365, "polarisation": [-0.8, 0.3]})
    with pytest.raises(InputError, match=r"cannot polarise processes\.tt"):
        CouplingsStages(study).check()


def test_a_process_of_pythias_replaces_ours_and_gets_the_beams_that_it_needs():
    study = load_study("dijet-paper", {"processes.enuw.pythia": ["WeakBosonAndParton:fgm2Wf = on"]})
    events, totals = pythia_collisions(study, study.processes["enuw"], "enuw").generate(50, 1)
    assert len(events) > 40
    assert 600 < totals.cross_section_fb < 1500


def test_pythias_processes_have_the_beam_spread():
    collisions = Collisions("qq", 250, False, ("WeakSingleBoson:ffbar2gmZ = on",), beam_spread=0.02)
    energies = [sum(event["E"]) for event in Generator(collisions, 1).generate(100)["particles"]]
    assert np.std(energies) == pytest.approx(250 * 0.02 / np.sqrt(2), rel=0.25)


SMALL = {"methods": ["cuts"], "sizes.events": 3000, "sizes.shard_events": 1000, "sizes.pilot_events": 2000}
SMALL |= {"processes.zh.share": 0.1, "processes.ww_fusion.share": 0.1, "processes.eez.enabled": False}


def small_run(folder, **settings):
    return yukawalab.run("dijet-paper", folder, scale="quick", overrides=SMALL | settings, until="fit", workers=1)


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("sampled"))


def by_process(run, column):
    return {row["process"]: row[column] for row in run.tables["samples"]}


@pytest.mark.whole_run
def test_sampled_and_plain_yields_agree_at_every_cut(sampled, tmp_path):
    plain = small_run(tmp_path, importance_sampling=False, seed=2)
    luminosities = by_process(plain, "effective_luminosity_inv_fb")
    compared = 0
    for ours, theirs in zip(sampled.tables["cut_flow"], plain.tables["cut_flow"], strict=True):
        if ours["events"] and theirs["events"]:
            # The plain error is the one expected for the larger yield, since a low count understates its own.
            plain_variance = max(ours["events"], theirs["events"]) * 250 / luminosities[ours["process"]]
            error = np.sqrt(ours["events_error"] ** 2 + plain_variance)
            assert abs(ours["events"] - theirs["events"]) < 3.5 * error, ours
            compared += 1
    assert compared > 40

    def variance_for_each_event(run):
        (row,) = (row for row in run.tables["cut_flow"] if (row["process"], row["cut"]) == ("ww", "n_charged > 10"))
        return row["events_error"] ** 2 * by_process(run, "simulated")["ww"]

    assert variance_for_each_event(sampled) < variance_for_each_event(plain)


@pytest.mark.whole_run
def test_a_new_polarisation_reweights_the_same_events(sampled):
    def ages():
        return {path: path.stat().st_mtime_ns for path in sampled.directory.glob("events/particles/*/*")}

    before = ages()
    polarised = small_run(sampled.directory, polarisation=[-0.8, 0.3])
    assert ages() == before
    # W bosons couple only to a left-handed electron and a right-handed positron.
    ratio = (
        by_process(polarised, "cross_section_fb")["ww_fusion"] / by_process(sampled, "cross_section_fb")["ww_fusion"]
    )
    assert ratio == pytest.approx(1.8 * 1.3)
    for ours, unpolarised in zip(polarised.tables["cut_flow"], sampled.tables["cut_flow"], strict=True):
        if ours["process"] == "ww_fusion":
            assert ours["events"] == pytest.approx(ratio * unpolarised["events"], rel=1e-4)


@pytest.mark.whole_run
@pytest.mark.parametrize(("process", "events"), [("zh", 3000), ("ww", 4000), ("zz", 3000)])
def test_the_cut_flow_agrees_with_delphes(sampled, tmp_path, process, events):
    """On the processes of Pythia's that Delphes had, so that only the detector and the sampling differ."""
    bias = None if process == "zh" else sampled.directory / "events/sampling/pilot.safetensors"
    collisions = Collisions(process, 250, False, tuple(DELPHES[process]["settings"]), bias=bias)
    simulate_shard(tmp_path / "particles", collisions, STUDY.detector, events, seed=1)
    variables_shard(tmp_path / "variables", tmp_path / "particles", [PaperVariables()])
    columns, totals = read_columns([tmp_path / "variables"]), read_normalisation(tmp_path / "variables")
    weights = 250 * totals.cross_section_fb * columns["weight"] / totals.sum_weights
    passing = np.logical_and.accumulate([weights != 0, *(cut(columns) for cut in PAPER_CUTS)])
    before, *ours = (total(weights[rows]) for rows in passing)
    assert abs(before.value - 250 * DELPHES[process]["cross_section_fb"]) < 0.03 * before.value + 3 * before.error
    for (value, error), theirs in zip(ours, DELPHES[process]["cut_flow"], strict=True):
        allowed = max(0.05 * theirs["events"], 3 * np.hypot(error, theirs["events_error"]))
        assert abs(value - theirs["events"]) < allowed, theirs["cut"]
