"""The network of our preselection and of the event model, and how both are trained."""

import math
import re
from collections.abc import Sequence

import numpy as np
from torch import nn

from yukawalab.arrays import Mask
from yukawalab.errors import InputError
from yukawalab.learning.process_network import Cascade, ProcessNetwork, Scale
from yukawalab.learning.training import Recipe, RowSubset, Samples, batch_for, cross_entropy, predict, train

HIDDEN, DROPOUT = (160,) * 3, 0.1
LOGARITHMIC = re.compile(r"e_(forward|fourth_jet|tau.*|w_tau.*|photon|lepton|.*_ring)|m_(third|tau|jet)\d|n_tracks_.*")
STEPS = 2000
# Below these few background events are showered, and a network would only guess.
FLOORS = {"n_charged": 7.0, "m_jj": 60.0}
CLEAR_LOG_ODDS = -6.0
ROUGH_EPOCHS = 0.15  # for each of the second network


def scale_of(name: str) -> Scale:
    return "cosine" if name.startswith("cos_") else "log" if LOGARITHMIC.fullmatch(name) else "linear"


def train_process_network(
    names: Sequence[str], groups: Sequence[int], training: Samples, validation: Samples, epochs: int, seed: int
) -> tuple[ProcessNetwork, list[dict[str, float]]]:
    """The samples' targets are processes, and `groups` has the class of each."""
    built: list[ProcessNetwork] = []

    def build() -> nn.Module:
        built.append(ProcessNetwork(names, [scale_of(name) for name in names], groups, HIDDEN, DROPOUT))
        count = len(training.inputs)
        built[0].fit(training.inputs[np.arange(0, count, 1 + count // 50_000)])
        return built[0].processes

    batch = batch_for(epochs * len(training.inputs), STEPS)
    recipe = Recipe(epochs, batch, learning_rate=5e-3, optimiser="muon", one_cycle=True, weight_decay=0.3)
    history = train(build, cross_entropy, training, validation, recipe, seed)[1]
    return built[0], history


def train_cascade(
    names: Sequence[str], groups: Sequence[int], training: Samples, validation: Samples, epochs: int, seed: int
) -> tuple[Cascade, list[dict[str, float]]]:
    """For the groups background and signal. A rough network removes the clear background first.

    That background is a thousand times the signal, and the second would spend itself on sorting it.
    """

    def is_above_floors(samples: Samples) -> Mask:
        inputs = np.asarray(samples.inputs)
        return np.asarray(np.all([inputs[:, names.index(name)] >= floor for name, floor in FLOORS.items()], axis=0))

    training, validation = (_part(each, is_above_floors(each)) for each in (training, validation))
    sides = [each._replace(targets=np.take(groups, each.targets.astype(int))) for each in (training, validation)]
    rough, _ = train_process_network(names, [0, 1], sides[0], sides[1], math.ceil(ROUGH_EPOCHS * epochs), seed)
    training, validation = (
        _part(each, np.diff(predict(rough, each.inputs))[:, 0] > CLEAR_LOG_ODDS) for each in (training, validation)
    )
    fine, history = train_process_network(names, groups, training, validation, epochs, seed)
    return Cascade.of(rough, fine, CLEAR_LOG_ODDS, FLOORS), history


def _part(samples: Samples, chosen: Mask) -> Samples:
    assert samples.weights is not None
    if not chosen.any():
        raise InputError("best: no event looks like the signal; check the cross sections, or simulate more")
    return Samples(RowSubset(samples.inputs, np.flatnonzero(chosen)), samples.targets[chosen], samples.weights[chosen])
