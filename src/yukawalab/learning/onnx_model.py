"""Running a stored ONNX model."""

import json
from pathlib import Path

import numpy as np
import onnxruntime

from yukawalab.arrays import Floats
from yukawalab.errors import InputError


class OnnxModel:
    """A model with one input and one output, on one thread."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        content = path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(content, options)
        except Exception:  # onnxruntime's errors have no common class
            raise InputError(f"{path} is damaged: repeat the run, which redoes only that") from None

    @property
    def inputs(self) -> list[str]:
        """The names of the columns of its input."""
        return list(json.loads(self._session.get_modelmeta().custom_metadata_map["inputs"]))

    def __call__(self, inputs: Floats) -> Floats:
        return np.asarray(self._session.run(None, {"inputs": inputs.astype(np.float32)})[0])
