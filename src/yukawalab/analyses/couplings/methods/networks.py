"""Applying and exporting the stored networks of any method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from yukawalab.arrays import Floats
from yukawalab.learning.stored import load_network
from yukawalab.learning.training import Inputs, predict

EXAMPLE_EVENTS = 64  # on which an exported network is checked


class MeanOfFolds(nn.Module):
    """The mean log-odds as a score between 0 and 1, as `apply` gives; or, for more classes, their probabilities."""

    def __init__(self, networks: Sequence[nn.Module]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, inputs: Tensor) -> Tensor:
        probabilities = torch.stack([network(inputs) for network in self.networks]).mean(dim=0).softmax(dim=1)
        return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


def log_odds(network: nn.Module, inputs: Inputs) -> Floats:
    """Of a network that gives a logit for the background, and then one for the signal."""
    return np.diff(predict(network, inputs), axis=1)[:, 0]


class NetworkScorer:
    def __init__(self, path: Path) -> None:
        self._network = load_network(path)

    def __call__(self, inputs: Inputs) -> Floats:
        return log_odds(self._network, inputs)


def export_dense(target: Path, paths: Sequence[Path], rng: np.random.Generator, output: str, **notes: object) -> None:
    """For networks on named variables, which they standardise."""
    from yukawalab.learning.onnx_export import export_onnx  # training and scoring can spare its libraries

    folds: list[Any] = [load_network(path) for path in paths]
    example = folds[0].standardise.typical((EXAMPLE_EVENTS,), rng)
    export_onnx(target, MeanOfFolds(folds), example, output, notes | {"inputs": folds[0].settings["inputs"]})
