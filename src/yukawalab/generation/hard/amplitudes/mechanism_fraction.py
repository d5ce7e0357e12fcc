"""The fraction of a final state's |M|² that belongs to one mechanism."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.generation.hard.amplitudes.algebra import Term
from yukawalab.generation.hard.amplitudes.currents import Currents, Flow
from yukawalab.generation.hard.amplitudes.interpreter import Square, assemble, run
from yukawalab.generation.hard.amplitudes.matrix_element import BEAM_HELICITIES, beam_helicity_of
from yukawalab.generation.hard.diagrams import diagrams_of, parts
from yukawalab.generation.hard.mechanisms import mechanism_of


class MechanismFraction:
    """|M_k|² / Σ |M_j|², over the mechanisms j.

    So the fractions add up to one at each point, none is negative, and each takes its part of the interference.
    """

    def __init__(self, final: tuple[int, ...], masses: Mapping[int, float], mechanism: str) -> None:
        diagrams = diagrams_of(final)
        self.masses = np.array([masses.get(abs(particle), 0.0) for particle in diagrams.particles])
        currents = Currents(diagrams, masses, follow_leptons=True)
        squares = []
        for right_handed in (0, *parts(currents.fermions), currents.fermions):
            terms: dict[tuple[str, Flow], list[Term]] = defaultdict(list)
            for pairs, lines, piece in currents.pieces(right_handed):
                terms[mechanism_of(final, pairs), lines] += piece
            for (own, _), summands in terms.items():
                if amplitude := currents.algebra.sum(summands):
                    column = beam_helicity_of(right_handed) + len(BEAM_HELICITIES) * (own != mechanism)
                    squares.append(Square(column, 1.0, amplitude, amplitude))
        self.program = assemble(currents.algebra, squares)

    def __call__(self, momenta: Floats) -> Floats:
        """By beam helicity and event, for momenta as `MatrixElement` takes them."""
        squares = run(self.program, momenta, self.masses, 2 * len(BEAM_HELICITIES))
        own, others = squares.reshape(2, len(BEAM_HELICITIES), len(momenta))
        return np.asarray(own / np.maximum(own + others, np.finfo(float).tiny))
