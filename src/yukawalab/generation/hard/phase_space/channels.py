"""From diagrams to channels. A channel is a list of variables, each drawn with the peak that its propagator has.

A final state is built by splitting a system in two until single particles are left. A channel draws the energy lost to
ISR, the masses of the systems from the smallest up, and then an angle for each split. Channels share their variables.
"""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints
from yukawalab.generation.hard import structure_function
from yukawalab.generation.hard.diagrams import BEAMS, Branch, members
from yukawalab.generation.hard.model import ELECTRON, PHOTON, WIDTHS, Z_MASS, Z, is_fermion
from yukawalab.generation.hard.process import HardProcess

# The kinds of variable.
SOFT_RADIATION, RADIATIVE_RETURN, RADIATION_SHARE, MASS, SCATTERING, DECAY = range(6)
CONTINUUM_SCALE = 25.0  # GeV²: a mass with no pole is drawn as ds/(s + this)
SMALLEST_PEAK = 1e-7  # in 1 − cos θ, between massless particles
SMALLEST_MASSIVE_PEAK = 1e-22


class Coordinate(NamedTuple):
    """Sets of final particles are integers with one bit for each."""

    kind: int
    system: int = 0
    part: int = 0  # one of the two that the system splits into
    others: int = 0  # for a mass, the outside system that is drawn earlier; for an angle, what left the electron before
    mass: float = 0.0  # of the propagator
    width: float = 0.0
    offset: float = 0.0  # what keeps a massless pole finite


class Channels(NamedTuple):
    """All that the compiled loop needs to know of a process."""

    variables_of: Ints  # by channel and dimension
    sets: Ints  # by variable: kind, system, part, others
    poles: Floats  # by variable: mass, width, offset
    lowest_masses: Floats  # by set of final particles
    is_electron: Ints  # by final particle
    electron_mass: float
    electron_energy: float
    electron_tangent: float  # tan²(θ/2) at the cut
    epsilon: float  # of the structure function; 0 without ISR
    soft_norm: float


def channels_of(process: HardProcess) -> Channels:
    channels = sorted({channel for lines in process.diagrams for channel in _Topology(process, lines).channels()})
    variables = sorted({variable for channel in channels for variable in channel})
    numbers = {variable: number for number, variable in enumerate(variables)}
    epsilon = structure_function.exponent(process.beams.energy) if process.beams.isr else 0.0
    return Channels(
        np.array([[numbers[variable] for variable in channel] for channel in channels], np.uint32),
        np.array([variable[:4] for variable in variables]),
        np.array([variable[4:] for variable in variables]),
        np.array(process.lowest_masses),
        np.array([int(abs(particle) == ELECTRON) for particle in process.final]),
        process.masses.get(ELECTRON, 0.0),
        float(process.cuts.electron_energy),
        math.tan(math.radians(process.cuts.electron_degrees) / 2) ** 2,
        epsilon,
        structure_function.soft_norm(epsilon),
    )


class _Topology:
    def __init__(self, process: HardProcess, lines: frozenset[Branch]) -> None:
        self.process = process
        self.everything = (1 << len(process.final)) - 1
        self.decaying: dict[int, int] = {}  # the s-channel particle of a system
        self.exchanged: dict[int, int] = {}  # the t-channel particle, by what has left the electron before it
        for line in lines:
            if (system := process.decay_products(line)) is not None:
                self.decaying[system] = abs(line.particle)
            else:
                side = line.legs >> 2
                self.exchanged[side if line.legs & BEAMS == 0b01 else self.everything ^ side] = abs(line.particle)

    def channels(self) -> list[tuple[Coordinate, ...]]:
        splits = self._scatterings() + self._decays()
        orders = [sorted(splits, key=lambda split: (split.system.bit_count(), -self._width(split.system)))[:-1]]
        if sum(self._width(split.system) > 0 for split in orders[0]) == 2:
            orders.append(orders[0][::-1])  # below their threshold, either of two resonances may be off its peak
        return [(*radiation, *self._masses(order), *splits) for radiation in self._radiations() for order in orders]

    def _width(self, system: int) -> float:
        return WIDTHS.get(self.decaying.get(system, 0), 0.0)

    def _radiations(self) -> list[tuple[Coordinate, ...]]:
        if not self.process.beams.isr:
            return [()]
        losses = [Coordinate(SOFT_RADIATION)]
        resonances = [particle for particle in self.decaying.values() if particle in WIDTHS]
        if self.decaying.get(self.everything) == Z and len(resonances) == 1:
            losses.append(Coordinate(RADIATIVE_RETURN, mass=Z_MASS, width=WIDTHS[Z]))
        return [(loss, Coordinate(RADIATION_SHARE)) for loss in losses]

    def _masses(self, splits: list[Coordinate]) -> list[Coordinate]:
        variables: list[Coordinate] = []
        for split in splits:
            outside = self.everything ^ split.system
            drawn = outside if any(variable.system == outside for variable in variables) else 0
            variable = Coordinate(MASS, split.system, min(split.part, split.system ^ split.part), drawn)
            particle = self.decaying.get(split.system, 0)
            if particle in WIDTHS:
                variable = variable._replace(mass=self.process.masses[particle], width=WIDTHS[particle])
            elif particle != PHOTON:
                variable = variable._replace(offset=CONTINUUM_SCALE)
            variables.append(variable)
        return variables

    def _scatterings(self) -> list[Coordinate]:
        """Peel the chain of t-channel lines from its ends, the sharper peak first."""
        chain = sorted(self.exchanged, key=int.bit_count)
        before, system = 0, self.everything
        splits = []
        while chain:
            from_electron = self._rank(chain[0]) <= self._rank(chain[-1])
            line = chain.pop(0 if from_electron else -1)
            mass, least_width = self._exchange(self.exchanged[line])
            splits.append(Coordinate(SCATTERING, system, line ^ before, before, mass, offset=least_width))
            before, system = (line, system & ~line) if from_electron else (before, line ^ before)
        return splits

    def _rank(self, line: int) -> int:
        particle = self.exchanged[line]
        return 0 if particle == PHOTON else 2 if is_fermion(particle) else 1

    def _exchange(self, particle: int) -> tuple[float, float]:
        """The mass that sets the width of a t-channel peak, and the least width."""
        process = self.process
        if particle == PHOTON:  # a cut on the electron's angle flattens the peak as a mass would
            at_cut = process.beams.energy * math.sin(math.radians(process.cuts.electron_degrees) / 2)
            return at_cut / 2, SMALLEST_MASSIVE_PEAK
        if particle in process.masses:
            return process.masses[particle], SMALLEST_MASSIVE_PEAK
        return 0.0, SMALLEST_PEAK

    def _decays(self) -> list[Coordinate]:
        splits = []
        for system in sorted(self.decaying, key=lambda system: (-system.bit_count(), system)):
            inner = [other for other in self.decaying if other != system and other & system == other]
            part = max(inner, key=lambda other: (other.bit_count(), other), default=1 << members(system)[0])
            splits.append(Coordinate(DECAY, system, part))
        return splits
