"""How often each channel and each bin of its variables is drawn, and how they learn from weighted points."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.generation.hard.phase_space.channels import Channels
from yukawalab.generation.hard.phase_space.points import Points

BINS = 32
EVEN_BINS, EVEN_CHANNELS = 0.02, 0.02  # the share that is spread evenly, so that no density reaches zero
PRIOR_POINTS = 40.0  # a channel's old bins count as this many points
SMOOTHING = (0.1, 0.8, 0.1)


class Grid(NamedTuple):
    weights: Floats  # by channel
    probabilities: Floats  # by channel, dimension and bin

    @classmethod
    def even(cls, channels: Channels) -> Grid:
        count, dimensions = channels.variables_of.shape
        return cls(np.full(count, 1 / count), np.full((count, dimensions, BINS), 1 / BINS))


class BinSums:
    """Sums of a power of the weights. A point counts for every channel, by that channel's share of its density.

    With the power 1 the new grid is the one that is likeliest for the weighted points, which learns fast from few.
    With the power 2 it steps towards the least variance, which cuts the tail of large weights.
    """

    def __init__(self, channels: Channels, grid: Grid, power: float) -> None:
        self.channels, self.grid, self.power = channels, grid, power
        self.sums = np.zeros_like(grid.probabilities)
        self.squares = np.zeros_like(grid.weights)

    def add(self, points: Points, weight: Floats) -> None:
        _fill(self.channels.variables_of, points.bins, points.shares, weight**self.power, self.sums, self.squares)

    def improved(self) -> Grid:
        totals = self.sums[:, 0].sum(axis=1)
        if not totals.any():
            return self.grid
        tiny = np.finfo(float).tiny
        weights = self._step(self.grid.weights, totals)
        shapes = self._step(self.grid.probabilities, convolve1d(self.sums, SMOOTHING, mode="nearest") + tiny)
        effective = (totals**2 / (self.squares + tiny))[:, None, None]
        shapes = (1 - EVEN_BINS) * shapes + EVEN_BINS / BINS
        probabilities = (effective * shapes + PRIOR_POINTS * self.grid.probabilities) / (effective + PRIOR_POINTS)
        return Grid((1 - EVEN_CHANNELS) * weights + EVEN_CHANNELS / len(weights), probabilities)

    def _step(self, old: Floats, sums: Floats) -> Floats:
        new = old * (sums / old) ** (1 / self.power)
        return np.asarray(new / new.sum(axis=-1, keepdims=True))


@compiled()
def _fill(variables_of: Ints, bins: Ints, shares: Floats, scores: Floats, sums: Floats, squares: Floats) -> None:
    for point in range(len(scores)):
        for channel in range(len(variables_of)):
            if shares[point, channel] > 1e-4:
                score = scores[point] * shares[point, channel]
                squares[channel] += score * score
                for dimension in range(variables_of.shape[1]):
                    sums[channel, dimension, bins[point, variables_of[channel, dimension]]] += score
