"""`export` for a tau study: the networks as ONNX, and the fit's templates for pyhf and Combine."""

from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.best import BEST
from yukawalab.analyses.tau_cp.fit.workspace import write_likelihood
from yukawalab.analyses.tau_cp.json_files import read_json
from yukawalab.analyses.tau_cp.trained import trained_models
from yukawalab.analyses.tau_cp.trials import result_file
from yukawalab.config.tau import Fit, TauStudy
from yukawalab.learning.onnx_export import export_onnx
from yukawalab.workflow.results import read_results

EXAMPLE_EVENTS = 64


def export(study: TauStudy, directory: Path, folder: Path) -> None:
    _export_networks(study, directory, folder)
    if study.fit:
        _export_likelihood(study, study.fit, directory, folder)


def _export_networks(study: TauStudy, directory: Path, folder: Path) -> None:
    rng = np.random.default_rng(study.seed)
    for name, by_channel in trained_models(directory).items():
        for channel, model in by_channel.items():
            stored = model.method.network(model.open())
            if stored is None or channel not in study.channels:
                continue
            target = folder / channel / f"{model.path.stem}.{name.trained_on}.onnx"
            target.parent.mkdir(exist_ok=True)
            example = rng.uniform(-1, 1, (EXAMPLE_EVENTS, len(stored.inputs)))
            notes = {"inputs": stored.inputs, "outputs": table.COEFFICIENTS, "channel": channel}
            export_onnx(target, stored.network, example, "coefficients", notes)


def _export_likelihood(study: TauStudy, fit: Fit, directory: Path, folder: Path) -> None:
    name = BEST.model_name(study.main_measurement)
    templates = {
        channel: read_json(directory / result_file(channel, name, name.trained_on, "templates"))
        for channel in study.channels
    }
    _, tables = read_results(directory)
    write_likelihood(folder, fit, templates, tables["samples"], name.trained_on)
