"""Training a classifier once for each fold, and scoring each event with the model that did not learn from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.channels.channel import Cut, passes
from yukawalab.analyses.couplings.files.dataset import Dataset, VariableFiles
from yukawalab.analyses.couplings.methods.method import Classifier, as_matrix
from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import read_events, write_columns
from yukawalab.events.variables import names_of
from yukawalab.learning.training import Inputs, RowSubset, Samples

VALIDATION_EVERY = 10  # of the training events, to choose the stopping epoch
LEAST_TRAINING_EVENTS = 20  # of each class
CHECKED_EVERY = 3  # of the first model's training events, for the check of overtraining


@dataclass(frozen=True)
class Training:
    """A method's classifier, and the files that it learns from."""

    method: str
    classifier: Classifier
    cuts: tuple[Cut, ...]
    variables: VariableFiles
    images: Sequence[Path]  # a file for each shard, or none
    folds: int


class TrainingEvents:
    """The study's events as one classifier sees them."""

    def __init__(self, training: Training) -> None:
        self._training = training
        self.method = training.method
        cut_names = dict.fromkeys(cut.variable.name for cut in training.cuts)
        self.data = Dataset(training.variables, list(cut_names))
        self.eligible = passes(training.cuts, self.data.columns)

    def inputs(self, chosen: Mask) -> Inputs:
        classifier = self._training.classifier
        if classifier.images:
            shards = self.data.by_shard(chosen, self._training.images)
            return classifier.unfold(ak.concatenate([read_events(path)["image"][rows] for path, rows in shards]))
        names = names_of(classifier.inputs)
        return as_matrix(self.data.read_rows(names, chosen), names)

    def samples(self, targets: Ints, weights: Floats) -> list[Samples]:
        """For training and for validation, of the events that have a weight."""
        return [Samples(self.inputs(rows), targets[rows], weights[rows]) for rows in hold_out(weights != 0)]

    def training_weights(self, fold: int, seed: int) -> Floats:
        """Zero for the events that the model of `fold` does not learn from."""
        classifier = self._training.classifier
        available = self.eligible & (self.data.fold(self._training.folds) != fold)
        weights = np.where(available, self.data.weight_fb, 0)
        if not classifier.takes_negative_weights:
            weights = np.maximum(weights, 0)
        signal = np.where(self.data.is_signal, weights, 0)
        background = np.where(self.data.is_signal, 0, weights)
        signal_count = np.count_nonzero(signal)
        background_count = np.count_nonzero(background)
        if signal_count < LEAST_TRAINING_EVENTS or background_count < LEAST_TRAINING_EVENTS:
            when = " after the cuts" if self._training.cuts else ""
            raise InputError(
                f"sizes.events: only {signal_count} signal and {background_count} background events are there to "
                f"train on{when}; simulate more, or remove the method {self.method}"
            )
        return classifier.choose_events(signal, background, np.random.default_rng(seed))


def hold_out(rows: Mask) -> tuple[Mask, Mask]:
    """Split the rows into training and validation, evenly along the samples."""
    is_validation = np.cumsum(rows) % VALIDATION_EVERY == 1
    return rows & ~is_validation, rows & is_validation


def train_classifier(path: Path, training: Training, fold: int, seed: int) -> None:
    events = TrainingEvents(training)
    training.classifier.fit(path, events, events.training_weights(fold, seed), seed)


def score_events(path: Path, training: Training, models: Sequence[Path], seed_of_first: int) -> None:
    """Writes `score`, which is −∞ where the cuts reject an event.

    For a check of overtraining, `score_in_training` and `weight_in_training` are the first model's for some of
    the events that it learnt from, and 0 elsewhere.
    """
    events = TrainingEvents(training)
    data = events.data
    scorers = [training.classifier.scorer(model) for model in models]
    fold = data.fold(training.folds)
    is_checked = data.group(training.folds, CHECKED_EVERY) == 0
    learnt = np.where(is_checked, events.training_weights(0, seed_of_first), 0)
    learnt = training.classifier.plotted_weights(learnt, data.weight_fb)

    scores = np.full(len(data), -np.inf, np.float32)
    in_training = np.zeros(len(data), np.float32)
    for block in data.blocks():
        rows = np.flatnonzero(block & events.eligible)
        if not len(rows):
            continue
        inputs = events.inputs(block & events.eligible)
        for number, scorer in enumerate(scorers):
            own = np.flatnonzero(fold[rows] == number)
            scores[rows[own]] = scorer(RowSubset(inputs, own))
        seen = np.flatnonzero(learnt[rows])
        in_training[rows[seen]] = scorers[0](RowSubset(inputs, seen))
    write_columns(
        path, {"score": scores, "score_in_training": in_training, "weight_in_training": learnt.astype(np.float32)}
    )
