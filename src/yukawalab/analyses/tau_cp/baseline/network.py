"""The paper's fully connected network, trained on its features."""

import itertools
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.features import paper_features
from yukawalab.analyses.tau_cp.estimators.mapped_samples import mapped_samples, typical_inputs
from yukawalab.arrays import Floats
from yukawalab.config.tau import A1Y, Inputs
from yukawalab.events.shards import Columns, read_columns
from yukawalab.learning.networks import Perceptron
from yukawalab.learning.tau_networks import squared_error
from yukawalab.learning.training import Recipe, Samples, train
from yukawalab.tau.measured import MeasuredPairs

_PEAK_RATE_TIMES_WIDTH = 0.45  # with larger steps, a deep network can lose its units before it finds the weak signal
_LARGEST_PEAK_RATE = 0.01


@dataclass(frozen=True)
class PaperSettings:
    channel: str
    feature_set: str
    a1_y: A1Y
    target: str
    schedule: str
    layers: list[int]
    epochs: int
    batch_sizes: list[int]
    dropouts: list[float]

    def recipe(self, batch_size: int) -> Recipe:
        if self.schedule == "constant":
            return Recipe(self.epochs, batch_size)
        rate = min(_PEAK_RATE_TIMES_WIDTH / max(self.layers), _LARGEST_PEAK_RATE)
        return Recipe(self.epochs, batch_size, rate, one_cycle=True)


def paper_inputs(pairs: MeasuredPairs, feature_set: str, a1_y: A1Y) -> Columns:
    """An event whose first tau is positive enters as its CP image."""
    return paper_features(pairs.mirrored()[0], feature_set, a1_y)


def _samples(shards: list[Path], settings: PaperSettings, folder: Path) -> tuple[list[str], Samples]:
    names: list[str] = []

    def part(shard: Path) -> tuple[Floats, Floats, Floats]:
        events = read_columns([shard])
        features = paper_inputs(
            table.measured_pairs(events, settings.channel, Inputs.PIONS), settings.feature_set, settings.a1_y
        )
        names[:] = features
        coefficients = table.stacked(events, table.COEFFICIENTS) - table.UNCORRELATED
        coefficients[:, 2] *= -events["tau1_charge"]
        return np.array(list(features.values()), dtype=np.float32).T, coefficients, events["weight"]

    return names, mapped_samples(map(part, shards), folder)


def _two_class_loss(logit: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy with each event once as a scalar and once as a pseudoscalar, at its two weights."""
    c0, c_cos = 1 + targets[:, 0], targets[:, 1]
    return c0 * nn.functional.softplus(logit[:, 0]) - (c0 + c_cos) / 2 * logit[:, 0]


def train_paper_network(
    path: Path, training: list[Path], validation: list[Path], settings: PaperSettings, seed: int
) -> None:
    names, training_samples = _samples(training, settings, path.parent)
    validation_samples = _samples(validation, settings, path.parent)[1]
    outputs, loss = (1, _two_class_loss) if settings.target == "classes" else (3, squared_error)

    def attempt(batch_size: int, dropout: float) -> tuple[Perceptron, dict[str, Any]]:
        def build() -> Perceptron:
            network = Perceptron(names, settings.layers, outputs, dropout)
            network.standardise.fit(typical_inputs(training_samples))
            return network

        network, history = train(build, loss, training_samples, validation_samples, settings.recipe(batch_size), seed)
        least = min(epoch["validation_loss"] for epoch in history)
        return network, {"batch_size": batch_size, "dropout": dropout, "validation_loss": least, "history": history}

    attempts = itertools.starmap(attempt, itertools.product(settings.batch_sizes, settings.dropouts))
    network, record = min(attempts, key=lambda outcome: outcome[1]["validation_loss"])
    network.save(path, method="paper-nn", inputs="pions", **asdict(settings), **record)
