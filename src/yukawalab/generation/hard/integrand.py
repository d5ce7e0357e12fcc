"""A process's matrix element on its phase space: weighted points, and the events that they stand for."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from yukawalab.arrays import Floats, Ints
from yukawalab.generation.hard.amplitudes.matrix_element import MatrixElement
from yukawalab.generation.hard.amplitudes.mechanism_fraction import MechanismFraction
from yukawalab.generation.hard.diagrams import diagrams_of
from yukawalab.generation.hard.events import Events
from yukawalab.generation.hard.history import Histories, choose
from yukawalab.generation.hard.laboratory import to_laboratory
from yukawalab.generation.hard.mechanisms import ALL, mechanisms_of
from yukawalab.generation.hard.phase_space.channels import channels_of
from yukawalab.generation.hard.phase_space.grid import Grid
from yukawalab.generation.hard.phase_space.points import Points, draw_points
from yukawalab.generation.hard.process import HardProcess


@dataclass(frozen=True)
class Trials:
    """The points that pass the cuts."""

    points: Points
    squares: Floats  # |M|², by beam helicity, outcome and point
    weight: Floats  # fb; their sum over the number of trials is the cross section


class Integrand:
    def __init__(self, process: HardProcess) -> None:
        self.process = process
        self.matrix_element = MatrixElement(diagrams_of(process.final), process.masses)
        is_whole = process.mechanism == ALL or len(mechanisms_of(process.final)) == 1
        self.fraction = None if is_whole else MechanismFraction(process.final, process.masses, process.mechanism)
        self.channels = channels_of(process)
        self.histories = Histories(process, self.matrix_element.flows)
        self.shares = np.array(process.beams.helicity_shares)

    def trials(self, grid: Grid, count: int, rng: np.random.Generator) -> Trials:
        beams = self.process.beams
        energies = np.full((count, 2), beams.energy / 2)
        if beams.spread:
            energies *= 1 + beams.spread * rng.standard_normal((count, 2))
        points = draw_points(self.channels, grid.weights, grid.probabilities, energies, rng)
        squares = self.matrix_element(points.momenta)
        if self.fraction:
            squares = squares * self.fraction(points.momenta)[:, None]
        mean_square = np.einsum("b,bop->p", self.shares, squares)
        return Trials(points, squares, points.weight * mean_square / self.process.identical_orderings)

    def events(self, trials: Trials, rows: Ints, pdg: tuple[int, ...], rng: np.random.Generator) -> Events:
        """Some of the trials, whose weight must not be zero, with the flavours `pdg`."""
        points = Points(*(column[rows] for column in trials.points))  # type: ignore[arg-type]
        momenta, photons = to_laboratory(points, self.process.final, rng)
        squares = trials.squares[:, :, rows]
        outcomes = choose(np.einsum("b,bop->op", self.shares, squares), rng)
        chosen = squares[:, outcomes, np.arange(len(rows))].T
        partners, mothers = self.histories.choose(momenta, outcomes, rng)
        return Events(
            pdg=pdg,
            masses=tuple(self.matrix_element.masses[2:].tolist()),
            weight=trials.weight[rows],
            momenta=momenta,
            photons=photons,
            beam_energies=points.beam_energies,
            helicity_weights=chosen / (chosen @ self.shares)[:, None],
            spins=self.matrix_element.spins[outcomes],
            partners=partners,
            mothers=mothers,
        )


@lru_cache(maxsize=512)
def integrand_of(process: HardProcess) -> Integrand:
    return Integrand(process)
