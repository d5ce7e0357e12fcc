"""Yields of weighted events, figures of merit from them, and their errors from the size of the simulation."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from yukawalab.arrays import Floats

LEAST_EFFECTIVE_EVENTS = 10  # of background, in a selection or a bin
Z_95 = 1.96
POISSON_95 = -math.log(0.05)  # upper limit on the mean, when no event is seen

Formula = Callable[[Any, Any], Any]  # of the signal and background yields


class Estimate(NamedTuple):
    value: float
    error: float


def total(weights: Floats, unseen: float = 0.0) -> Estimate:
    """`unseen` is what the sum may lack, from processes that have no event in it."""
    return Estimate(float(weights.sum()), math.sqrt(np.square(weights).sum() + unseen**2))


def effective_events(sums: Any, sums_of_squares: Any) -> Any:
    """(Σw)²/Σw²: the number of unweighted events that would be as precise. 0 for an empty or negative sum."""
    return np.maximum(sums, 0) ** 2 / np.maximum(sums_of_squares, 1e-300)


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    order = np.argsort(values)
    cumulative = np.maximum.accumulate(np.cumsum(weights[order]))  # negative weights make it dip
    indices = np.searchsorted(cumulative, levels * cumulative[-1])
    return np.asarray(values[order][np.minimum(indices, len(values) - 1)])


def weighted_fraction(weights: Floats, passing: Floats) -> Estimate:
    """The weighted mean of `passing`: an efficiency, if that is 0 or 1."""
    mean = float(weights @ passing / weights.sum())
    return Estimate(mean, total(weights * (passing - mean)).error / float(weights.sum()))


def significance(signal: Any, background: Any) -> Any:
    return signal / np.sqrt(np.maximum(signal + background, 1e-300))


def precision(signal: Any, background: Any) -> Any:
    """1σ on μ, from χ = |μ − 1| S/√(S+B)."""
    return 1 / significance(signal, background)


def upper_limit(signal: float, background: float) -> float:
    """The median CLs limit at 95% if μ is in truth zero: the one-bin case of `Likelihood.upper_limit`."""

    def excess(events: float) -> float:
        return 2 * (events - background * math.log1p(events / background)) - Z_95**2

    return float(brentq(excess, 0, Z_95 * math.sqrt(background) + Z_95**2)) / signal


def paper_upper_limit(signal: float, background: float) -> float:
    """The form of arXiv:2202.02534: χ = 1.96, if μ is in truth one."""
    return float(1 + Z_95 * precision(signal, background))


def propagate(formula: Formula, signal: Floats, background: Floats, unseen: float = 0.0) -> Estimate:
    """`formula` of two sums over the same events, each of which may add to both.

    The error includes the change if the background is larger by `unseen`.
    """
    s, b = signal.sum(), background.sum()
    value = float(formula(s, b))
    step_s, step_b = 1e-6 * s, 1e-6 * (abs(b) or s)
    slope_s = (formula(s + step_s, b) - formula(s - step_s, b)) / (2 * step_s)
    slope_b = (formula(s, b + step_b) - formula(s, b - step_b)) / (2 * step_b)
    return Estimate(value, total(slope_s * signal + slope_b * background, formula(s, b + unseen) - value).error)
