"""A method of selecting the signal: cuts, a classifier, or the one after the other.

`features` asks the methods for their inputs, and must not wait for torch. So this module does not import it, and our
classifiers import it only in the functions that need it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from yukawalab.analyses.couplings.channels.channel import Cut
from yukawalab.arrays import Floats, Mask
from yukawalab.events.schema import Events, Particles
from yukawalab.events.shards import Columns
from yukawalab.events.variables import Variable, refuse_truth

if TYPE_CHECKING:
    from yukawalab.analyses.couplings.methods.folds import TrainingEvents
    from yukawalab.learning.training import Inputs

type Scorer = Callable[[Inputs], Floats]  # a log-odds, or a vote like one: higher means signal
HEAVIEST_WEIGHT = 15.0  # in units of the background's median


def as_matrix(columns: Columns, names: Sequence[str]) -> Floats:
    return np.stack([columns[name] for name in names], axis=1, dtype=np.float32)


def clipped(weights: Floats, is_background: Mask) -> Floats:
    """The heaviest events are of kinds that are easily rejected, and would only make the gradients noisy."""
    sizes = np.abs(weights[is_background & (weights != 0)])
    limit = HEAVIEST_WEIGHT * np.median(sizes) if len(sizes) else np.inf
    return np.where(is_background, np.clip(weights, -limit, limit), weights)


@dataclass(frozen=True)
class ImageSource(ABC):
    """Pictures of events. A run draws them once, for all the classifiers with an equal source."""

    folder: ClassVar[str]  # under events/ in the run directory

    @abstractmethod
    def draw(self, events: Events, energy_gev: float, rng: np.random.Generator) -> Particles:
        """A list of records for each event, such as its lit cells."""


@dataclass(frozen=True, kw_only=True)
class Classifier(ABC):
    """How a model is fitted, applied and exported. The defaults suit one of our networks on variables."""

    suffix: ClassVar[str] = ".safetensors"  # of its stored models
    takes_negative_weights: ClassVar[bool] = True

    inputs: tuple[Variable, ...]
    most_events: int  # to train on
    images: ImageSource | None = None  # which it sees in place of variables

    def __post_init__(self) -> None:
        refuse_truth(self.inputs)

    @abstractmethod
    def fit(self, path: Path, events: TrainingEvents, weights: Floats, seed: int) -> None:
        """Learn from the events whose weight is not 0, and write the model to `path`."""

    def choose_events(self, signal: Floats, background: Floats, rng: np.random.Generator) -> Floats:
        """The weights for training, from the cross sections of the signal and background events that it may use."""
        from yukawalab.learning.thinning import thin

        # Cross sections as weights put the model's effort where signal and background are comparable.
        half = self.most_events // 2
        return thin(signal, half, rng) + thin(clipped(background, background != 0), half, rng)

    def plotted_weights(self, chosen: Floats, cross_sections: Floats) -> Floats:
        """With which its training events stand for the whole sample: `choose_events` without the clipping."""
        return np.where(chosen, np.maximum(chosen, cross_sections), 0)

    def unfold(self, images: Particles) -> Inputs:
        """What the model takes, from what `images` drew."""
        raise NotImplementedError(f"{type(self).__name__} has images, so it has to say how they unfold")

    def scorer(self, path: Path) -> Scorer:
        from yukawalab.analyses.couplings.methods.networks import NetworkScorer

        return NetworkScorer(path)

    def stored_inputs(self, path: Path) -> list[str]:
        """The variables that a stored model learnt from. The channel may have gained more since."""
        from yukawalab.learning.stored import model_notes

        return list(model_notes(path)["settings"]["inputs"])

    def export(self, target: Path, paths: Sequence[Path], rng: np.random.Generator) -> None:
        """One ONNX file that gives the `score` of `apply`, from the models of all folds."""
        from yukawalab.analyses.couplings.methods.networks import export_dense

        export_dense(target, paths, rng, "score")

    def sample_bytes(self, events: float) -> float:
        """The memory for its training events in a study of so many, if they take much."""
        return 0

    def batch_bytes(self) -> float:
        """The memory for its layers during one batch, if they take much."""
        return 0


class Prominence(Enum):
    """Where the report shows a method. Every method is in the tables."""

    ALL_FIGURES = auto()
    SUMMARY_FIGURE = auto()  # that of signal against background
    TABLES_ONLY = auto()


@dataclass(frozen=True)
class Method:
    name: str
    classifier: Classifier | None = None
    cuts: tuple[Cut, ...] = ()  # which an event has to pass first
    needs_record: bool = False  # whether it uses the generator's partons, as a parametrised tag does
    rank: int = 0  # `apply` takes the run's method of the highest rank, unless told otherwise
    # What the tables and the report do with it
    prominence: Prominence = Prominence.SUMMARY_FIGURE
    is_reference: bool = False  # the other methods' backgrounds are compared at its signal yield
    tabulates_accuracy: bool = False  # by epoch, from the history that its models keep
    description: str = ""  # a sentence or two for the report, beside the table of selections
    step: str | None = None  # its row in the table of where the gain comes from

    @property
    def variables(self) -> list[Variable]:
        inputs = self.classifier.inputs if self.classifier else ()
        return [*inputs, *(cut.variable for cut in self.cuts)]

    @property
    def needs_particles(self) -> bool:
        return self.classifier is not None and self.classifier.images is not None

    def model_file(self, fold: int) -> str:
        """Within a run directory."""
        assert self.classifier is not None
        return f"models/{self.name}.{fold}{self.classifier.suffix}"
