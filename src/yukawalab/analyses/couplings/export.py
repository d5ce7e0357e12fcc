"""`export` for a dijet study."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from yukawalab.analyses.couplings.categories import EVENT_CLASSIFIER, event_classifier_file
from yukawalab.analyses.couplings.decays import DECAY_NAMED
from yukawalab.analyses.couplings.files.dataset import CLASSES
from yukawalab.analyses.couplings.fit.results import WORKSPACE_FILE
from yukawalab.analyses.couplings.methods.networks import export_dense
from yukawalab.analyses.couplings.methods.trained import model_names, trained_model
from yukawalab.config.dijet import DijetStudy
from yukawalab.inference.datacard import write_datacard
from yukawalab.inference.templates import counting_template
from yukawalab.inference.workspace import Workspace, workspace
from yukawalab.learning.stored import model_path
from yukawalab.workflow.results import read_results


def export(study: DijetStudy, directory: Path, folder: Path) -> None:
    _, tables = read_results(directory)
    for name in model_names(study):
        trained_model(study, directory, name).export(folder / f"{name}.onnx", np.random.default_rng(study.seed))
    if study.flavour_fit:
        paths = [model_path(directory, event_classifier_file(fold)) for fold in range(study.sizes.folds)]
        target = folder / f"{EVENT_CLASSIFIER}.onnx"
        export_dense(target, paths, np.random.default_rng(study.seed), "probabilities", classes=CLASSES)
    if (directory / WORKSPACE_FILE).is_file():
        _export_likelihood(folder, json.loads((directory / WORKSPACE_FILE).read_bytes()))
    _export_counts(folder, tables["couplings"])


def _export_counts(folder: Path, couplings: Sequence[Mapping[str, Any]]) -> None:
    """For each decay, the one bin of the method that counts it most precisely with the paper's tag rates."""
    counted = [row for row in couplings if row.get("tagged_signal") is not None]
    for decay in DECAY_NAMED.values():
        rows = [row for row in counted if row["decay"] == decay.name]
        if not rows:
            continue
        best = min(rows, key=lambda row: row["value"])
        template = counting_template(decay.strength, decay.template, best["tagged_signal"], best["tagged_background"])
        likelihood = workspace({"events": template}, poi=decay.strength, measurement="couplings")
        _export_likelihood(folder / f"counting-{decay.name}", likelihood)


def _export_likelihood(folder: Path, likelihood: Workspace) -> None:
    folder.mkdir(exist_ok=True)
    (folder / WORKSPACE_FILE).write_text(json.dumps(likelihood), encoding="utf-8")
    write_datacard(folder, likelihood, [])
