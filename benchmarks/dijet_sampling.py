"""Processor time for the same MC error on the selected background: ours, and plain DelphesPythia8.

    DELPHES=DIR python -m benchmarks.dijet_sampling [--events N] [RUN ...]

With n events of a process, the variance of its yield is c/n. Plain sampling has c = B (σL − B), and ours follows from
the weights of a finished run, by default the standard ones. At t seconds an event, the best split of the time between
the processes makes variance × time = (Σ √(c t))². Delphes is given that split, and its hard events for nothing. Our
time is that of all the run's backgrounds, with the pilot and the adaptation of the phase space, from an empty cache.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.delphes import cepc_card, delphes_seconds_per_event
from benchmarks.dijet_simulation import our_seconds, plain_collisions, settings_for_delphes
from benchmarks.timing import finished_run, in_directory, keep_to_one_core, processor_seconds, yields_of
from yukawalab.analyses.couplings.productions import productions
from yukawalab.generation.hard.integrand import integrand_of

METHODS = ("cuts", "fcnn", "best")
FEW = 50  # events; such a shard measures the start-up


def task_seconds(task, directory, folder):
    return processor_seconds(task.function, folder / "output", *in_directory(task.arguments, directory))


def our_time(directory, plan, counts, events, folder):
    """Seconds for the pilot and the phase space, and for the events. `counts` has the events of each background."""
    study = plan.study
    shares = plan.sampling.learnt_shares(lambda file: in_directory(file, directory))
    backgrounds = [each for each in productions(plan.sampling, shares) if not each.sample.is_signal]
    our_seconds(study, in_directory(backgrounds[0].collisions, directory), FEW, folder)  # loads the compiled loops
    integrand_of.cache_clear()
    tasks = [plan.sampling.pilot, *(each.collisions.mixture for each in backgrounds)]
    learning = sum(task_seconds(task, directory, folder) for task in tasks)
    simulating = 0.0
    for production in backgrounds:
        collisions = in_directory(production.collisions, directory)
        start, more = (our_seconds(study, collisions, count, folder) for count in (FEW, FEW + events))
        simulating += start * production.shards + (more - start) / events * counts[production.sample.process]
    return learning, simulating


def delphes_time(study, name, events, folder):
    """Seconds for each event."""
    settings = settings_for_delphes(plain_collisions(study, name, folder), events, folder)
    return delphes_seconds_per_event(settings, events, cepc_card())


def compare(directory, events, folder):
    yields, plan = yields_of(directory)
    study = yields.study
    names = [name for name, process in study.active_processes.items() if process.role == "background"]
    members = np.array([yields.data.of_process(name) for name in names])
    learning, simulating = our_time(directory, plan, dict(zip(names, members.sum(axis=1), strict=True)), events, folder)
    print(
        f"{study.name}, ISR {'on' if study.isr else 'off'}, seed {study.seed}: {members.sum():,} background events in "
        f"{simulating:.0f} s, and {learning:.0f} s for the pilot and the phase space"
    )
    kept = {method: yields.weight * yields.selected[method] for method in METHODS if method in yields.selected}
    is_selected = members @ sum(kept.values()) > 0
    theirs = [delphes_time(study, name, events, folder) if is_selected[i] else 0.0 for i, name in enumerate(names)]
    for method, weights in kept.items():
        background, variance = members @ weights, (members @ weights**2).sum()
        delphes = np.sqrt(background * (members @ yields.weight - background) * theirs).sum() ** 2 / variance
        # A few heavy events can set the variance, and then the ratio is rough.
        noise = np.sqrt((members @ weights**4).sum()) / variance
        ratio = delphes / (learning + simulating)
        print(
            f"  {method}: B = {background.sum():,.0f} ± {np.sqrt(variance):.0f}; Delphes needs {delphes:,.0f} s, "
            f"which is {ratio:.1f} ± {noise * ratio:.1f} times ours, or {delphes / simulating:.1f} without the pilot"
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("runs", nargs="*", type=Path)
    parser.add_argument("--events", type=int, default=1500, help="of each process, for its time")
    options = parser.parse_args()
    directories = options.runs or [finished_run(study, "standard") for study in ("dijet-paper", "dijet")]
    keep_to_one_core()
    for directory in directories:
        with TemporaryDirectory() as folder:
            os.environ["XDG_CACHE_HOME"] = folder  # of the grids
            compare(directory, options.events, Path(folder))


if __name__ == "__main__":
    main()
