"""Our simulation beside DelphesPythia8, on one core, for the same processes and without sampling.

    DELPHES=DIR python -m benchmarks.dijet_simulation [EVENTS]

Delphes reads our hard events from a file, so they cost it nothing. Our time includes making them.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.delphes import cepc_card, delphes_seconds_per_event
from benchmarks.timing import keep_to_one_core, processor_seconds
from yukawalab.analyses.couplings.baseline.variables import PaperVariables
from yukawalab.analyses.couplings.features import variables_shard
from yukawalab.analyses.couplings.sampling import reaction_of, shared_settings
from yukawalab.analyses.couplings.simulate import simulate_shard
from yukawalab.config.load import load_study
from yukawalab.detector.response import detect
from yukawalab.generation.hard import lhe
from yukawalab.generation.hard.model import HIGGS
from yukawalab.generation.hard.sampler import CrossSection
from yukawalab.generation.hard_collisions import HardCollisions, adapt_mixture, processes_of
from yukawalab.generation.hard_shower import hand_over_settings
from yukawalab.generation.mixture import Mixture
from yukawalab.generation.shower import AS_GIVEN

COLUMNS = ("Delphes", "ours", "Delphes detector", "its particle flow", "our detector")


def plain_collisions(study, name, folder):
    reaction = reaction_of(study, study.processes[name])
    adapt_mixture(folder / f"{name}.plain", reaction, None, 1)
    return HardCollisions(name, reaction, folder / f"{name}.plain", shared_settings(study))


def settings_for_delphes(collisions, events, folder):
    """Writes more than so many unweighted events in a random order, and returns Pythia's settings to shower them."""
    mixture, rng = Mixture.load(collisions.mixture, processes_of(collisions.reaction)), np.random.default_rng(1)
    batches = mixture.draw((1.3 * events + 100) / mixture.rate_fb, rng)
    text = b"".join(lhe.event_text(batch.with_unit_weights(rng), mixture.rate_fb) for batch in batches)
    blocks = text.split(b"<event>")[1:]
    rng.shuffle(blocks)
    header = lhe.header(collisions.reaction.beams.energy, CrossSection(mixture.rate_fb, 0.0), {}, unit_weights=True)
    path = folder / "plain.lhe"
    path.write_bytes(b"<event>".join([header, *blocks]) + lhe.FOOTER)
    return [*AS_GIVEN, f"Beams:LHEF = {path}", *hand_over_settings(HIGGS in batches[0].pdg), *collisions.settings]


def our_seconds(study, collisions, events, folder):
    """For one shard: with the start of Pythia, the paper's variables and both Parquet files."""
    shard, variables = folder / "shard.parquet", folder / "variables.parquet"
    simulating = processor_seconds(simulate_shard, shard, collisions, study.detector, events, 1)
    return simulating + processor_seconds(variables_shard, variables, shard, [PaperVariables()])


def main(events):
    keep_to_one_core()
    study = load_study("dijet-paper")
    print(f"{'µs for each event':<18}", *(f"{column:>18}" for column in COLUMNS))
    rows, cross_sections = [], []
    with TemporaryDirectory() as name:
        folder = Path(name)
        our_seconds(study, plain_collisions(study, "qq", folder), 50, folder)  # loads the compiled loops
        for process in study.processes:
            collisions = plain_collisions(study, process, folder)
            ours = our_seconds(study, collisions, events, folder) / events
            generated, totals = collisions.generate(events, 2)
            rng = np.random.default_rng(1)
            detector = processor_seconds(detect, generated["particles"], study.detector, rng) / len(generated)
            settings = settings_for_delphes(collisions, events, folder)
            cards = (cepc_card(), cepc_card("EFlowMerger"), cepc_card(""))
            full, flow, bare = (delphes_seconds_per_event(settings, events, card) for card in cards)
            rows.append(1e6 * np.array([full, ours, full - bare, flow - bare, detector]))
            cross_sections.append(totals.cross_section_fb)
            print(f"{process:<18}", *(f"{value:18.1f}" for value in rows[-1]), flush=True)
    for label, weights in (("equal numbers", None), ("by cross section", cross_sections)):
        full, ours, delphes, flow, detector = np.average(rows, axis=0, weights=weights)
        print(
            f"{label}: chain {full / ours:.2f} times faster; detector {delphes / detector:.1f} times faster, "
            f"or {flow / detector:.1f} against Delphes without its jets, tags and output"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
