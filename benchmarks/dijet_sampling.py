"""Processor time for the same MC error on the selected background: ours, and plain DelphesPythia8.

    DELPHES=DIR python -m benchmarks.dijet_sampling [EVENTS]

With n events of a process, the variance of its yield is c/n. Plain sampling has c = B (σL − B), and ours follows from
the weights of a standard run. At t seconds an event, the best split of the time between the processes makes
variance × time = (Σ √(c t))². Delphes is always given that split.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.delphes import CRASHING, cepc_card, delphes_seconds_per_event
from benchmarks.dijet_simulation import plain_collisions
from benchmarks.timing import finished_run, keep_to_one_core, seconds, yields_of
from yukawalab.analyses.couplings.baseline.variables import PaperVariables
from yukawalab.analyses.couplings.features import variables_shard
from yukawalab.analyses.couplings.productions import collisions_of
from yukawalab.analyses.couplings.simulate import simulate_shard


def our_seconds_per_event(study, name, events, folder):
    """Like Delphes's, without the start-up."""

    def chain(count):
        simulate_shard(folder / "shard", collisions_of(study, name, study.processes[name]), study.detector, count, 1)
        variables_shard(folder / "variables", folder / "shard", [PaperVariables()])

    chain(10)
    return (seconds(chain, events + 10) - seconds(chain, 10)) / events


def compare(directory, events, folder):
    yields, _ = yields_of(directory)
    study, data = yields.study, yields.data
    names = [name for name, process in study.active_processes.items() if process.role == "background"]
    names = [name for name in names if name not in CRASHING]
    members = np.array([data.of_process(name) for name in names])
    ours = np.array([our_seconds_per_event(study, name, events, folder) for name in names])
    plain = [plain_collisions(study, name).all_settings() for name in names]
    theirs = np.array([delphes_seconds_per_event(settings, events, cepc_card()) for settings in plain])
    counts, expected = members.sum(axis=1), members @ yields.weight
    for method in ("cuts", "fcnn", "best"):
        if method in yields.selected:
            kept = yields.weight * yields.selected[method]
            background = members @ kept
            variances = members @ kept**2
            delphes = np.sqrt(background * (expected - background) * theirs).sum() ** 2
            as_run, best_split = variances.sum() * (counts @ ours), np.sqrt(variances * counts * ours).sum() ** 2
            print(
                f"{study.name}, ISR {'on' if study.isr else 'off'}, {method}: {delphes / as_run:.1f} times less "
                f"time with the study's shares, and {delphes / best_split:.1f} with the best split"
            )


if __name__ == "__main__":
    directories = [finished_run(study, "standard") for study in ("dijet-paper", "dijet")]
    keep_to_one_core()
    with TemporaryDirectory() as folder:
        for directory in directories:
            compare(directory, int(sys.argv[1]) if len(sys.argv) > 1 else 1500, Path(folder))
