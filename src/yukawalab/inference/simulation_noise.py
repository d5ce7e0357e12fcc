"""What the size of the simulation does to results that are computed from templates."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats

ByTerm = Mapping[str, Floats]  # a value for each bin


class Noise(NamedTuple):
    """Both are relative, and have the shape of the results."""

    error: Floats
    bias: Floats


def simulation_noise(
    results: Callable[[ByTerm], Floats],
    counts: ByTerm,
    variances: ByTerm,
    unseen: ByTerm,
    pairs: int,
    rng: np.random.Generator,
) -> Noise:
    """The MC errors of `results(counts)`, and their bias.

    The counts are varied within their errors in opposite pairs. The differences of a pair give the error, and the
    sums give the bias, as noise makes templates look more distinct than they are. Empty cells can only be too low,
    so they all get their `unseen` events at once, and that change adds to the error in quadrature.
    """
    nominal = results(counts)
    differences = []
    averages = []
    for _ in range(pairs):
        pulls = {name: rng.standard_normal(len(values)) for name, values in counts.items()}
        up = results(_fluctuated(counts, variances, pulls, sign=1)) / nominal
        down = results(_fluctuated(counts, variances, pulls, sign=-1)) / nominal
        differences.append((up - down) / 2)
        averages.append((up + down) / 2)
    scatter = np.sqrt(np.mean(np.square(differences), axis=0))

    filled = {name: values + unseen[name] for name, values in counts.items()}
    from_empty_cells = results(filled) / nominal - 1
    return Noise(error=np.hypot(scatter, from_empty_cells), bias=np.mean(averages, axis=0) - 1)


def _fluctuated(counts: ByTerm, variances: ByTerm, pulls: ByTerm, sign: int) -> dict[str, Floats]:
    """Log-normal, with the given mean and variance, so that no count changes its sign."""
    fluctuated = {}
    for name, values in counts.items():
        log_variance = np.log1p(variances[name] / np.maximum(values**2, 1e-300))
        fluctuated[name] = values * np.exp(sign * np.sqrt(log_variance) * pulls[name] - log_variance / 2)
    return fluctuated
