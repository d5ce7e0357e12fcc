"""MC errors of any statistic, from leaving out one block of the sample at a time."""

import math
from collections.abc import Callable

import numpy as np

from yukawalab.arrays import Ints
from yukawalab.inference.counting import Estimate

BLOCKS = 20  # independent parts of a sample


def jackknife(statistic: Callable[[Ints], float], debias: bool = False) -> Estimate:
    """`statistic` takes the indices of the blocks to use. `debias` removes the part of it that falls as 1/events."""
    every = np.arange(BLOCKS)
    value = statistic(every)
    without_each = [statistic(np.delete(every, block)) for block in every]
    bias = (BLOCKS - 1) * (float(np.mean(without_each)) - value) if debias else 0.0
    return Estimate(value - bias, float(np.std(without_each) * math.sqrt(BLOCKS - 1)))
