"""The probability with which a hard event is showered. A pilot run learns it, and the event gets the weight 1/p."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save
from scipy.linalg import block_diag

from yukawalab.arrays import Floats, Ints
from yukawalab.generation.hard.events import Events
from yukawalab.generation.hard.model import PHOTON
from yukawalab.generation.hard_features import hard_features

LEAST_PROBABILITY = 0.004


@dataclass(frozen=True)
class Perceptron:
    """With ReLU between its layers, and one output."""

    matrices: list[Floats]
    offsets: list[Floats]

    def __call__(self, inputs: Floats) -> Floats:
        values = inputs
        for matrix, offset in zip(self.matrices[:-1], self.offsets[:-1], strict=True):
            values = np.maximum(values @ matrix + offset, 0)
        return np.asarray((values @ self.matrices[-1] + self.offsets[-1])[:, 0], float)

    @classmethod
    def mean_of(cls, members: Sequence[Perceptron]) -> Perceptron:
        """One wide network that holds all the `members` side by side. They have the same hidden layers."""
        first, *inner, last = zip(*(member.matrices for member in members), strict=True)
        *hidden_offsets, last_offsets = zip(*(member.offsets for member in members), strict=True)
        matrices = [np.hstack(first), *(block_diag(*layer) for layer in inner), np.vstack(last) / len(members)]
        return cls(matrices, [*map(np.concatenate, hidden_offsets), np.mean(last_offsets, axis=0)])

    def transformed(self, factor: float, shift: float) -> Perceptron:
        """The one whose output is `factor` times this one's, plus `shift`."""
        matrix, offset = factor * self.matrices[-1], factor * self.offsets[-1] + shift
        return Perceptron([*self.matrices[:-1], matrix], [*self.offsets[:-1], offset])


@dataclass(frozen=True)
class LearntBias:
    energy: float  # GeV
    network: Perceptron  # from `hard_features` to the logarithm of the probability
    rate_fb: float = 0.0  # the Standard Model's background that it showers: events for each fb⁻¹

    def __call__(self, events: Events) -> Floats:
        return self.of_features(features_of(events, self.energy))

    def of_particles(self, pdg: Ints, momenta: Floats) -> float:
        """For one event."""
        return float(self.of_features(hard_features(pdg, momenta[None], self.energy))[0])

    def of_features(self, features: Floats) -> Floats:
        return np.maximum(np.exp(np.minimum(self.network(features), 0)), LEAST_PROBABILITY)

    def save(self, path: Path) -> None:
        path.write_bytes(save(self.arrays()))

    @classmethod
    def load(cls, path: Path) -> LearntBias:
        return cls.of_arrays(load_file(path))

    def arrays(self) -> dict[str, Floats]:
        arrays = {"bias.totals": np.array([self.energy, self.rate_fb])}
        for layer, (matrix, offset) in enumerate(zip(self.network.matrices, self.network.offsets, strict=True)):
            arrays |= {f"bias.matrix.{layer}": np.ascontiguousarray(matrix), f"bias.offset.{layer}": offset}
        return arrays

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Floats]) -> LearntBias:
        layers = range(sum(name.startswith("bias.matrix.") for name in arrays))
        matrices = [arrays[f"bias.matrix.{layer}"] for layer in layers]
        offsets = [arrays[f"bias.offset.{layer}"] for layer in layers]
        energy, rate_fb = arrays["bias.totals"].tolist()
        return cls(energy, Perceptron(matrices, offsets), rate_fb)


def features_of(events: Events, energy: float) -> Floats:
    pdg = np.array([*events.pdg, PHOTON, PHOTON])
    return hard_features(pdg, np.concatenate([events.momenta, events.photons], axis=1), energy)
