"""Networks that predict the spin coefficients (c0, c_cos, c_sin) of a tau pair."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from yukawalab.arrays import Floats
from yukawalab.learning.networks import Network, Perceptron, Standardise, dense_layers

_COEFFICIENTS = 3  # c0, c_cos and c_sin
_FRAME_INPUTS = 5
_HYPOTHESES = 3


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    """Least at the coefficients' mean given the inputs, which is the event's likelihood at every φ."""
    return (outputs - targets).square().sum(dim=1)


def _fit_with_floor(standardise: Standardise, inputs: Floats) -> None:
    """A variable that a mode's symmetry fixes holds only rounding noise, which must not be magnified."""
    standardise.fit(inputs)
    standardise.width.clamp_(min=0.05)


class PolarimeterNetwork(Network):
    """Has the structure of the neutrino integral, and learns its two factors.

    A tower for each tau gives a weight and a mean polarimeter vector under a few hypotheses on how the taus
    share the energy. The spin weight's own formula joins them. `inputs` lists one tau's variables, the last
    five being its frame; a row holds the first tau's, then the second's. The outputs are the three
    coefficients and then the two mean polarimeter vectors.
    """

    def __init__(self, inputs: Sequence[str], hidden: Sequence[int], same_modes: bool) -> None:
        super().__init__(inputs=list(inputs), hidden=list(hidden), same_modes=same_modes)
        self.described = len(inputs) - _FRAME_INPUTS
        self.standardise = Standardise(2 * self.described)
        self.towers = nn.ModuleList(
            dense_layers(self.described, hidden, 4 * _HYPOTHESES, activation="silu")
            for _ in range(1 if same_modes else 2)
        )

    def fit_inputs(self, rows: Floats) -> None:
        described = rows.reshape(len(rows), 2, -1)[..., : self.described]
        if len(self.towers) == 1:
            described = np.concatenate([described, described[:, ::-1]])
        _fit_with_floor(self.standardise, described.reshape(len(described), -1))

    def _tau(self, described: Tensor, frame: Tensor, tower: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        logit, x, y, z = self.towers[tower](described).chunk(4, dim=1)
        xx, xy, yx, yy, along = torch.split(frame, 1, dim=1)
        return logit, xx * x + xy * y, yx * x + yy * y, along * z

    def forward(self, inputs: Tensor) -> Tensor:
        first, frame1, second, frame2 = torch.split(inputs, [self.described, _FRAME_INPUTS] * 2, dim=1)
        first, second = self.standardise(torch.cat([first, second], dim=1)).chunk(2, dim=1)
        logit1, x1, y1, z1 = self._tau(first, frame1, 0)
        # More energy for one tau is less for the other, so the second's hypotheses run backwards.
        logit2, x2, y2, z2 = (part.flip(1) for part in self._tau(second, frame2, -1))
        terms = torch.stack([1 + z1 * z2, x1 * x2 - y1 * y2, x1 * y2 + y1 * x2, x1, y1, z1, x2, y2, z2], dim=1)
        return (terms * torch.softmax(logit1 + logit2, dim=1)[:, None]).sum(dim=2)


class PolarimeterCoefficients(nn.Module):
    """That network without its polarimeter vectors, which serve only to train it."""

    def __init__(self, network: PolarimeterNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.network(inputs)
        return outputs[:, :_COEFFICIENTS]


class CalibrationNetwork(Network):
    """Rescales the integral's answer by how far it can be trusted. The first three inputs are that answer.

    It starts as the identity, and sees nothing that turns with φ, so it treats all mixing angles alike.
    """

    def __init__(self, inputs: Sequence[str], hidden: Sequence[int]) -> None:
        super().__init__(inputs=list(inputs), hidden=list(hidden))
        self.standardise = Standardise(len(inputs) - _COEFFICIENTS)
        self.layers = dense_layers(len(inputs) - _COEFFICIENTS, hidden, 2, activation="silu")
        for parameter in self.layers[-1].parameters():
            nn.init.zeros_(parameter)

    def fit_inputs(self, rows: Floats) -> None:
        _fit_with_floor(self.standardise, rows[:, _COEFFICIENTS:])

    def forward(self, inputs: Tensor) -> Tensor:
        c0, modulation, quality = inputs[:, :1], inputs[:, 1:_COEFFICIENTS], inputs[:, _COEFFICIENTS:]
        factors = 1 + torch.tanh(self.layers(self.standardise(quality)))
        longitudinal, transverse = factors.chunk(2, dim=1)
        return torch.cat([1 + (c0 - 1) * longitudinal, modulation * transverse], dim=1)


class PaperCoefficients(nn.Module):
    """The paper's network as coefficients. Its inputs are followed by the first tau's charge.

    A classifier knows only c_cos/c0, and gives that with c0 = 1 and c_sin = 0.
    """

    def __init__(self, perceptron: Perceptron) -> None:
        super().__init__()
        self.perceptron = perceptron

    def forward(self, inputs: Tensor) -> Tensor:
        outputs, charge = self.perceptron(inputs[:, :-1]), inputs[:, -1:]
        if outputs.shape[1] == 1:
            return torch.cat([torch.ones_like(outputs), torch.tanh(outputs / 2), torch.zeros_like(outputs)], dim=1)
        c0_less_one, c_cos, c_sin = torch.split(outputs, 1, dim=1)
        # The features are those of the CP image if the first tau is positive, which reverses c_sin.
        return torch.cat([1 + c0_less_one, c_cos, -charge * c_sin], dim=1)
