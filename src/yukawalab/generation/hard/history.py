"""Which fermions of an event form a pair, and from which boson. The shower keeps the mass of each such boson."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.generation.hard.mechanisms import ALL, W_FUSION, WITH_SCATTERED_ELECTRON, diagrams_by_mechanism
from yukawalab.generation.hard.model import ELECTRON, ELECTRON_NEUTRINO, MASSES, WIDTHS, W, Z, charge_in_thirds
from yukawalab.generation.hard.process import HardProcess
from yukawalab.kinematics.momenta import invariant_mass

RESONANT_WITHIN = 15  # widths


def choose(weights: Floats, rng: np.random.Generator) -> Ints:
    """A row for each column, with a chance in proportion to its entry."""
    edges = np.cumsum(weights, axis=0)
    return np.asarray((edges[:-1] < rng.random(weights.shape[1]) * edges[-1]).sum(axis=0))


class Histories:
    """The ways to pair each fermion with an antifermion, such that some diagram makes each pair from a boson."""

    def __init__(self, process: HardProcess, flows: Sequence[Sequence[tuple[int, ...]]]) -> None:
        self.final = final = process.final
        # A scattered beam has no boson of its own, so it borrows the pairings of the other mechanisms.
        self.is_scattered = process.mechanism in (*WITH_SCATTERED_ELECTRON, W_FUSION)
        diagrams = diagrams_by_mechanism(final)[ALL if self.is_scattered else process.mechanism]
        systems = {process.decay_products(line) for lines in diagrams for line in lines}
        self.is_annihilation = process.mechanism != ALL and not self.is_scattered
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
                is_resonant = self._is_resonant(self.final[a], (mass - MASSES[boson]) / WIDTHS[boson])
                mothers[number, :, a] = mothers[number, :, b] = is_resonant * (charge * W or Z)
        chosen = choose(chances, rng)
        return partners[chosen], mothers[chosen, np.arange(count)]

    def _is_resonant(self, fermion: int, widths_from_peak: Floats) -> Mask:
        """A pair of the beams' own generation may have been scattered, not made. Far from the peak it mostly is."""
        if fermion not in (ELECTRON, ELECTRON_NEUTRINO) or self.is_annihilation:
            return np.ones(len(widths_from_peak), bool)
        return (np.abs(widths_from_peak) < RESONANT_WITHIN) & (not self.is_scattered)
