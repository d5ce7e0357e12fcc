import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from yukawalab.generation.importance import keep_probability

from yukawalab.analyses.couplings import stages as pipeline
from yukawalab.analyses.couplings.baseline.variables import PAPER_CUTS, PaperVariables
from yukawalab.analyses.couplings.features import variables_shard
from yukawalab.analyses.couplings.productions import collisions_of
from yukawalab.analyses.couplings.simulate import simulate_shard
from yukawalab.config.load import load_study
from yukawalab.events.shards import read_columns, read_normalisation
from yukawalab.generation.generator import Generator
from yukawalab.inference.counting import total

DELPHES = json.loads((Path(__file__).parent / "data/delphes-cepc.json").read_text())["processes"]
STUDY = load_study("dijet-paper")


def cut_flow(folder, process, events, sampled):
    """Yields at 250 fb⁻¹ before the cuts and after each."""
    collisions = replace(collisions_of(STUDY, process, STUDY.processes[process]), importance_sampling=sampled)
    simulate_shard(folder / "particles", collisions, STUDY.detector, events, seed=1)
    variables_shard(folder / "variables", folder / "particles", [PaperVariables()])
    columns, totals = read_columns([folder / "variables"]), read_normalisation(folder / "variables")
    weights = 250 * totals.cross_section_fb * columns["weight"] / totals.sum_weights
    passing = np.logical_and.accumulate([weights != 0, *(cut(columns) for cut in PAPER_CUTS)])
    return [total(weights[rows]) for rows in passing]


@pytest.mark.parametrize(
    ("process", "events", "sampled"), [("zh", 3000, False), ("ww", 4000, True), ("zz", 3000, True)]
)
def test_the_cut_flow_agrees_with_delphes(tmp_path, process, events, sampled):
    before, *ours = cut_flow(tmp_path, process, events, sampled)
    assert abs(before.value - 250 * DELPHES[process]["cross_section_fb"]) < 0.03 * before.value + 3 * before.error
    for (value, error), theirs in zip(ours, DELPHES[process]["cut_flow"], strict=True):
        allowed = max(0.05 * theirs["events"], 3 * np.hypot(error, theirs["events_error"]))
        assert abs(value - theirs["events"]) < allowed, theirs["cut"]


def test_the_error_of_a_sampled_cross_section_is_its_scatter():
    study, estimates = load_study("dijet"), []
    for seed in range(1, 17):
        generator = Generator(collisions_of(study, "enuw", study.processes["enuw"]), seed)
        generator.generate(30)
        estimates.append((generator.normalisation().cross_section_fb, generator.normalisation().cross_section_error_fb))
    values, errors = np.array(estimates).T
    assert 0.55 < values.std(ddof=1) / errors.mean() < 1.6  # sixteen seeds give the scatter to 18%


component = st.floats(-100, 100).filter(lambda value: abs(value) > 1e-3)


@given(st.lists(st.tuples(st.sampled_from([1, 3, 5, 11, 15, 21, 22]), component, component, component), max_size=6))
def test_no_event_is_never_showered(particles):
    outgoing = [(species, float(np.linalg.norm([1.0, *p])), *p) for species, *p in particles]
    assert 0 < keep_probability(250, outgoing) <= 1


@pytest.mark.parametrize("energy", [240, 365])
def test_other_energies_start(energy):
    study = load_study("dijet", {"energy_gev": energy, "detector": "idea"})
    pipeline.check(study)
    assert ("tt" in study.active_processes) == (energy == 365)
