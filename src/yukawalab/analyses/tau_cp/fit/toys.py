"""Pseudo-experiments for the mixing angle, drawn from other events than those of the templates that fit them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from yukawalab.analyses.tau_cp.fit.mixing_angle import harmonics
from yukawalab.arrays import Floats, Ints
from yukawalab.inference.counting import Estimate
from yukawalab.inference.jackknife import BLOCKS, jackknife

_GRID = np.linspace(-math.pi / 2, math.pi / 2, 720, endpoint=False)
_LEAST_FRACTION = 1e-12


def bin_fractions(template: Floats, phi: float | Floats) -> Floats:
    """The probability of each bin of a (bins, 3) template, with a column for each of several angles."""
    contents = template @ harmonics(phi)
    return np.asarray(np.maximum(contents / contents.sum(axis=0), _LEAST_FRACTION))


def wrapped(angle: Floats | float) -> Floats:
    """φ has the period π."""
    return np.asarray((angle + math.pi / 2) % math.pi - math.pi / 2)


def fit_counts(counts: Floats | Ints, template: Floats) -> tuple[Floats, Floats]:
    """The best φ and its ln L, for each row of counts (experiments, bins).

    With no nuisances ln L is one matrix product, so all experiments are scanned at once, over the whole period.
    """
    scan = counts @ np.log(bin_fractions(template, _GRID))
    best = scan.argmax(axis=1)
    rows = np.arange(len(scan))
    below = scan[rows, (best - 1) % len(_GRID)]
    at = scan[rows, best]
    above = scan[rows, (best + 1) % len(_GRID)]
    # The top of the parabola through these three points, in steps of the grid
    offset = (above - below) / (2 * np.maximum(2 * at - below - above, 1e-300))
    phi = wrapped(_GRID[best] + offset * (_GRID[1] - _GRID[0]))
    return phi, at + (above - below) * offset / 4


class ToyResult(NamedTuple):
    """Angles are in radians. The errors of `bias` and `coverage` include those of the simulated samples."""

    bias: Estimate
    spread: Estimate
    coverage: Estimate


def _expected_shift(template: Floats, source: Floats, phi: float) -> float:
    """The error of the fit to the data that `source` expects at `phi`."""
    (fitted,), _ = fit_counts(bin_fractions(source, phi)[None], template)
    return float(wrapped(fitted - phi))


def _halves(templates: Floats, source: Floats, blocks: Ints) -> tuple[Floats, Floats]:
    even = blocks[blocks % 2 == 0]
    odd = blocks[blocks % 2 == 1]
    return templates[even].sum(axis=0), source[odd].sum(axis=0)


def run_toys(templates: Floats, source: Floats, phi: float, events: int, toys: int, rng: Generator) -> ToyResult:
    """Fit the even blocks of `templates` to experiments drawn from the odd blocks of `source`."""
    template, pool = _halves(templates, source, np.arange(BLOCKS))
    probabilities = bin_fractions(pool, phi)
    counts = rng.multinomial(events, probabilities / probabilities.sum(), size=toys)
    fitted, greatest = fit_counts(counts, template)
    errors = wrapped(fitted - phi)
    spread = float(errors.std())
    at_truth = counts @ np.log(bin_fractions(template, phi))
    covered = float(np.mean(2 * (greatest - at_truth) <= 1))

    sample_error = jackknife(lambda blocks: _expected_shift(*_halves(templates, source, blocks), phi)).error
    # An offset b, here from the samples' noise, lowers a Gaussian interval's coverage by 0.24 (b/σ)².
    lost_coverage = 0.24 * math.sqrt(3) * (sample_error / spread) ** 2
    return ToyResult(
        bias=Estimate(float(errors.mean()), math.hypot(spread / math.sqrt(toys), sample_error)),
        spread=Estimate(spread, spread / math.sqrt(2 * toys)),
        coverage=Estimate(covered, math.hypot(math.sqrt(covered * (1 - covered) / toys), lost_coverage)),
    )


def systematic_shift(templates: Floats, varied: Floats, phi: float) -> Estimate:
    """How far φ moves if the data follow `varied`. Both hold the same events, so most noise cancels."""
    return jackknife(lambda blocks: _expected_shift(templates[blocks].sum(axis=0), varied[blocks].sum(axis=0), phi))
