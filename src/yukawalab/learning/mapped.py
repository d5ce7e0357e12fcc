"""Training samples whose inputs stay on disk, so that only a shard has to fit in memory."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import DTypeLike

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.learning.training import Samples


def mapped_samples(
    shards: Iterable[tuple[Floats, Floats, Floats]], folder: Path, dtype: DTypeLike = np.float32
) -> Samples:
    """From each shard's inputs, targets and weights. Rows with an input that is not finite are left out.

    The file in `folder` has no name, and goes with its map.
    """
    targets, weights, row_shape = [], [], tuple[int, ...]()
    with TemporaryFile(dir=folder) as file:
        for inputs, own_targets, own_weights in shards:
            row_shape = inputs.shape[1:]
            is_defined = np.isfinite(inputs).all(axis=tuple(range(1, inputs.ndim)))
            file.write(np.ascontiguousarray(inputs[is_defined], dtype=dtype).data)
            targets.append(own_targets[is_defined].astype(np.float32))
            weights.append(own_weights[is_defined])
        if not np.sum(np.concatenate(weights)) > 0:
            raise InputError("samples: the weights of the selected events do not add up to a positive number")
        file.flush()
        mapped = np.asarray(np.memmap(file, dtype, "r")).reshape(-1, *row_shape)
    return Samples(mapped, np.concatenate(targets), np.concatenate(weights))
