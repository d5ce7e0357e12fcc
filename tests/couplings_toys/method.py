from dataclasses import dataclass

import numpy as np

from yukawalab.analyses.couplings.methods.method import Classifier, Method
from yukawalab.events.variables import names_of
from yukawalab.learning.networks import Perceptron


@dataclass(frozen=True, kw_only=True)
class Linear(Classifier):
    """Fisher's discriminant, stored as a network with no hidden layer."""

    def fit(self, path, events, weights, seed):
        rows = weights != 0
        network = Perceptron(names_of(self.inputs), [], 2).requires_grad_(False)
        inputs = events.inputs(rows)
        network.standardise.fit(inputs)
        standardised = (inputs - network.standardise.mean.numpy()) / network.standardise.width.numpy()
        slopes = np.linalg.lstsq(standardised, events.data.is_signal[rows])[0]
        network.layers[0].weight.numpy()[:] = [np.zeros_like(slopes), slopes]
        network.save(path)


def linear(name, study, channel):
    return Method(name, Linear(inputs=channel.baseline, most_events=10_000))
