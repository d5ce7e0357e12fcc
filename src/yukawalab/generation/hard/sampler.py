"""Adapts the phase space of a process, and draws its events."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.generation.hard.cache import cached_arrays
from yukawalab.generation.hard.events import Events
from yukawalab.generation.hard.integrand import Trials, integrand_of
from yukawalab.generation.hard.phase_space.grid import BinSums, Grid
from yukawalab.generation.hard.process import HardProcess

Bias = Callable[[Events], Floats]  # for each event, a number above 0 and at most 1

BATCH = 8192  # trials
MOST_TRIALS = 2000 * BATCH  # in one integration
ADAPTATION_POINTS = 60_000
# The share of the points in each round of adaptation, and the power of the weights that it learns from.
ROUNDS = ((0.04, 1.0), (0.04, 1.0), (0.07, 1.0), (0.1, 1.5), (0.2, 2.0), (0.3, 2.0))
MEASURING_SHARE = 0.25
OVERWEIGHT = 0.005  # the share of the cross section that lies above the ceiling


class CrossSection(NamedTuple):
    value: float  # fb
    error: float


@dataclass(frozen=True)
class Sampler:
    """Events of one process. It can be pickled if its bias can. Make one with `Sampler.adapted`."""

    process: HardProcess  # the representative of all that share its matrix element
    pdg: tuple[int, ...]  # the flavours that were asked for, in that one's order
    grid: Grid
    cross_section: CrossSection
    biased_cross_section: float  # fb: the events that `unweighted` gives for each fb⁻¹
    ceiling: float  # fb: a trial is kept with the chance weight × bias / ceiling
    bias: Bias | None = None

    @classmethod
    def adapted(cls, process: HardProcess, points: int = ADAPTATION_POINTS) -> Sampler:
        """It has its own fixed seed, so a grid from the cache is the one that would be made again."""
        representative, pdg = process.representative()

        def adapt() -> dict[str, Floats]:
            grid = Grid.even(integrand_of(representative).channels)
            start = cls(representative, pdg, grid, CrossSection(0.0, 0.0), 0.0, 0.0)
            sampler = start._adapt(points, np.random.default_rng(0))
            return {**sampler.grid._asdict(), "measured": np.array([*sampler.cross_section, sampler.ceiling])}

        arrays = cached_arrays(__name__, f"{representative!r} {points}", adapt)
        value, error, ceiling = arrays["measured"].tolist()
        if not value:
            raise InputError(f"The cross section of {process.name!r} is zero with these beams and cuts: change them.")
        grid = Grid(arrays["weights"], arrays["probabilities"])
        return cls(representative, pdg, grid, CrossSection(value, error), value, ceiling)

    def biased(self, bias: Bias, rng: np.random.Generator, points: int = ADAPTATION_POINTS) -> Sampler:
        """A sampler whose events are distributed as dσ × bias, and have the weight 1/bias."""
        return replace(replace(self, bias=bias)._adapt(points, rng), cross_section=self.cross_section)

    def integrate(self, precision: float, rng: np.random.Generator) -> CrossSection:
        """To this relative error, or as near as `MOST_TRIALS` come."""
        total = squares = 0.0
        for number, trials in enumerate(self._batches(MOST_TRIALS, rng), 1):
            total += float(trials.weight.sum())
            squares += float(trials.weight @ trials.weight)
            estimate = _estimate(total, squares, number * BATCH)
            if estimate.error < precision * estimate.value:
                break
        return estimate

    def weighted(self, trials: int, rng: np.random.Generator) -> Events:
        """Every trial that passes the cuts. The weights are in fb, and add up to the cross section."""
        integrand = integrand_of(self.process)
        events = Events.joined(
            [
                integrand.events(batch, np.flatnonzero(batch.weight), self.pdg, rng)
                for batch in self._batches(trials, rng)
            ]
        )
        return replace(events, weight=events.weight / trials)

    def unweighted(self, luminosity: float, rng: np.random.Generator) -> Events:
        """The events of some fb⁻¹. Each has the weight 1/bias, and the few above the ceiling their excess as well."""
        integrand = integrand_of(self.process)
        batches = []
        for trials in self._batches(int(luminosity * self.ceiling + rng.random()), rng):
            bar = self.ceiling * rng.random(len(trials.weight))
            rows = np.flatnonzero(trials.weight > bar)  # the bias can only lower a weight, so the rest never need it
            events = integrand.events(trials, rows, self.pdg, rng)
            bias = self._bias_of(events)
            weight = np.maximum(1 / bias, events.weight / self.ceiling)
            batches.append(replace(events, weight=weight)[events.weight * bias > bar[rows]])
        return Events.joined(batches)

    def _batches(self, trials: int, rng: np.random.Generator) -> Iterator[Trials]:
        for start in range(0, max(trials, 1), BATCH):
            yield integrand_of(self.process).trials(self.grid, min(BATCH, trials - start), rng)

    def _bias_of(self, events: Events) -> Floats:
        if self.bias is None or not len(events):
            return np.ones(len(events))
        bias = np.asarray(self.bias(events), float)
        if not np.all((bias > 0) & (bias <= 1)):
            raise ValueError("A bias must be above 0 and at most 1.")
        return bias

    def _biased_weight(self, trials: Trials, rng: np.random.Generator) -> Floats:
        if self.bias is None:
            return trials.weight
        weight, rows = trials.weight.copy(), np.flatnonzero(trials.weight)
        weight[rows] *= self._bias_of(integrand_of(self.process).events(trials, rows, self.pdg, rng))
        return weight

    def _adapt(self, points: int, rng: np.random.Generator) -> Sampler:
        sampler = self
        for share, power in ROUNDS:
            sums = BinSums(integrand_of(self.process).channels, sampler.grid, power)
            for trials in sampler._batches(math.ceil(share * points), rng):
                sums.add(trials.points, sampler._biased_weight(trials, rng))
            sampler = replace(sampler, grid=sums.improved())
        count = math.ceil(MEASURING_SHARE * points)
        weights = np.concatenate([sampler._biased_weight(trials, rng) for trials in sampler._batches(count, rng)])
        measured = _estimate(weights.sum(), float(weights @ weights), count)
        return replace(sampler, cross_section=measured, biased_cross_section=measured.value, ceiling=_ceiling(weights))


def _estimate(total: float, squares: float, trials: int) -> CrossSection:
    return CrossSection(float(total / trials), math.sqrt(max(squares - total**2 / trials, 0.0)) / trials)


def _ceiling(weights: Floats) -> float:
    """The weight above which lies the share `OVERWEIGHT` of the sum."""
    falling = np.sort(np.append(weights, 0.0))[::-1]
    excess = np.cumsum(falling) - falling * np.arange(1, len(falling) + 1)
    return float(np.interp(OVERWEIGHT * falling.sum(), excess, falling))
