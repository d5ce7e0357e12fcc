"""What the methods with a network have in common."""

from collections.abc import Sequence

import numpy as np

from yukawalab.analyses.tau_cp.estimators.method import NamedNetwork
from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.learning.training import Samples, predict

_TYPICAL_ROWS = 100_000


def typical_inputs(samples: Samples) -> Floats:
    """Enough rows to standardise by."""
    return samples.inputs[np.arange(min(len(samples.inputs), _TYPICAL_ROWS))]


def apply_network(stored: NamedNetwork, names: Sequence[str], values: Floats) -> Floats:
    """`values` has a column for each of `names`. The network takes those that its file lists, in its own order."""
    for name in stored.inputs:
        if name not in names:
            raise InputError(f"the model needs the input {name}, which this version lacks: upgrade yukawalab")
    if list(names) != list(stored.inputs):
        values = values[:, [names.index(name) for name in stored.inputs]]
    return predict(stored.network, values)
