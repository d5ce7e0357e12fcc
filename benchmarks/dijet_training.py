"""The time for our recipe to reach the validation loss of the paper's, with the paper's FCNN, on one core.

    python -m benchmarks.dijet_training [EVENTS [SEEDS]]

The paper's recipe is Adam with Keras's defaults: a constant rate of 0.001 and batches of 32. Its time counts only
up to its best epoch, and ours in full. A training has much luck in it, so both get several seeds.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import torch

import yukawalab
from benchmarks.timing import RUNS, in_directory, keep_to_one_core, plan_of
from yukawalab.analyses.couplings.methods.folds import TrainingEvents
from yukawalab.events.variables import names_of
from yukawalab.learning.networks import Perceptron
from yukawalab.learning.training import Recipe, Samples, cross_entropy, train

PAPER_RECIPE = Recipe(epochs=10, batch_size=32)


def main(count=100_000, seeds=5):
    directory = RUNS / "dijet-paper-standard"
    if not (directory / "study.toml").exists():
        yukawalab.run("dijet-paper", directory, until="simulate")
    keep_to_one_core()
    torch.set_num_threads(1)
    plan = plan_of(directory)
    planned = in_directory(plan.trainings["fcnn"], directory)
    fcnn = replace(planned.classifier, most_events=count)
    events = TrainingEvents(replace(planned, classifier=fcnn, folds=3))
    weights = events.training_weights(0, seed=1)
    held_out = events.training_weights(1, seed=2) * (events.data.fold(3) == 0)  # a large sample, for less noise
    training, validation = (
        Samples(events.inputs(each != 0), events.data.is_signal[each != 0] * 1, each[each != 0])
        for each in (weights, held_out)
    )

    def build():
        network = Perceptron(names_of(fcnn.inputs), fcnn.hidden, 2)
        network.standardise.fit(training.inputs)
        return network

    def attempt(recipe, seed):
        """The least loss, the seconds up to it, and those of all epochs."""
        start = time.perf_counter()
        history = train(build, cross_entropy, training, validation, recipe, seed)[1]
        seconds, losses = time.perf_counter() - start, [epoch["validation_loss"] for epoch in history]
        return min(losses), seconds * (np.argmin(losses) + 1) / len(losses), seconds

    attempt(Recipe(1, 4096), 1)  # loads the libraries
    paper, ours = (
        np.array([attempt(recipe, seed) for seed in range(1, seeds + 1)]) for recipe in (PAPER_RECIPE, fcnn.recipe)
    )
    print(f"{len(training.inputs):,} events")
    for name, losses, seconds in (("the paper's recipe", *paper.T[[0, 1]]), ("ours", *ours.T[[0, 2]])):
        print(f"{name:<18} mean loss {losses.mean():.6f} in {seconds.mean():.1f} s; by seed {losses.round(6)}")
    print(f"ours takes {ours[:, 2].sum() / paper[:, 1].sum():.2f} of the time", end=", ")
    print(f"and reaches the paper's loss for {np.sum(ours[:, 0] <= paper[:, 0])} of {seeds} seeds")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
