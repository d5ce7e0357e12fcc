"""Training the preselections, and scoring each event with the model of its fold."""

from collections.abc import Callable, Sequence
from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.baseline.images import COLUMNS, ROWS, Images
from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES, passes_cuts
from yukawalab.analyses.couplings.features import measured_names
from yukawalab.analyses.couplings.files.dataset import BACKGROUND, Dataset
from yukawalab.analyses.couplings.methods.learners import Learner
from yukawalab.analyses.couplings.methods.process_training import train_cascade
from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns, read_events, write_columns
from yukawalab.learning.convolutional import ImageClassifier
from yukawalab.learning.networks import Network, Perceptron
from yukawalab.learning.onnx_model import OnnxModel
from yukawalab.learning.process_network import Cascade
from yukawalab.learning.thinning import thin
from yukawalab.learning.training import Inputs, RowSubset, Samples, accuracy, cross_entropy, predict, train
from yukawalab.samples.sample import Sample
from yukawalab.samples.weighted_events import Shards

VALIDATION_SHARE = 0.1  # of the training events, to choose the stopping epoch
LEAST_TRAINING_EVENTS = 20  # of each class
HEAVIEST_WEIGHT = 15.0  # in units of the background's median
NETWORKS: dict[str, type[Network]] = {"perceptron": Perceptron, "cnn": ImageClassifier, "cascade": Cascade}


class Events:
    """A learner's view of the study's events. `images` has a file for each shard, or none."""

    def __init__(self, learner: Learner, samples: Sequence[Sample], variables: Shards, images: Sequence[Path]) -> None:
        self.learner = learner
        self.data = Dataset(samples, variables, PAPER_VARIABLES)
        self.names = measured_names() if learner.variables is None else learner.variables
        self.eligible = passes_cuts(self.data.columns) if learner.after_cuts else np.ones(len(self.data), bool)
        self._images = images

    def inputs(self, chosen: Mask) -> Inputs:
        if self.learner.model == "cnn":
            parts = [read_events(path)["image"][rows] for path, rows in self.data.by_shard(chosen, self._images)]
            return Images(ak.concatenate(parts), self.learner.colours)
        return as_matrix(self.data.read_rows(self.names, chosen), self.names)

    def samples(self, targets: Ints, weights: Floats) -> list[Samples]:
        """For training and for validation, of the events that have a weight."""
        return [Samples(self.inputs(rows), targets[rows], weights[rows]) for rows in hold_out(weights != 0)]

    def training_weights(self, folds: int, fold: int, seed: int) -> Floats:
        """Zero for the events that the model of `fold` does not learn from."""
        rng = np.random.default_rng(seed)
        available = self.eligible & (self.data.fold(folds) != fold)
        weights = self.data.weight_fb * available
        if self.learner.model == "bdt":
            weights = np.maximum(weights, 0)  # AdaBoost takes no negative weight
        signal, background = (weights * side for side in (self.data.is_signal, ~self.data.is_signal))
        counts = [int(np.count_nonzero(side)) for side in (signal, background)]
        if min(counts) < LEAST_TRAINING_EVENTS:
            raise InputError(
                f"sizes.events: only {counts[0]} signal and {counts[1]} background events are there to train "
                f"on{' after the cuts' * self.learner.after_cuts}; simulate more, or remove the method"
            )
        if self.learner.model == "cnn":  # the paper's balanced sample
            count = min(self.learner.events // 2, *counts)
            return thin(signal / signal.sum(), count, rng) + thin(background / background.sum(), count, rng)
        # Cross sections as weights put the model's effort where signal and background are comparable.
        half = self.learner.events // 2
        return thin(signal, half, rng) + thin(clipped(background, ~self.data.is_signal), half, rng)


def clipped(weights: Floats, is_background: Mask) -> Floats:
    """The heaviest events are of kinds that are easily rejected, and would only make the gradients noisy."""
    sizes = np.abs(weights[is_background & (weights != 0)])
    limit = HEAVIEST_WEIGHT * np.median(sizes) if len(sizes) else np.inf
    return np.where(is_background, np.clip(weights, -limit, limit), weights)


def as_matrix(columns: Columns, names: Sequence[str]) -> Floats:
    return np.stack([columns[name] for name in names], axis=1, dtype=np.float32)


def train_classifier(
    path: Path,
    learner: Learner,
    samples: Sequence[Sample],
    variables: Shards,
    images: Sequence[Path],
    folds: int,
    fold: int,
    seed: int,
) -> None:
    events = Events(learner, samples, variables, images)
    trainer = {"bdt": _train_trees, "cascade": _train_preselection}.get(learner.model, _train_paper_network)
    trainer(path, events, events.training_weights(folds, fold, seed), seed)


def _train_trees(path: Path, events: Events, weights: Floats, seed: int) -> None:
    from yukawalab.learning.boosting import fit_adaboost, save_adaboost  # its libraries take over a second to load

    rows = weights != 0
    inputs = np.asarray(events.inputs(rows))
    try:
        trees = fit_adaboost(inputs, events.data.is_signal[rows], weights[rows], seed)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        raise InputError(
            f"bdt: no tree tells signal from background in {len(inputs)} events; use more, or remove the method"
        ) from None
    save_adaboost(path, trees, events.names)


def _train_paper_network(path: Path, events: Events, weights: Floats, seed: int) -> None:
    learner = events.learner
    assert learner.recipe is not None
    training, validation = events.samples(events.data.is_signal.astype(int), weights)

    def build() -> Network:
        if learner.model == "cnn":
            return ImageClassifier(ROWS, COLUMNS, learner.colours, learner.filters)
        network = Perceptron(events.names, learner.hidden, 2)
        network.standardise.fit(np.asarray(training.inputs))
        return network

    network, history = train(build, cross_entropy, training, validation, learner.recipe, seed, accuracy)
    network.save(path, history=history)


def _train_preselection(path: Path, events: Events, weights: Floats, seed: int) -> None:
    processes, classes = events.data.true_processes()
    groups = (classes != BACKGROUND).astype(int).tolist()
    training, validation = events.samples(processes, weights)
    network, history = train_cascade(events.names, groups, training, validation, events.learner.epochs, seed)
    network.save(path, history=history)


def hold_out(rows: Mask) -> tuple[Mask, Mask]:
    """Split the rows into training and validation, evenly along the samples."""
    is_validation = np.cumsum(rows) % round(1 / VALIDATION_SHARE) == 1
    return rows & ~is_validation, rows & is_validation


def load_scorer(path: Path, model: str) -> Callable[[Inputs], Floats]:
    """Higher means signal: a network's log-odds, or the trees' vote."""
    if model == "bdt":
        trees = OnnxModel(path)
        return lambda inputs: trees(inputs[np.arange(len(inputs))])[:, 0]
    network = NETWORKS[model].load(path)
    return lambda inputs: np.diff(predict(network, inputs), axis=1)[:, 0]


def score_events(
    path: Path,
    learner: Learner,
    samples: Sequence[Sample],
    variables: Shards,
    images: Sequence[Path],
    models: Sequence[Path],
    seed_of_first: int,
) -> None:
    """Writes `score`, which is −∞ where the cuts reject an event.

    For a check of overtraining, `score_in_training` and `weight_in_training` are the first model's for some of
    the events that it learnt from, and 0 elsewhere.
    """
    events = Events(learner, samples, variables, images)
    scorers = [load_scorer(model, learner.model) for model in models]
    data, fold = events.data, events.data.fold(len(models))
    learnt = events.training_weights(len(models), 0, seed_of_first) * (data.group(len(models), 3) == 0)
    if learner.model != "cnn":
        learnt = np.where(learnt, np.maximum(learnt, data.weight_fb), 0)  # before `clipped`
    scores, in_training = np.full(len(data), -np.inf, np.float32), np.zeros(len(data), np.float32)
    for block in data.blocks():
        rows = np.flatnonzero(block & events.eligible)
        if not len(rows):
            continue
        inputs = events.inputs(block & events.eligible)
        for number, scorer in enumerate(scorers):
            scores[rows[fold[rows] == number]] = scorer(RowSubset(inputs, np.flatnonzero(fold[rows] == number)))
        in_training[rows[learnt[rows] != 0]] = scorers[0](RowSubset(inputs, np.flatnonzero(learnt[rows])))
    write_columns(
        path,
        {"score": scores, "score_in_training": in_training, "weight_in_training": learnt.astype(np.float32)},
    )
