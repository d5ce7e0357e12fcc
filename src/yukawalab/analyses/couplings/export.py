"""`export` for a dijet study."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from yukawalab.analyses.couplings.baseline.images import COLOUR_NAMES, COLUMNS, ROWS
from yukawalab.analyses.couplings.decays import DECAY_NAMED
from yukawalab.analyses.couplings.files.dataset import CLASSES
from yukawalab.analyses.couplings.methods.classifiers import NETWORKS
from yukawalab.analyses.couplings.methods.learners import EVENT_MODEL, WORKSPACE_FILE, learner_of
from yukawalab.analyses.couplings.trained import TAGGER, model_names, model_paths
from yukawalab.config.dijet import DijetStudy
from yukawalab.inference.datacard import write_datacard
from yukawalab.inference.templates import counting_template
from yukawalab.inference.workspace import workspace
from yukawalab.learning.boosting import merge_ensembles
from yukawalab.learning.convolutional import ImageClassifier
from yukawalab.learning.onnx_export import export_onnx
from yukawalab.learning.particle_transformer import ParticleTransformer
from yukawalab.learning.process_network import ProcessNetwork
from yukawalab.tagging.inputs import MOST_PARTICLES
from yukawalab.workflow.results import read_results

EXAMPLE_EVENTS = 64


class MeanOfFolds(nn.Module):
    """The mean log-odds as a score between 0 and 1, as `apply` gives; or, for more classes, their probabilities."""

    def __init__(self, networks: Sequence[nn.Module]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, inputs: Tensor) -> Tensor:
        probabilities = torch.stack([network(inputs) for network in self.networks]).mean(dim=0).softmax(dim=1)
        return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


def export(study: DijetStudy, directory: Path, folder: Path) -> None:
    couplings = read_results(directory)[1]["couplings"]
    for name in [*model_names(study), *[EVENT_MODEL] * study.flavour_fit]:
        _export_model(study, name, model_paths(study, directory, name), folder / f"{name}.onnx")
    if (directory / WORKSPACE_FILE).is_file():
        _export_likelihood(folder, json.loads((directory / WORKSPACE_FILE).read_bytes()))
    counted = [row for row in couplings if row.get("tagged_signal") is not None]
    for decay in dict.fromkeys(row["decay"] for row in counted):
        best = min((row for row in counted if row["decay"] == decay), key=lambda row: row["value"])
        higgs_decay = DECAY_NAMED[decay]
        template = counting_template(
            higgs_decay.strength, higgs_decay.template, best["tagged_signal"], best["tagged_background"]
        )
        spec = workspace({"events": template}, poi=higgs_decay.strength, measurement="couplings")
        _export_likelihood(folder / f"counting-{decay}", spec)


def _export_likelihood(folder: Path, spec: dict[str, Any]) -> None:
    folder.mkdir(exist_ok=True)
    (folder / WORKSPACE_FILE).write_text(json.dumps(spec), encoding="utf-8")
    write_datacard(folder, spec, [])


def _export_model(study: DijetStudy, name: str, paths: Sequence[Path], target: Path) -> None:
    rng = np.random.default_rng(study.seed)
    if name.endswith("bdt"):
        merge_ensembles(target, paths)
    elif name == TAGGER:
        tagger = ParticleTransformer.load(paths[0])
        example = tagger.standardise.typical((EXAMPLE_EVENTS, MOST_PARTICLES), rng)
        example[..., 0] = np.arange(MOST_PARTICLES) <= rng.integers(MOST_PARTICLES, size=(EXAMPLE_EVENTS, 1))
        notes = {key: tagger.settings[key] for key in ("inputs", "classes")}
        notes["field_tesla"] = study.detector.tracker.field_tesla
        export_onnx(target, MeanOfFolds([tagger]), example, "probabilities", notes)
    elif name == EVENT_MODEL:
        _export_dense(target, [ProcessNetwork.load(path) for path in paths], rng, "probabilities", classes=CLASSES)
    elif (model := learner_of(name, study.sizes).model) == "cnn":
        images = [ImageClassifier.load(path) for path in paths]
        colours = COLOUR_NAMES[: images[0].settings["colours"]]
        example = rng.exponential(0.01, (EXAMPLE_EVENTS, ROWS, COLUMNS, len(colours)))
        export_onnx(target, MeanOfFolds(images), example, "score", {"inputs": colours})
    else:
        _export_dense(target, [NETWORKS[model].load(path) for path in paths], rng, "score")


def _export_dense(target: Path, folds: Sequence[Any], rng: np.random.Generator, output: str, **notes: object) -> None:
    example = folds[0].standardise.typical((EXAMPLE_EVENTS,), rng)
    export_onnx(target, MeanOfFolds(folds), example, output, notes | {"inputs": folds[0].settings["inputs"]})
