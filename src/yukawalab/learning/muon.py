"""Muon: momentum whose steps are orthogonalised, so that a layer learns along all its directions at once.

torch's own works in bfloat16, which is very slow on a processor without it.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
QUINTIC = (3.4445, -4.7750, 2.0315)  # K. Jordan's Newton-Schulz coefficients
ITERATIONS = 5
ADAM_STEP = 0.2  # typical size of an entry of Adam's step, so that both take the same rate


class Muon(torch.optim.Optimizer):
    """For weight matrices. The kernels of a convolution count as one, with a row for each filter."""

    def __init__(self, matrices: Iterable[Tensor], learning_rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": learning_rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
            velocity.lerp_(matrix.grad, 1 - MOMENTUM)
            direction = orthogonalised(matrix.grad.lerp(velocity, MOMENTUM).flatten(1))  # Nesterov's look ahead
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            step = group["lr"] * ADAM_STEP * math.sqrt(max(direction.shape))
            matrix.sub_(direction.reshape(matrix.shape), alpha=step)


def orthogonalised(matrix: Tensor) -> Tensor:
    """With all singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = QUINTIC
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
