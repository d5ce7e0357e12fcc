"""The paper's fully connected network, trained on its features."""

import itertools
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from yukawalab.arrays import Floats
from yukawalab.config.tau import A1Y
from yukawalab.learning.networks import Perceptron, read_notes
from yukawalab.learning.tau_networks import squared_error
from yukawalab.learning.training import Recipe, Samples, predict, train
from yukawalab.studies.tau_cp import columns as table
from yukawalab.studies.tau_cp.paper_features import paper_features
from yukawalab.tau.measured import MeasuredPairs

_UNCORRELATED = np.array([1.0, 0.0, 0.0])


@dataclass(frozen=True)
class PaperSettings:
    channel: str
    feature_set: str
    a1_y: A1Y
    target: str
    layers: list[int]
    epochs: int
    batch_sizes: list[int]
    dropouts: list[float]


def _inputs(pairs: MeasuredPairs, feature_set: str, a1_y: A1Y) -> tuple[list[str], Floats]:
    features = paper_features(pairs, feature_set, a1_y)
    return list(features), np.ascontiguousarray(np.array(list(features.values()), dtype=np.float32).T)


def _samples(shards: list[Path], settings: PaperSettings) -> tuple[list[str], Samples]:
    inputs, targets = [], []
    for shard in shards:
        events = table.read_tables([shard])
        pairs, sign = table.measured_pairs(events, settings.channel, "pions").mirrored()
        names, values = _inputs(pairs, settings.feature_set, settings.a1_y)
        coefficients = table.stacked(events, table.COEFFICIENTS) - _UNCORRELATED
        coefficients[:, 2] *= sign
        inputs.append(values)
        targets.append(coefficients.astype(np.float32))
    return names, Samples(np.concatenate(inputs), np.concatenate(targets))


def _two_class_loss(logit: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy with each event once as a scalar and once as a pseudoscalar, at its two weights."""
    c0, c_cos = 1 + targets[:, 0], targets[:, 1]
    return c0 * nn.functional.softplus(logit[:, 0]) - (c0 + c_cos) / 2 * logit[:, 0]


def train_paper_network(
    path: Path, training: list[Path], validation: list[Path], settings: PaperSettings, seed: int
) -> None:
    names, training_samples = _samples(training, settings)
    validation_samples = _samples(validation, settings)[1]
    outputs, loss = (1, _two_class_loss) if settings.target == "classes" else (3, squared_error)

    def attempt(batch_size: int, dropout: float) -> tuple[Perceptron, dict[str, object]]:
        def build() -> Perceptron:
            network = Perceptron(names, settings.layers, outputs, dropout)
            network.standardise.fit(np.asarray(training_samples.inputs))
            return network

        network, history = train(
            build, loss, training_samples, validation_samples, Recipe(settings.epochs, batch_size), seed
        )
        least = min(epoch["validation_loss"] for epoch in history)
        return network, {
            "batch_size": batch_size,
            "dropout": dropout,
            "validation_loss": least,
            "history": history,
        }

    attempts = itertools.starmap(attempt, itertools.product(settings.batch_sizes, settings.dropouts))
    network, record = min(attempts, key=lambda outcome: float(str(outcome[1]["validation_loss"])))
    network.save(path, method="paper-nn", inputs="pions", **asdict(settings), **record)


def paper_coefficients(pairs: MeasuredPairs, model: Path) -> Floats:
    """A classifier knows only c_cos/c0, and returns that with c0 = 1 and c_sin = 0."""
    notes = read_notes(model)
    mirrored, sign = pairs.mirrored()
    outputs = predict(
        Perceptron.load(model), _inputs(mirrored, notes["feature_set"], notes["a1_y"])[1]
    ).astype(float)
    if notes["target"] == "classes":
        return np.asarray(_UNCORRELATED + np.tanh(outputs / 2) * [0, 1, 0])
    outputs[:, 2] *= sign
    return np.asarray(_UNCORRELATED + outputs)
