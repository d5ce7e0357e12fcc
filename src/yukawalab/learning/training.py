"""The one training loop."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from yukawalab.arrays import Floats, Ints
from yukawalab.errors import YukawalabError
from yukawalab.learning.muon import Muon

Loss = Callable[[Tensor, Tensor], Tensor]  # (outputs, targets) → one loss for each event
PREDICTION_BATCH = 1024


class Inputs(Protocol):
    """Model inputs, made for the rows asked for. A numpy array or a memory map is one."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Ints, /) -> Floats: ...


class RowSubset:
    """Some rows of other inputs, without a copy."""

    def __init__(self, inputs: Inputs, rows: Ints) -> None:
        self._inputs, self._rows = inputs, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, rows: Ints) -> Floats:
        return self._inputs[self._rows[rows]]


class Samples(NamedTuple):
    inputs: Inputs
    targets: Floats | Ints
    weights: Floats | None = None  # may be negative


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float = 1e-3
    optimiser: Literal["adam", "adadelta", "muon"] = "adam"
    one_cycle: bool = False  # warm up to `learning_rate`, then anneal to zero
    weight_decay: float = 0.0  # decoupled, as in AdamW


def batch_for(rows_seen: int, steps: int) -> int:
    """Large batches are faster, as long as they leave a training this many steps."""
    return int(np.clip(rows_seen // steps, 128, 512))


def train[Model: nn.Module](
    build: Callable[[], Model],
    loss: Loss,
    training: Samples,
    validation: Samples,
    recipe: Recipe,
    seed: int,
    metric: Loss | None = None,
) -> tuple[Model, list[dict[str, float]]]:
    """Train `build()`, and return it as it was at the epoch of least validation loss, with each epoch's means.

    `metric` is one more quantity to average, such as the accuracy. The seed also fixes the initial weights.
    """
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)  # dead units leave denormal moments in Adam, which are very slow
    rng = np.random.default_rng(seed)
    model = build().to(_device())
    measures = {"loss": loss} | ({"metric": metric} if metric else {})
    optimisers = _optimisers(model, recipe)
    steps = recipe.epochs * math.ceil(len(training.inputs) / recipe.batch_size)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: _one_cycle((step + 0.5) / steps) if recipe.one_cycle else 1.0
        )
        for each in optimisers
    ]

    def update(batch_loss: Tensor) -> None:
        model.zero_grad()
        torch.autograd.backward(batch_loss)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()

    history: list[dict[str, float]] = []
    least_loss, best_state = math.inf, None
    for _ in range(recipe.epochs):
        shuffled = _batches(rng.permutation(len(training.inputs)), recipe.batch_size)
        trained = _sweep(model.train(), training, shuffled, measures, update)
        with torch.no_grad():
            in_order = _batches(np.arange(len(validation.inputs)), PREDICTION_BATCH)
            validated = _sweep(model.eval(), validation, in_order, measures, None)
        history.append(trained | {f"validation_{name}": mean for name, mean in validated.items()})
        if validated["loss"] < least_loss:
            least_loss, best_state = validated["loss"], copy.deepcopy(model.state_dict())
    torch.set_flush_denormal(False)
    if best_state is None:
        raise YukawalabError("training gave no finite validation loss: check the inputs and the weights")
    model.load_state_dict(best_state)
    return model.eval(), history


def predict(model: nn.Module, inputs: Inputs) -> Floats:
    """The model's outputs for every row, in float32."""
    model.to(_device()).eval()
    with torch.inference_mode():
        batches = _batches(np.arange(len(inputs)), PREDICTION_BATCH)
        return np.concatenate([model(_tensor(inputs[rows])).cpu().numpy() for rows in batches])


def cross_entropy(logits: Tensor, classes: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits, classes.long(), reduction="none")


def accuracy(logits: Tensor, classes: Tensor) -> Tensor:
    return (logits.argmax(dim=1) == classes).float()


def _sweep(
    model: nn.Module,
    samples: Samples,
    batches: Iterator[Ints],
    measures: dict[str, Loss],
    update: Callable[[Tensor], None] | None,
) -> dict[str, float]:
    """One pass over the samples. Returns the weighted mean of each measure."""
    size = len(samples.inputs)
    weights = np.ones(size) if samples.weights is None else samples.weights / samples.weights.mean()
    totals = dict.fromkeys(measures, torch.zeros((), dtype=torch.float64, device=_device()))
    mixed_precision = _has_bfloat16()
    for rows in batches:
        with torch.autocast(_device().type, torch.bfloat16, enabled=mixed_precision):
            outputs = model(_tensor(samples.inputs[rows])).float()
        targets, batch_weights = _tensor(samples.targets[rows]), _tensor(weights[rows])
        sums = {name: (measure(outputs, targets) * batch_weights).sum() for name, measure in measures.items()}
        if update:
            update(sums["loss"] / len(rows))
        totals = {name: total + sums[name].detach() for name, total in totals.items()}
    return {name: total.item() / size for name, total in totals.items()}


def _batches(rows: Ints, size: int) -> Iterator[Ints]:
    return (rows[start : start + size] for start in range(0, max(len(rows), 1), size))


def _one_cycle(progress: float, warm_up: float = 0.1) -> float:
    return min(progress / warm_up, max(1 - progress, 0) / (1 - warm_up))


def _optimisers(model: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    if recipe.optimiser == "adadelta":  # with Keras's defaults
        return [torch.optim.Adadelta(model.parameters(), recipe.learning_rate, rho=0.95, eps=1e-7)]
    # Muon leaves the biases and the output layer to Adam.
    matrices = [each for each in model.parameters() if each.ndim in (2, 4)][:-1] if recipe.optimiser == "muon" else []
    rest = [each for each in model.parameters() if all(each is not matrix for matrix in matrices)]
    adam = torch.optim.AdamW(rest, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
    return [adam, Muon(matrices, recipe.learning_rate, recipe.weight_decay)] if matrices else [adam]


def _tensor(values: Floats | Ints) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32, device=_device())


def _device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _has_bfloat16() -> bool:
    """Only where the hardware does it: emulated bfloat16 is slower than float32."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
