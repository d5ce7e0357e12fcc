"""The building blocks of our networks, and their files: weights and JSON, never a pickle."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from yukawalab.arrays import Floats
from yukawalab.errors import InputError

MODEL_FORMAT = 1
LEAST_WIDTH = 1e-9  # an input that varies less is a constant, whose rounding errors must not be magnified
ARCHITECTURES: dict[str, type[Network]] = {}  # by the name that their files give


class Network(nn.Module):
    """A model that can be stored. A subclass hands over its constructor's arguments, as JSON values."""

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = settings

    def __init_subclass__(cls) -> None:
        ARCHITECTURES[cls.__name__] = cls

    def save(self, path: Path, **notes: Any) -> None:
        """`notes` are any JSON values to keep with the weights, such as the training history."""
        header = {"format": MODEL_FORMAT, "class": type(self).__name__, "settings": self.settings, **notes}
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        path.write_bytes(save(weights, metadata={"yukawalab": json.dumps(header)}))

    @classmethod
    def load(cls, path: Path) -> Self:
        network = cls(**read_notes(path)["settings"])
        network.load_state_dict(load_file(path))
        return network.eval()


def read_notes(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            return dict(json.loads(file.metadata()["yukawalab"]))
    except SafetensorError, KeyError, TypeError, ValueError:
        raise damaged(path) from None


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged: repeat the run, which redoes only that")


class Standardise(nn.Module):
    """Shifts and scales each input to the zero mean and unit width that it has in the training sample."""

    mean: Tensor
    width: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("width", torch.ones(size))

    def fit(self, inputs: Floats) -> None:
        width = torch.as_tensor(inputs.std(axis=0, dtype=float))
        self.mean.copy_(torch.as_tensor(inputs.mean(axis=0, dtype=float)))
        self.width.copy_(torch.where(width > LEAST_WIDTH, width, 1.0))

    def typical(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """Random inputs of the training sample's sizes, to try a model on."""
        return np.asarray(rng.normal(self.mean.numpy(), self.width.numpy(), (*shape, len(self.mean))))

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs - self.mean) / self.width


class ExactLinear(nn.Linear):
    """Stays in float32 under mixed precision: bfloat16 would round inputs and scores to three digits."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


class Dropout(nn.Module):
    """Dropout from random bytes, with the rate rounded to 1/256: on a CPU, Bernoulli draws cost most."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = round(256 * rate)

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training or not self.dropped:
            return inputs
        words = torch.empty(inputs.numel() // 8 + 1, dtype=torch.int64, device=inputs.device)
        draws = words.random_(-(2**63), None).view(torch.uint8)[: inputs.numel()].view(inputs.shape)
        keep = draws.to(inputs.dtype).sub_(self.dropped - 1).clamp_(0, 1)
        return inputs * keep.mul_(256 / (256 - self.dropped))


ACTIVATIONS: dict[str, type[nn.Module]] = {"relu": nn.ReLU, "silu": nn.SiLU}


def dense_layers(
    inputs: int, hidden: Sequence[int], outputs: int, dropout: float = 0.0, activation: str = "relu"
) -> nn.Sequential:
    layers = nn.Sequential()
    for width in hidden:
        linear = nn.Linear if len(layers) else ExactLinear
        layers.extend([linear(inputs, width), ACTIVATIONS[activation](), Dropout(dropout)])
        inputs = width
    layers.append(ExactLinear(inputs, outputs))
    for layer in layers:
        if isinstance(layer, nn.Linear):  # Keras's default start, which both papers used
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    return layers


class Perceptron(Network):
    """A fully connected network on named inputs. Call `standardise.fit` before training it."""

    def __init__(self, inputs: Sequence[str], hidden: Sequence[int], outputs: int, dropout: float = 0.0) -> None:
        super().__init__(inputs=list(inputs), hidden=list(hidden), outputs=outputs, dropout=dropout)
        self.standardise = Standardise(len(inputs))
        self.layers = dense_layers(len(inputs), hidden, outputs, dropout)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.layers(self.standardise(inputs))
        return outputs
