"""The network of our preselection and of the event classifier, and how both are trained."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from yukawalab.analyses.couplings.methods.networks import log_odds
from yukawalab.arrays import Mask
from yukawalab.config.dijet_catalogue import PRESELECTION
from yukawalab.errors import InputError
from yukawalab.events.variables import Variable, names_of, refuse_truth
from yukawalab.learning.process_network import ByProcess, Cascade, ProcessNetwork
from yukawalab.learning.training import Recipe, RowSubset, Samples, batch_for, cross_entropy, train

HIDDEN = (160, 160, 160)
DROPOUT = 0.1
STEPS = 2000
CLEAR_LOG_ODDS = -6.0
ROUGH_EPOCHS = 0.15  # for each of the second network

History = list[dict[str, float]]


def train_process_network(
    inputs: Sequence[Variable], groups: Sequence[int], training: Samples, validation: Samples, epochs: int, seed: int
) -> tuple[ProcessNetwork, History]:
    """The samples' targets are processes, and `groups` has the class of each."""
    refuse_truth(inputs)
    count = len(training.inputs)

    def build() -> ByProcess:
        transforms = [variable.transform for variable in inputs]
        network = ProcessNetwork(names_of(inputs), transforms, groups, HIDDEN, DROPOUT)
        network.fit(training.inputs[np.arange(0, count, 1 + count // 50_000)])
        return ByProcess(network)

    batch = batch_for(epochs * count, STEPS)
    recipe = Recipe(epochs, batch, learning_rate=5e-3, optimiser="muon", one_cycle=True, weight_decay=0.3)
    trained, history = train(build, cross_entropy, training, validation, recipe, seed)
    return trained.network, history


def train_cascade(
    inputs: Sequence[Variable],
    groups: Sequence[int],
    floors: Mapping[str, float],
    training: Samples,
    validation: Samples,
    epochs: int,
    seed: int,
) -> tuple[Cascade, History]:
    """For the groups background and signal. A rough network removes the clear background first.

    That background is a thousand times the signal, and the second would spend itself on sorting it.
    """
    training = _above_floors(training, names_of(inputs), floors)
    validation = _above_floors(validation, names_of(inputs), floors)
    rough_epochs = math.ceil(ROUGH_EPOCHS * epochs)
    rough, _ = train_process_network(
        inputs, [0, 1], _by_group(training, groups), _by_group(validation, groups), rough_epochs, seed
    )
    training = _part(training, log_odds(rough, training.inputs) > CLEAR_LOG_ODDS)
    validation = _part(validation, log_odds(rough, validation.inputs) > CLEAR_LOG_ODDS)
    fine, history = train_process_network(inputs, groups, training, validation, epochs, seed)
    return Cascade.of(rough, fine, CLEAR_LOG_ODDS, dict(floors)), history


def _above_floors(samples: Samples, names: Sequence[str], floors: Mapping[str, float]) -> Samples:
    values = np.asarray(samples.inputs)
    is_above = np.ones(len(values), bool)
    for name, floor in floors.items():
        is_above &= values[:, names.index(name)] >= floor
    return _part(samples, is_above)


def _by_group(samples: Samples, groups: Sequence[int]) -> Samples:
    return samples._replace(targets=np.take(groups, samples.targets.astype(int)))


def _part(samples: Samples, chosen: Mask) -> Samples:
    assert samples.weights is not None
    if not chosen.any():
        raise InputError(f"{PRESELECTION}: no event looks like the signal; check the cross sections, or simulate more")
    return Samples(RowSubset(samples.inputs, np.flatnonzero(chosen)), samples.targets[chosen], samples.weights[chosen])
