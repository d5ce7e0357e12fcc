"""|M|², summed over colours and over the helicities that nobody can see."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.generation.hard.amplitudes.currents import Currents
from yukawalab.generation.hard.amplitudes.interpreter import Square, assemble, run
from yukawalab.generation.hard.diagrams import Diagrams, members, parts
from yukawalab.generation.hard.model import COLOURS, TAU

BEAM_HELICITIES = ("LL", "LR", "RL", "RR")  # of the electron and the positron


def beam_helicity_of(right_handed: int) -> int:
    """The index in `BEAM_HELICITIES`, from the set of right-handed legs."""
    return 2 * (right_handed & 1) + (right_handed >> 1 & 1)


class MatrixElement:
    """A particle that `masses` does not list is massless.

    An *outcome* is what an event tells the shower beside its momenta: the helicities of its taus, or its colour flow.
    `spins` has each outcome's helicity of each final particle, or 0, and `flows` its pairs of colour-connected quarks.
    """

    def __init__(self, diagrams: Diagrams, masses: Mapping[int, float]) -> None:
        final = diagrams.particles[2:]
        self.masses = np.array([masses.get(abs(particle), 0.0) for particle in diagrams.particles])
        currents = Currents(diagrams, masses)
        helicities = (0, *parts(currents.fermions), currents.fermions)
        amplitudes = {right_handed: currents.amplitudes(right_handed) for right_handed in helicities}
        flows = sorted({flow for by_flow in amplitudes.values() for flow in by_flow}, key=sorted)
        taus = [leg for leg, particle in enumerate(final, 2) if abs(particle) == TAU]
        outcomes = list(product(product((-1, 1), repeat=len(taus)), flows))

        self.flows = [[tuple(leg - 2 for leg in members(line)) for line in sorted(flow)] for _, flow in outcomes]
        self.spins = np.zeros((len(outcomes), len(final)), np.int8)
        self.spins[:, [leg - 2 for leg in taus]] = [spins for spins, _ in outcomes]
        self._has_interference = len(flows) > 1
        self._columns = len(outcomes) + self._has_interference

        squares = []
        for right_handed, by_flow in amplitudes.items():
            first_column = beam_helicity_of(right_handed) * self._columns
            spins = tuple(1 if right_handed >> leg & 1 else -1 for leg in taus)
            for flow, amplitude in by_flow.items():
                column = first_column + outcomes.index((spins, flow))
                squares.append(Square(column, COLOURS ** len(flow), amplitude, amplitude))
            if len(by_flow) == 2:  # the two flows of four quarks close into a single loop of colour
                squares.append(Square(first_column + len(outcomes), 2 * COLOURS, *by_flow.values()))
        self.program = assemble(currents.algebra, squares)

    def __call__(self, momenta: Floats) -> Floats:
        """By beam helicity, outcome and event. `momenta` is by event and leg, and starts with the beams along ±z."""
        squares = run(self.program, momenta, self.masses, len(BEAM_HELICITIES) * self._columns)
        squares = squares.reshape(len(BEAM_HELICITIES), self._columns, len(momenta))
        if not self._has_interference:
            return squares
        flows, interference = squares[:, :-1], squares[:, -1:]
        total = np.maximum(flows.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        return np.asarray(flows * (1 + interference / total))  # each flow takes its share of the interference
