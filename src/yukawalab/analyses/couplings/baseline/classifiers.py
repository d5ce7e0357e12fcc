"""The paper's three classifiers. Each loads its libraries, which take over a second, only when it needs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from yukawalab.analyses.couplings.baseline.images import COLOUR_NAMES, COLUMNS, ROWS, Images
from yukawalab.analyses.couplings.methods.method import Classifier, Scorer
from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.events.schema import Particles
from yukawalab.events.variables import names_of

if TYPE_CHECKING:
    from yukawalab.analyses.couplings.methods.folds import TrainingEvents
    from yukawalab.learning.networks import Network
    from yukawalab.learning.training import Recipe

MOST_REPEATS = 20  # the largest factor on a CNN's epochs


@dataclass(frozen=True, kw_only=True)
class BoostedTrees(Classifier):
    suffix = ".onnx"
    takes_negative_weights = False  # AdaBoost cannot

    def fit(self, path: Path, events: TrainingEvents, weights: Floats, seed: int) -> None:
        from yukawalab.learning.boosting import fit_adaboost, save_adaboost

        rows = weights != 0
        inputs = np.asarray(events.inputs(rows))
        try:
            trees = fit_adaboost(inputs, events.data.is_signal[rows], weights[rows], seed)
        except ValueError as error:
            if "worse than random" not in str(error):
                raise
            raise InputError(
                f"{events.method}: no tree tells signal from background in {len(inputs)} events; "
                "use more, or remove the method"
            ) from None
        save_adaboost(path, trees, names_of(self.inputs))

    def scorer(self, path: Path) -> Scorer:
        from yukawalab.learning.onnx_model import OnnxModel

        trees = OnnxModel(path)
        return lambda inputs: trees(inputs[np.arange(len(inputs))])[:, 0]

    def stored_inputs(self, path: Path) -> list[str]:
        from yukawalab.learning.onnx_model import OnnxModel

        return OnnxModel(path).inputs

    def export(self, target: Path, paths: Sequence[Path], rng: np.random.Generator) -> None:
        from yukawalab.learning.boosting import merge_ensembles

        merge_ensembles(target, paths)


@dataclass(frozen=True, kw_only=True)
class FullyConnected(Classifier):
    hidden: tuple[int, ...]
    epochs: int

    @property
    def recipe(self) -> Recipe:
        """The paper's Adam, but in large batches with an annealed rate, for speed."""
        from yukawalab.learning.training import Recipe

        return Recipe(self.epochs, 512, learning_rate=3e-3, one_cycle=True)

    def fit(self, path: Path, events: TrainingEvents, weights: Floats, seed: int) -> None:
        from yukawalab.learning.networks import Perceptron
        from yukawalab.learning.training import accuracy, cross_entropy, train

        training, validation = events.samples(events.data.is_signal.astype(int), weights)

        def build() -> Perceptron:
            network = Perceptron(names_of(self.inputs), self.hidden, 2)
            network.standardise.fit(np.asarray(training.inputs))
            return network

        network, history = train(build, cross_entropy, training, validation, self.recipe, seed, accuracy)
        network.save(path, history=history)


@dataclass(frozen=True, kw_only=True)
class Convolutional(Classifier):
    colours: int
    filters: int
    epochs: int

    def choose_events(self, signal: Floats, background: Floats, rng: np.random.Generator) -> Floats:
        """The paper's balanced sample."""
        from yukawalab.learning.thinning import thin

        count = min(self.most_events // 2, int(np.count_nonzero(signal)), int(np.count_nonzero(background)))
        return thin(signal / signal.sum(), count, rng) + thin(background / background.sum(), count, rng)

    def plotted_weights(self, chosen: Floats, cross_sections: Floats) -> Floats:
        return chosen

    def unfold(self, images: Particles) -> Images:
        return Images(images, self.colours)

    def recipe(self, events: int) -> Recipe:
        """Muon, since the paper's Adadelta needs far more steps. A sample that cuts have thinned gets more epochs."""
        from yukawalab.learning.training import Recipe

        epochs = self.epochs * int(np.clip(self.most_events // events, 1, MOST_REPEATS))
        return Recipe(epochs, 128, learning_rate=6e-3, optimiser="muon", one_cycle=True, weight_decay=0.1)

    def network(self, scales: list[float]) -> Network:
        from yukawalab.learning.convolutional import ImageClassifier

        return ImageClassifier(ROWS, COLUMNS, self.colours, self.filters, scales)

    def fit(self, path: Path, events: TrainingEvents, weights: Floats, seed: int) -> None:
        from yukawalab.learning.training import accuracy, cross_entropy, train

        training, validation = events.samples(events.data.is_signal.astype(int), weights)
        assert isinstance(training.inputs, Images)
        build = partial(self.network, training.inputs.colour_scales())
        recipe = self.recipe(len(training.inputs))
        network, history = train(build, cross_entropy, training, validation, recipe, seed, accuracy)
        network.save(path, history=history)

    def stored_inputs(self, path: Path) -> list[str]:
        return []

    def export(self, target: Path, paths: Sequence[Path], rng: np.random.Generator) -> None:
        from yukawalab.analyses.couplings.methods.networks import EXAMPLE_EVENTS, MeanOfFolds
        from yukawalab.learning.onnx_export import export_onnx
        from yukawalab.learning.stored import load_network

        folds = [load_network(path) for path in paths]
        colours = COLOUR_NAMES[: folds[0].settings["colours"]]
        example = rng.exponential(0.01, (EXAMPLE_EVENTS, ROWS, COLUMNS, len(colours)))
        export_onnx(target, MeanOfFolds(folds), example, "score", {"inputs": colours})

    def batch_bytes(self) -> float:
        """A convolution's input and output, in single precision."""
        from yukawalab.learning.training import PREDICTION_BATCH

        return 2 * 4 * PREDICTION_BATCH * ROWS * COLUMNS * self.filters
