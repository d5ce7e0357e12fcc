"""`export` for a tau study: the networks as ONNX, and the fit's templates for pyhf and Combine."""

from pathlib import Path

import numpy as np
from torch import Tensor, nn

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.estimation import load_network
from yukawalab.analyses.tau_cp.estimators.model_files import read_json
from yukawalab.analyses.tau_cp.fit.workspace import write_likelihood
from yukawalab.analyses.tau_cp.trained import trained_models
from yukawalab.analyses.tau_cp.training import Model
from yukawalab.analyses.tau_cp.trials import result_file
from yukawalab.config.tau import TauStudy
from yukawalab.learning.onnx_export import export_onnx
from yukawalab.workflow.results import read_results

EXAMPLE_EVENTS = 64


class Coefficients(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.network(inputs)
        return outputs[:, :3]


def export(study: TauStudy, directory: Path, folder: Path) -> None:
    rng = np.random.default_rng(study.seed)
    for name, paths in trained_models(directory).items():
        for channel, path in paths.items():
            if path.suffix == ".safetensors" and channel in study.channels:
                network, inputs = load_network(path)
                target = folder / channel / f"{path.stem}.{name.trained_on}.onnx"
                target.parent.mkdir(exist_ok=True)
                example = rng.uniform(-1, 1, (EXAMPLE_EVENTS, len(inputs)))
                notes = {"inputs": inputs, "outputs": table.COEFFICIENTS, "channel": channel}
                export_onnx(target, Coefficients(network), example, "coefficients", notes)
    if study.fit:
        _export_likelihood(study, directory, folder)


def _export_likelihood(study: TauStudy, directory: Path, folder: Path) -> None:
    assert study.fit is not None
    measurement, stored = study.main_measurement, {}
    for channel in study.channels:
        model = Model(channel, "best", measurement.inputs, measurement.detector, None)
        stored[channel] = read_json(directory / result_file(model, measurement.detector, "templates"))
    write_likelihood(folder, study.fit, stored, read_results(directory)[1]["samples"], measurement.detector)
