"""The trained methods of a run directory, ready for new events."""

from pathlib import Path

import awkward as ak
import numpy as np
from scipy.special import expit

from yukawalab.analyses.couplings.baseline.images import Images, sparse_images
from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES, passes_cuts
from yukawalab.analyses.couplings.categories import tag_columns
from yukawalab.analyses.couplings.methods.classifiers import as_matrix, load_scorer
from yukawalab.analyses.couplings.methods.learners import TAGGER_FILE, learner_of, model_file
from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.events.schema import Events
from yukawalab.events.shards import Columns
from yukawalab.learning.networks import read_notes
from yukawalab.tagging.tagger import Tagger

STRONGEST_FIRST = ("best", "fcnn-recoil", "fcnn", "fcnn-4-layers", "bdt")
TAGGER = "tagger"
NO_IMPACTS = "the tagger needs measured impact parameters, and these events have none"


def model_paths(study: DijetStudy, directory: Path, method: str) -> list[Path]:
    names = [TAGGER_FILE] if method == TAGGER else [model_file(method, fold) for fold in range(study.sizes.folds)]
    for name in names:
        if not (directory / name).is_file():
            raise InputError(f"{directory} lacks {name}: finish the run first")
    return [directory / name for name in names]


def model_names(study: DijetStudy) -> list[str]:
    learnt = [method for method in study.methods if method != "cuts"]
    return [*sorted(learnt, key=lambda m: (*STRONGEST_FIRST, m).index(m)), *[TAGGER] * study.flavour_fit]


class TrainedMethod:
    """The mean of the folds' models. So give it no event that the run trained on."""

    def __init__(self, study: DijetStudy, directory: Path, name: str) -> None:
        self.name, self._study = name, study
        paths, self._learner = model_paths(study, directory, name), learner_of(name, study.sizes)
        self._scorers = [load_scorer(path, self._learner.model) for path in paths]
        self.needs_particles, self.needs_shapes = (
            self._learner.model == "cnn",
            self._learner.variables is None,
        )
        self.inputs = list(
            read_notes(paths[0])["settings"]["inputs"]
            if self.needs_shapes
            else self._learner.variables or PAPER_VARIABLES
        )

    def score(self, columns: Columns, events: Events, rng: np.random.Generator) -> Columns:
        """Between 0 and 1; exactly 0 where a method's cuts reject the event."""
        if self.needs_particles:
            inputs = Images(
                sparse_images(events, self._study.detector.b_tag, self._study.energy_gev, rng),
                self._learner.colours,
            )
            scores = [scorer(inputs) for scorer in self._scorers]
        else:
            scores = [scorer(as_matrix(columns, self.inputs)) for scorer in self._scorers]
        probability = np.asarray(expit(np.mean(scores, axis=0, dtype=float)))
        return {"score": probability * passes_cuts(columns) if self._learner.after_cuts else probability}


class TrainedTagger:
    name, inputs, needs_particles, needs_shapes = TAGGER, PAPER_VARIABLES, True, False

    def __init__(self, study: DijetStudy, directory: Path) -> None:
        self._tagger = Tagger(model_paths(study, directory, TAGGER)[0])

    def score(self, columns: Columns, events: Events, rng: np.random.Generator) -> Columns:
        if not ak.any(events["particles"]["impact_error"] > 0):
            raise InputError(NO_IMPACTS)
        tags = tag_columns(self._tagger, events["particles"])
        return {name: np.exp(values) for name, values in tags.items() if name.startswith("tag_")}


def trained_method(study: DijetStudy, directory: Path, name: str | None) -> TrainedMethod | TrainedTagger:
    names = model_names(study)
    if not names or (name and name not in names):
        raise InputError(
            f"--model: {directory} has {'the models ' + ', '.join(names) if names else 'no trained model'}"
        )
    return TrainedTagger(study, directory) if name == TAGGER else TrainedMethod(study, directory, name or names[0])
