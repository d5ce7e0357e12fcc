"""Which fermions of an event form a pair, and from which boson. The shower keeps the mass of each such boson."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from yukawalab.arrays import Floats, Ints
from yukawalab.generation.hard.model import ELECTRON, ELECTRON_NEUTRINO, MASSES, WIDTHS, W, Z, charge_in_thirds
from yukawalab.generation.hard.process import Process
from yukawalab.kinematics.momenta import invariant_mass

RESONANT_WITHIN = 15  # widths


def choose(weights: Floats, rng: np.random.Generator) -> Ints:
    """A row for each column, with a chance in proportion to its entry."""
    edges = np.cumsum(weights, axis=0)
    return np.asarray((edges[:-1] < rng.random(weights.shape[1]) * edges[-1]).sum(axis=0))


class Histories:
    """The ways to pair each fermion with an antifermion, such that some diagram makes each pair from a boson."""

    def __init__(self, process: Process, flows: Sequence[Sequence[tuple[int, ...]]]) -> None:
        self.final = final = process.final
        systems = {process.decay_products(line) for lines in process.diagrams for line in lines}
        fermions = [index for index, particle in enumerate(final) if 0 < particle < Z]
        antifermions = [index for index, particle in enumerate(final) if particle < 0]
        pairings = [list(zip(fermions, order, strict=True)) for order in permutations(antifermions)]
        self.pairings = [pairs for pairs in pairings if all(1 << a | 1 << b in systems for a, b in pairs)]
        # By pairing and outcome of the matrix element: whether it keeps the colour lines whole.
        self.is_allowed = np.array(
            [[set(map(frozenset, flow)) <= set(map(frozenset, pairs)) for flow in flows] for pairs in self.pairings]
        )

    def choose(self, momenta: Floats, outcomes: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The partner and the mother of each particle. Colour decides for quarks, and the nearer peaks for leptons."""
        count, particles = momenta.shape[:2]
        chances = self.is_allowed[:, outcomes].astype(float)
        partners = np.tile(np.arange(particles, dtype=np.int8), (len(self.pairings), 1))
        mothers = np.zeros((len(self.pairings), count, particles), np.int8)
        for number, pairs in enumerate(self.pairings):
            for a, b in pairs:
                partners[number, [a, b]] = b, a
                charge = (charge_in_thirds(self.final[a]) + charge_in_thirds(self.final[b])) // 3
                boson = W if charge else Z
                mass = invariant_mass(momenta[:, a] + momenta[:, b])
                chances[number] /= (mass**2 - MASSES[boson] ** 2) ** 2 + (MASSES[boson] * WIDTHS[boson]) ** 2
                # Far from the peak, a pair of the beams' own generation has mostly been scattered, not made.
                may_be_scattered = self.final[a] in (ELECTRON, ELECTRON_NEUTRINO)
                is_resonant = (abs(mass - MASSES[boson]) < RESONANT_WITHIN * WIDTHS[boson]) | (not may_be_scattered)
                mothers[number, :, a] = mothers[number, :, b] = is_resonant * (charge * W or Z)
        chosen = choose(chances, rng)
        return partners[chosen], mothers[chosen, np.arange(count)]
