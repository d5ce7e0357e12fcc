"""Smaller training samples that still stand for the whole."""

import numpy as np
from scipy.optimize import brentq

from yukawalab.arrays import Floats


def thin(weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """New weights with the same expectation, of which about `count` are not zero.

    Events above a level stay as they are; lighter ones are kept in proportion to their weight, at that level.
    """
    sizes = np.abs(weights)
    if np.count_nonzero(sizes) <= count:
        return weights
    low, high = np.log([sizes[sizes > 0].min() / 2, 2 * sizes.sum() / count])
    level = np.exp(brentq(lambda log: np.minimum(sizes / np.exp(log), 1).sum() - count, low, high, xtol=1e-3))
    return np.where(rng.random(len(sizes)) * level < sizes, np.sign(weights) * np.maximum(sizes, level), 0.0)
