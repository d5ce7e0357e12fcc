"""The trained models of a run directory, ready for new events."""

from pathlib import Path
from typing import Protocol

import awkward as ak
import numpy as np
from scipy.special import expit

from yukawalab.analyses.couplings.catalogue import channel_of, methods_of
from yukawalab.analyses.couplings.categories import tag_columns
from yukawalab.analyses.couplings.channels.channel import passes
from yukawalab.analyses.couplings.methods.method import Classifier, Method, as_matrix
from yukawalab.analyses.couplings.methods.networks import EXAMPLE_EVENTS, MeanOfFolds
from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.events.schema import Events
from yukawalab.events.shards import Columns
from yukawalab.events.variables import Variable
from yukawalab.learning.particle_transformer import ParticleTransformer
from yukawalab.learning.stored import choose_model, model_notes, model_path
from yukawalab.learning.training import Inputs
from yukawalab.tagging.inputs import INPUTS, MOST_PARTICLES
from yukawalab.tagging.tagger import Tagger

TAGGER = "tagger"
TAGGER_FILE = f"models/{TAGGER}.safetensors"
NO_IMPACTS = "the tagger needs measured impact parameters, and these events have none"


class TrainedModel(Protocol):
    name: str
    inputs: tuple[Variable, ...]
    needs_particles: bool

    def score(self, columns: Columns, events: Events, rng: np.random.Generator) -> Columns: ...

    def export(self, target: Path, rng: np.random.Generator) -> None: ...


class TrainedMethod:
    """The mean of the folds' models. So give it no event that the run trained on."""

    def __init__(self, study: DijetStudy, directory: Path, method: Method, classifier: Classifier) -> None:
        self.name = method.name
        self.needs_particles = method.needs_particles
        self._classifier = classifier
        self._cuts = method.cuts
        self._energy_gev = study.energy_gev
        self._paths = [model_path(directory, method.model_file(fold)) for fold in range(study.sizes.folds)]
        self._scorers = [classifier.scorer(path) for path in self._paths]
        self._learnt_from = classifier.stored_inputs(self._paths[0])
        learnt_from = channel_of(study).variables_named(self._learnt_from, method.name)
        self.inputs = tuple(dict.fromkeys([*learnt_from, *(cut.variable for cut in method.cuts)]))

    def score(self, columns: Columns, events: Events, rng: np.random.Generator) -> Columns:
        """Between 0 and 1; exactly 0 where the method's cuts reject the event."""
        inputs: Inputs
        if self._classifier.images:
            inputs = self._classifier.unfold(self._classifier.images.draw(events, self._energy_gev, rng))
        else:
            inputs = as_matrix(columns, self._learnt_from)
        scores = [scorer(inputs) for scorer in self._scorers]
        probability = np.asarray(expit(np.mean(scores, axis=0, dtype=float)))
        return {"score": probability * passes(self._cuts, columns) if self._cuts else probability}

    def export(self, target: Path, rng: np.random.Generator) -> None:
        self._classifier.export(target, self._paths, rng)


class TrainedTagger:
    name = TAGGER
    inputs: tuple[Variable, ...] = ()
    needs_particles = True

    def __init__(self, directory: Path) -> None:
        self._path = model_path(directory, TAGGER_FILE)
        self._tagger = Tagger(self._path)

    def score(self, columns: Columns, events: Events, rng: np.random.Generator) -> Columns:
        if not ak.any(events["particles"]["impact_error"] > 0):
            raise InputError(NO_IMPACTS)
        return {name: np.exp(values) for name, values in tag_columns(self._tagger, events["particles"]).items()}

    def export(self, target: Path, rng: np.random.Generator) -> None:
        from yukawalab.learning.onnx_export import export_onnx  # `apply` can spare its libraries

        network = ParticleTransformer.load(self._path)
        example = network.standardise.typical((EXAMPLE_EVENTS, MOST_PARTICLES), rng)
        last_present = rng.integers(MOST_PARTICLES, size=(EXAMPLE_EVENTS, 1))
        example[..., INPUTS.index("present")] = np.arange(MOST_PARTICLES) <= last_present
        notes = {key: network.settings[key] for key in ("inputs", "classes")}
        notes["field_tesla"] = model_notes(self._path)["field_tesla"]
        export_onnx(target, MeanOfFolds([network]), example, "probabilities", notes)


def model_names(study: DijetStudy) -> list[str]:
    """The strongest comes first."""
    methods = sorted(methods_of(study), key=lambda method: -method.rank)
    names = [method.name for method in methods if method.classifier is not None]
    return [*names, TAGGER] if study.flavour_fit else names


def trained_model(study: DijetStudy, directory: Path, wanted: str | None) -> TrainedModel:
    name = choose_model(model_names(study), wanted, directory)
    for method in methods_of(study):
        if method.name == name and method.classifier is not None:
            return TrainedMethod(study, directory, method, method.classifier)
    return TrainedTagger(directory)
