"""Yields of weighted events, figures of merit from them, and their errors from the size of the simulation."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from yukawalab.arrays import Floats

LEAST_EFFECTIVE_EVENTS = 10  # of background, in a selection or a bin
Z_95 = 1.96
POISSON_95 = -math.log(0.05)  # upper limit on the mean, when no event is seen

Formula = Callable[[Any, Any], Any]  # of the signal and background yields


class Estimate(NamedTuple):
    value: float
    error: float


def total(weights: Floats) -> Estimate:
    return Estimate(float(weights.sum()), math.sqrt(np.square(weights).sum()))


def effective_events(sums: Any, sums_of_squares: Any) -> Any:
    """(Σw)²/Σw²: the number of unweighted events that would be as precise. 0 for an empty or negative sum."""
    return np.maximum(sums, 0) ** 2 / np.maximum(sums_of_squares, 1e-300)


def share(weights: Floats, passing: Floats) -> Estimate:
    """The weighted mean of `passing`: an efficiency, if that is 0 or 1."""
    mean = float(weights @ passing / weights.sum())
    return Estimate(mean, total(weights * (passing - mean)).error / float(weights.sum()))


def significance(signal: Any, background: Any) -> Any:
    return signal / np.sqrt(np.maximum(signal + background, 1e-300))


def precision(signal: Any, background: Any) -> Any:
    """1σ on μ, from χ = |μ − 1| S/√(S+B)."""
    return 1 / significance(signal, background)


def upper_limit(signal: Any, background: Any) -> Any:
    """On μ, at χ = 1.96."""
    return 1 + Z_95 * precision(signal, background)


def propagate(formula: Formula, signal: Floats, background: Floats) -> Estimate:
    """`formula` of two sums over the same events, each of which may add to both."""
    s, b = signal.sum(), background.sum()
    step = 1e-6 * s
    slope_s = (formula(s + step, b) - formula(s - step, b)) / (2 * step)
    slope_b = (formula(s, b + step) - formula(s, b - step)) / (2 * step)
    return Estimate(float(formula(s, b)), total(slope_s * signal + slope_b * background).error)
