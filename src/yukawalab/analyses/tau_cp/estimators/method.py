"""A method is a way to estimate an event's spin coefficients. A model is a method as fitted in one channel."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from torch import nn

from yukawalab.analyses.tau_cp.columns import COEFFICIENTS
from yukawalab.arrays import Floats, Mask
from yukawalab.config.tau import Measurement, PionLevel, TauStudy
from yukawalab.events.shards import Columns
from yukawalab.workflow.task import Task

Notes = dict[str, Any]  # what a model's file says about itself; always its `method`, `channel` and `inputs`


class ModelName(NamedTuple):
    """What tells a model from the others of its channel. It prints as `--model` takes it."""

    method: str
    inputs: str
    trained_on: PionLevel

    def __str__(self) -> str:
        return ":".join(self)

    def file(self, channel: str, suffix: str) -> str:
        return f"models/{channel}/{self.trained_on}/{self.method}.{self.inputs}.{suffix}"


@dataclass(frozen=True)
class Model:
    """A model that a run is to make."""

    method: Method
    channel: str
    name: ModelName
    task: Task[Path] | None  # writes its file; the oracle is the truth itself, and has none
    integral: Task[Path] | None = None  # writes the integral's model, if this one takes the integral's output


class ModelFile(NamedTuple):
    path: Path
    notes: Notes


class Prediction(NamedTuple):
    values: Floats  # a row for each event, and a column for each of the method's `outputs`
    solved: Mask | None = None  # whether the neutrino integral found an exact solution, if it was used


class NamedNetwork(NamedTuple):
    network: nn.Module  # its outputs are the three coefficients
    inputs: Sequence[str]


@dataclass(frozen=True)
class Scope:
    """What a run measures of a model, beside its AUC, on the test events of one detector."""

    detector: PionLevel
    templates: bool = False  # they give σ(φ)
    other_currents: bool = False
    likelihood: bool = False  # its templates are fitted, with the detector's nuisance parameters
    smearing_error: bool = False
    histograms: bool = False  # those of the paper's figures


@dataclass(frozen=True)
class Method(ABC):
    name: ClassVar[str]  # in the tables, in its files and for `--model`
    outputs: ClassVar[Sequence[str]] = COEFFICIENTS
    marker: ClassVar[str | None] = "X"  # in the figure that compares the methods; None leaves it out
    colour: ClassVar[int] = 7  # an index into the report's colours

    @abstractmethod
    def predict(self, events: Columns, model: ModelFile, integral: Columns | None) -> Prediction:
        """`events` holds only measured columns. `integral` is the integral's output for them, if it is at hand."""

    def network(self, model: ModelFile) -> NamedNetwork | None:
        """What `export` writes as ONNX."""
        return None

    def scopes(self, study: TauStudy, model: Model) -> list[Scope]:
        return [Scope(model.name.trained_on, templates=bool(study.measurements))]

    def choice(self, notes: Notes, study: TauStudy) -> str | None:
        """What the validation events chose, if there was a choice."""
        return None


class MeasurementMethod(Method):
    """A method that is offered each of a study's `measurements`."""

    @abstractmethod
    def plan(self, study: TauStudy, channel: str, measurement: Measurement) -> Model | None:
        """The model with the task that fits it, or None where the method does not apply."""

    def model_name(self, measurement: Measurement) -> ModelName:
        return ModelName(self.name, str(measurement.inputs), measurement.detector)


def scores_file(model: Task[Path], events: Task[Path]) -> str:
    """Where a model's output for a shard of events goes."""
    _, channel, detector, shard = events.output.split("/")
    model_file = Path(model.output)
    return f"scores/{channel}/{detector}/{model_file.stem}.{model_file.parent.name}/{shard}"
