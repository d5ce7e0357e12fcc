"""Templates for the mixing angle, and the precision that they give.

Events are binned in the predicted (c_cos/c0, c_sin/c0). A bin holds the sums of its events' true
coefficients, so its expected content is exact at every φ whatever made the predictions: a poor model costs
only precision. These sums have the shape (blocks, bins, 3), where blocks are independent parts of the sample.
"""

import math

import numpy as np

from yukawalab.arrays import Floats, Ints
from yukawalab.inference.counting import Estimate
from yukawalab.inference.jackknife import BLOCKS, jackknife

ANGLE_BINS = 16
REFERENCE_EVENTS = 1000
_MOST_RINGS = 8
_EVENTS_FOR_A_RING = 1200
_LEAST_C0 = 1e-3


def harmonics(phi: float | Floats) -> Floats:
    """(1, cos 2φ, sin 2φ) along the first axis: `coefficients @ harmonics(phi)` is the spin weight."""
    double = 2 * np.asarray(phi, dtype=float)
    return np.stack([np.ones_like(double), np.cos(double), np.sin(double)])


def modulation(predicted: Floats) -> np.ndarray:
    """(c_cos + i c_sin)/c0. Its real part is the scalar-against-pseudoscalar score."""
    c0, c_cos, c_sin = predicted.T
    return np.asarray((c_cos + 1j * c_sin) * (1 / np.maximum(c0, _LEAST_C0)))


def ring_edges(predicted: Floats, events: int) -> Floats:
    """Sizes of the modulation that part `predicted` evenly, into as many rings as `events` can fill."""
    rings = min(max(events // _EVENTS_FOR_A_RING, 1), _MOST_RINGS)
    return np.asarray(np.quantile(np.abs(modulation(predicted)), np.arange(1, rings) / rings))


def bin_index(predicted: Floats, edges: Floats) -> Ints:
    values = modulation(predicted)
    ring = np.searchsorted(edges, np.abs(values))
    sector = np.rint(np.angle(values) / (2 * math.pi) * ANGLE_BINS).astype(int) % ANGLE_BINS
    return np.asarray(ring * ANGLE_BINS + sector)


def fill_templates(index: Ints, bins: int, true: Floats, groups: Ints) -> Floats:
    """Events of one group, which may be correlated, share a block."""
    block = groups % BLOCKS
    cell = block * bins + index
    sums = [np.bincount(cell, coefficient, BLOCKS * bins) for coefficient in true.T]
    return np.stack(sums, axis=-1, dtype=float).reshape(BLOCKS, bins, 3)


def information(templates: Floats, phi: float = 0.0) -> float:
    """Fisher information on φ in one event.

    A bin's slope is squared only across different blocks, or its noise would count as information.
    """
    contents = templates @ harmonics(phi)
    content_slopes = templates @ np.array([0.0, -2 * math.sin(2 * phi), 2 * math.cos(2 * phi)])
    total = contents.sum()
    fractions = contents.sum(axis=0) / total
    slopes = (content_slopes - fractions * content_slopes.sum(axis=1, keepdims=True)) / total
    blocks = len(templates)
    across_blocks = slopes.sum(axis=0) ** 2 - (slopes**2).sum(axis=0)
    squares = across_blocks * blocks / (blocks - 1)
    is_filled = fractions > 0
    return float(np.sum(squares[is_filled] / fractions[is_filled]))


def precision(templates: Floats, fraction: float = 1.0) -> Estimate | None:
    """σ(φ) in degrees at φ = 0 for `REFERENCE_EVENTS`, of which `fraction` are in the templates.

    None if the sample is too small to show any sensitivity.
    """
    value, error = jackknife(lambda blocks: information(templates[blocks]))
    if not value > 3 * error:
        return None
    sigma = math.degrees(1 / math.sqrt(REFERENCE_EVENTS * fraction * value))
    return Estimate(sigma, sigma * error / (2 * value))


def sample_information(predicted: Floats, true: Floats) -> float:
    """For choosing between models: the information in the mean modulation, averaged over φ = 0 and 45°.

    It needs no bins, whose noise would hide a small difference between two models on the same events.
    """
    values = modulation(predicted)
    observables = np.column_stack([values.real, values.imag])
    c0 = true[:, 0]
    cos_and_sin = true[:, 1:]
    slopes = 2 * np.sum(observables * cos_and_sin, axis=0)
    variances = c0 @ observables**2
    return float(np.mean(slopes**2 / np.maximum(variances, 1e-300)) / c0.sum())
