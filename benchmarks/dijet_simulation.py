"""Our simulation beside DelphesPythia8, on one core, for the same Pythia settings and without sampling.

DELPHES=DIR python -m benchmarks.dijet_simulation [EVENTS]
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.delphes import CRASHING, cepc_card, delphes_seconds_per_event
from benchmarks.timing import keep_to_one_core, seconds
from yukawalab.analyses.couplings.baseline.variables import PaperVariables
from yukawalab.analyses.couplings.features import variables_shard
from yukawalab.analyses.couplings.productions import collisions_of
from yukawalab.analyses.couplings.simulate import simulate_shard
from yukawalab.config.load import load_study
from yukawalab.detector.response import detect
from yukawalab.generation.generator import Generator

COLUMNS = ("Delphes", "ours", "Delphes detector", "its particle flow", "our detector")


def plain_collisions(study, name):
    process = study.processes[name]
    collisions = replace(collisions_of(study, name, process), importance_sampling=False, z_decays="all")
    invisible = ("23:onMode = off", "23:onIfAny = 12 14 16") * (process.z_decays == "invisible")
    return replace(collisions, settings=collisions.settings + invisible)


def measure(study, collisions, events, folder):
    """Seconds for each event. Ours includes starting Pythia and writing both Parquet files."""
    shard, variables = folder / "shard.parquet", folder / "variables.parquet"
    ours = seconds(simulate_shard, shard, collisions, study.detector, events, 1)
    ours += seconds(variables_shard, variables, shard, [PaperVariables()])
    particles = Generator(collisions, 2).generate(events)["particles"]
    return ours / events, seconds(detect, particles, study.detector, np.random.default_rng(1)) / events


def main(events):
    keep_to_one_core()
    study = load_study("dijet-paper")
    print(f"{'µs for each event':<18}", *(f"{column:>18}" for column in COLUMNS))
    rows, cross_sections = [], []
    with TemporaryDirectory() as folder:
        measure(study, plain_collisions(study, "qq"), 50, Path(folder))  # loads the compiled loops
        for name in (name for name in study.processes if name not in CRASHING):
            collisions = plain_collisions(study, name)
            ours, detector = measure(study, collisions, events, Path(folder))
            cards = (cepc_card(), cepc_card("EFlowMerger"), cepc_card(""))
            full, flow, bare = (delphes_seconds_per_event(collisions.all_settings(), events, c) for c in cards)
            rows.append(1e6 * np.array([full, ours, full - bare, flow - bare, detector]))
            generator = Generator(collisions, 3)
            generator.generate(300)
            cross_sections.append(generator.normalisation().cross_section_fb)
            print(f"{name:<18}", *(f"{value:18.1f}" for value in rows[-1]), flush=True)
    for label, weights in (("equal numbers", None), ("by cross section", cross_sections)):
        full, ours, delphes, flow, detector = np.average(rows, axis=0, weights=weights)
        print(
            f"{label}: chain {full / ours:.2f} times faster; detector {delphes / detector:.1f} times faster, "
            f"or {flow / detector:.1f} against Delphes without its jets, tags and output"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
