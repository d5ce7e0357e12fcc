"""A network as an ONNX file that needs nothing else: preprocessing inside, and its inputs named."""

import json
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from onnx import helper
from torch import nn

from yukawalab.arrays import Floats
from yukawalab.errors import YukawalabError
from yukawalab.learning.onnx_model import OnnxModel

TOLERANCE = 1e-3


def export_onnx(path: Path, network: nn.Module, example: Floats, output: str, notes: Mapping[str, object]) -> None:
    """The one input is called `inputs`. `notes` become JSON metadata; give the input names under "inputs".

    `example` has at least two rows, on which onnxruntime has to agree with the network.
    """
    network, tensor = network.cpu().eval(), torch.as_tensor(example, dtype=torch.float32)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (tensor,),
            input_names=["inputs"],
            output_names=[output],
            dynamic_shapes=({0: "events"},),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    helper.set_model_props(model, {name: json.dumps(value) for name, value in notes.items()})
    path.write_bytes(model.SerializeToString())
    with torch.no_grad():
        expected = network(tensor).numpy()
    if not np.allclose(OnnxModel(path)(example), expected, rtol=TOLERANCE, atol=TOLERANCE):
        raise YukawalabError(f"{path.name}: onnxruntime does not reproduce the network")
