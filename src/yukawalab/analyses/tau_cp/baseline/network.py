"""The paper's fully connected network, trained on its features."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from torch import Tensor, nn

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.features import paper_features
from yukawalab.analyses.tau_cp.estimators.method import (
    Method,
    Model,
    ModelFile,
    ModelName,
    NamedNetwork,
    Notes,
    Prediction,
    Scope,
)
from yukawalab.analyses.tau_cp.estimators.networks import apply_network, typical_inputs
from yukawalab.analyses.tau_cp.samples import measured_tasks
from yukawalab.analyses.tau_cp.variables import measured_only
from yukawalab.arrays import Floats
from yukawalab.config.tau import A1Y, PAPER_CHANNELS, InputSet, PionLevel, TauStudy
from yukawalab.events.shards import Columns, read_columns
from yukawalab.learning.mapped import mapped_samples
from yukawalab.learning.networks import Perceptron
from yukawalab.learning.tau_networks import PaperCoefficients, squared_error
from yukawalab.learning.training import Recipe, train
from yukawalab.seeds import derive_seed
from yukawalab.tau.modes import channel_modes
from yukawalab.workflow.task import Task, files_of

_PEAK_RATE_TIMES_WIDTH = 0.45  # with larger steps, a deep network can lose its units before it finds the weak signal
_LARGEST_PEAK_RATE = 0.01


@dataclass(frozen=True)
class PaperSettings:
    channel: str
    feature_set: str
    a1_y: A1Y
    target: Literal["classes", "coefficients"]
    schedule: Literal["one-cycle", "constant"]
    layers: list[int]
    epochs: int
    batch_sizes: list[int]
    dropouts: list[float]

    def recipe(self, batch_size: int) -> Recipe:
        if self.schedule == "constant":
            return Recipe(self.epochs, batch_size)
        rate = min(_PEAK_RATE_TIMES_WIDTH / max(self.layers), _LARGEST_PEAK_RATE)
        return Recipe(self.epochs, batch_size, rate, one_cycle=True)


class PaperNetwork(Method):
    name = "paper-nn"
    marker = "s"
    colour = 1

    def models(self, study: TauStudy, channel: str) -> list[Model]:
        if channel not in PAPER_CHANNELS:
            return []
        return [
            self._model(study, channel, feature_set, detector)
            for detector in study.paper.detectors
            for feature_set in study.paper.feature_sets
        ]

    def _model(self, study: TauStudy, channel: str, feature_set: str, detector: PionLevel) -> Model:
        sizes = study.sizes
        has_two_a1s = all(mode.is_a1 for mode in channel_modes(channel))
        settings = PaperSettings(
            channel=channel,
            feature_set=feature_set,
            a1_y=study.paper.a1_y,
            target=study.paper.target,
            schedule=study.paper.schedule,
            layers=sizes.paper_layers,
            epochs=sizes.paper_epochs_a1_a1 if has_two_a1s else sizes.paper_epochs,
            batch_sizes=sizes.paper_batch_sizes,
            dropouts=sizes.paper_dropouts,
        )
        name = ModelName(self.name, feature_set, detector)
        task = Task(
            name.file(channel, "safetensors"),
            train_paper_network,
            files_of(measured_tasks(study, channel, detector, "training")),
            files_of(measured_tasks(study, channel, detector, "validation")),
            settings,
            derive_seed(study.seed, self.name, channel, feature_set, detector),
        )
        return Model(self, channel, name, task)

    def network(self, model: ModelFile) -> NamedNetwork:
        perceptron = Perceptron.load(model.path)
        return NamedNetwork(PaperCoefficients(perceptron), [*perceptron.settings["inputs"], table.CHARGE])

    def predict(self, events: Columns, model: ModelFile, integral: Columns | None) -> Prediction:
        notes = model.notes
        inputs = paper_inputs(events, notes["channel"], notes["feature_set"], notes["a1_y"])
        inputs[table.CHARGE] = events[table.CHARGE]
        return Prediction(apply_network(self.network(model), list(inputs), _rows(inputs)))

    def scopes(self, study: TauStudy, model: Model) -> list[Scope]:
        """What the paper's tables and figures show, and σ(φ) if the network can tell φ from −φ."""
        paper = study.paper
        detector = model.name.trained_on
        is_classifier = paper.target == "classes"
        has_first_detector = detector == paper.detectors[0]
        is_first_network = has_first_detector and model.name.inputs == paper.feature_sets[0]
        has_a1 = any(mode.is_a1 for mode in channel_modes(model.channel))
        own = Scope(
            detector,
            templates=bool(study.measurements) and not is_classifier,
            other_currents=has_first_detector,
            smearing_error=detector == "smeared",
            histograms=is_classifier and is_first_network and has_a1,
        )
        # The paper also applies its smeared-trained networks to exact events.
        return [own, Scope("exact")] if detector == "smeared" and "exact" in paper.detectors else [own]

    def choice(self, notes: Notes, study: TauStudy) -> str | None:
        if len(notes["batch_sizes"]) == len(notes["dropouts"]) == 1:
            return None
        return f"batches of {notes['batch_size']}, dropout {notes['dropout']}"


PAPER_NETWORK = PaperNetwork()


def paper_inputs(events: Columns, channel: str, feature_set: str, a1_y: A1Y) -> Columns:
    """An event whose first tau is positive enters as its CP image."""
    mirrored, _ = table.measured_pairs(events, channel, InputSet.PIONS).mirrored()
    return paper_features(mirrored, feature_set, a1_y)


def _rows(inputs: Columns) -> Floats:
    return np.array(list(inputs.values()), dtype=np.float32).T


def _input_names(settings: PaperSettings) -> list[str]:
    no_events = dict.fromkeys(table.measured_names(settings.channel, InputSet.PIONS), np.empty(0))
    return list(paper_inputs(no_events, settings.channel, settings.feature_set, settings.a1_y))


def _examples(shards: list[Path], settings: PaperSettings) -> Iterator[tuple[Floats, Floats, Floats]]:
    """The targets are c0 − 1, c_cos and c_sin of the event as it enters, so c_sin is that of the CP image."""
    for shard in shards:
        events = read_columns([shard])
        inputs = paper_inputs(measured_only(events), settings.channel, settings.feature_set, settings.a1_y)
        c0, c_cos, c_sin = table.stacked(events, table.COEFFICIENTS).T
        targets = np.column_stack([c0 - 1, c_cos, -events[table.CHARGE] * c_sin])
        yield _rows(inputs), targets, events["weight"]


def _two_class_loss(logit: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy with each event once as a scalar and once as a pseudoscalar, at its two weights."""
    c0, c_cos = 1 + targets[:, 0], targets[:, 1]
    return c0 * nn.functional.softplus(logit[:, 0]) - (c0 + c_cos) / 2 * logit[:, 0]


class _Record(NamedTuple):
    """Of one training. The model's file keeps it."""

    batch_size: int
    dropout: float
    validation_loss: float
    history: list[dict[str, float]]


def train_paper_network(
    path: Path, training: list[Path], validation: list[Path], settings: PaperSettings, seed: int
) -> None:
    """Each batch size is tried with each dropout rate, and the least validation loss wins."""
    training_samples = mapped_samples(_examples(training, settings), path.parent)
    validation_samples = mapped_samples(_examples(validation, settings), path.parent)
    outputs, loss = (1, _two_class_loss) if settings.target == "classes" else (3, squared_error)

    def attempt(batch_size: int, dropout: float) -> tuple[Perceptron, _Record]:
        def build() -> Perceptron:
            network = Perceptron(_input_names(settings), settings.layers, outputs, dropout)
            network.standardise.fit(typical_inputs(training_samples))
            return network

        network, history = train(build, loss, training_samples, validation_samples, settings.recipe(batch_size), seed)
        least_loss = min(epoch["validation_loss"] for epoch in history)
        return network, _Record(batch_size, dropout, least_loss, history)

    attempts = itertools.starmap(attempt, itertools.product(settings.batch_sizes, settings.dropouts))
    network, record = min(attempts, key=lambda outcome: outcome[1].validation_loss)
    network.save(path, method=PAPER_NETWORK.name, inputs=InputSet.PIONS, **asdict(settings), **record._asdict())
