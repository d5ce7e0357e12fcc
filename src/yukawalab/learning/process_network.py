"""A network that learns to tell many processes apart, and answers for groups of them.

Telling the backgrounds from one another makes it learn each one's marks from fewer events.
"""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from yukawalab.arrays import Floats
from yukawalab.events.variables import Transform
from yukawalab.learning.networks import Network, Standardise, dense_layers

LOG_OFFSET = 0.2
LARGEST_COSINE = 0.99995
EXCLUDED = -1e4  # the logit of a process outside a group
REJECTED = -30.0  # the logit of an event below a floor


class Stretch(nn.Module):
    """Spreads out what crowds near 0, or near a cosine of ±1, where a network cannot resolve it."""

    is_log: Tensor
    is_cosine: Tensor

    def __init__(self, scales: Sequence[Transform]) -> None:
        super().__init__()
        for name in ("log", "cosine"):
            self.register_buffer(f"is_{name}", torch.tensor([scale == name for scale in scales]), persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        cosine = inputs.clamp(-LARGEST_COSINE, LARGEST_COSINE)
        logarithm, rapidity = (inputs.abs() + LOG_OFFSET).log(), ((1 + cosine) / (1 - cosine)).log()
        return torch.where(self.is_log, logarithm, torch.where(self.is_cosine, rapidity, inputs))


class ProcessNetwork(Network):
    """Gives a logit for each group. `groups` has the group of each process. Call `fit` before training.

    The targets of a training are processes, so it trains the view `ByProcess`.
    """

    membership: Tensor

    def __init__(
        self,
        inputs: Sequence[str],
        scales: Sequence[Transform],
        groups: Sequence[int],
        hidden: Sequence[int],
        dropout: float,
    ) -> None:
        super().__init__(
            inputs=list(inputs), scales=list(scales), groups=list(groups), hidden=list(hidden), dropout=dropout
        )
        layers = dense_layers(len(inputs), hidden, len(groups), dropout, "silu")
        self.processes = nn.Sequential(Stretch(scales), Standardise(len(inputs)), layers)
        is_member = torch.tensor(groups) == torch.arange(max(groups) + 1)[:, None]
        self.register_buffer("membership", torch.where(is_member, 0.0, EXCLUDED), persistent=False)

    @property
    def standardise(self) -> Standardise:
        assert isinstance(self.processes[1], Standardise)
        return self.processes[1]

    def fit(self, inputs: Floats) -> None:
        self.standardise.fit(self.processes[0](torch.as_tensor(inputs)).numpy())

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.logsumexp(self.processes(inputs)[:, None] + self.membership, dim=2)


class ByProcess(nn.Module):
    """The same network with a logit for each process, as it is trained."""

    def __init__(self, network: ProcessNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.network.processes(inputs)
        return logits


class Cascade(Network):
    """Two networks of two groups each. The second answers where the first's log-odds are above `threshold`.

    An event with an input below its entry in `floors` belongs to the first group, whatever the networks say.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        first: dict[str, Any],
        second: dict[str, Any],
        threshold: float,
        floors: dict[str, float],
    ) -> None:
        super().__init__(inputs=list(inputs), first=first, second=second, threshold=threshold, floors=floors)
        self.first, self.second = ProcessNetwork(**first), ProcessNetwork(**second)

    @classmethod
    def of(cls, first: ProcessNetwork, second: ProcessNetwork, threshold: float, floors: dict[str, float]) -> Self:
        cascade = cls(first.settings["inputs"], first.settings, second.settings, threshold, floors)
        cascade.first, cascade.second = first, second
        return cascade

    @property
    def standardise(self) -> Standardise:
        return self.second.standardise

    def forward(self, inputs: Tensor) -> Tensor:
        rough = self.first(inputs)
        logits = torch.where(rough[:, 1:] - rough[:, :1] > self.settings["threshold"], self.second(inputs), rough)
        for name, floor in self.settings["floors"].items():
            is_below = inputs[:, self.settings["inputs"].index(name), None] < floor
            logits = torch.where(is_below, logits.new_tensor([0.0, REJECTED]), logits)
        return logits
