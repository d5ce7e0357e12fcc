"""Training samples whose inputs stay on disk, so that only a shard has to fit in memory."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.learning.training import Samples

_TYPICAL_ROWS = 100_000


def mapped_samples(shards: Iterable[tuple[Floats, Floats, Floats]], folder: Path) -> Samples:
    """From each shard's inputs, targets and weights. The file in `folder` has no name, and goes with its map."""
    targets, weights, columns = [], [], 0
    with TemporaryFile(dir=folder) as file:
        for inputs, own_targets, own_weights in shards:
            is_defined = np.isfinite(inputs).all(axis=1)  # two parallel pions span no plane
            file.write(np.ascontiguousarray(inputs[is_defined], dtype=np.float32).data)
            targets.append(own_targets[is_defined].astype(np.float32))
            weights.append(own_weights[is_defined])
            columns = inputs.shape[1]
        file.flush()
        mapped = np.asarray(np.memmap(file, np.float32, "r")).reshape(-1, columns)
    samples = Samples(mapped, np.concatenate(targets), np.concatenate(weights))
    if not np.sum(np.concatenate(weights)) > 0:
        raise InputError("samples: the weights of the selected events do not add up to a positive number")
    return samples


def typical_inputs(samples: Samples) -> Floats:
    """Enough rows to standardise by."""
    return samples.inputs[np.arange(min(len(samples.inputs), _TYPICAL_ROWS))]
