"""The tree diagrams of e- e+ → a final state, found from the table of vertices.

Leg 0 is the electron, leg 1 the positron, and the final state follows. A set of legs is an integer with one bit for
each. All particles count as incoming, so an outgoing one appears as its antiparticle.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

from yukawalab.generation.hard.model import ELECTRON, HIGGS, VERTICES, Vertex, antiparticle

BEAMS = 0b11


class Branch(NamedTuple):
    """The sum of all the ways in which some legs merge into one particle."""

    legs: int
    particle: int


class Junction(NamedTuple):
    """Two branches that meet at a vertex, in the vertex's own order. Its third place is open."""

    vertex: Vertex
    open_place: int
    first: Branch
    second: Branch


def members(legs: int) -> list[int]:
    return [leg for leg in range(legs.bit_length()) if legs >> leg & 1]


def parts(legs: int) -> Iterator[int]:
    """Every subset but the empty and the full one."""
    return (part for part in range(1, legs) if part & legs == part)


@cache
def _vertices_by_pair() -> dict[tuple[int, int], list[tuple[Vertex, int]]]:
    table = defaultdict(list)
    for vertex in VERTICES:
        for first, second, open_place in permutations(range(3)):
            pair = vertex.particles[first], vertex.particles[second]
            is_repeat = vertex.particles[open_place] in vertex.particles[:open_place]  # either Z of ZZH
            if first < second and not is_repeat:
                table[pair].append((vertex, open_place))
    return dict(table)


class Diagrams:
    """Each diagram is cut once, at its centre, so that no branch holds more than half of the legs."""

    def __init__(self, final: tuple[int, ...]) -> None:
        self.particles = (ELECTRON, -ELECTRON, *map(antiparticle, final))
        self.all_legs = (1 << len(self.particles)) - 1
        self._merged: dict[int, dict[int, list[Junction]]] = {}
        self.centres = self._find_centres()

    def junctions(self, branch: Branch) -> list[Junction]:
        """The last vertices of a branch. An external leg has none."""
        return self._merge(branch.legs)[branch.particle]

    def propagators(self) -> list[frozenset[Branch]]:
        """The internal lines of each diagram."""
        return [
            lines | others
            for branch, junctions in self.centres.items()
            for lines, others in product(self._lines(branch), self._lines_behind(junctions))
        ]

    def _lines(self, branch: Branch) -> list[frozenset[Branch]]:
        if branch.legs.bit_count() == 1:
            return [frozenset()]
        return [lines | {branch} for lines in self._lines_behind(self.junctions(branch))]

    def _lines_behind(self, junctions: list[Junction]) -> list[frozenset[Branch]]:
        return [
            first | second
            for junction in junctions
            for first, second in product(self._lines(junction.first), self._lines(junction.second))
        ]

    def _merge(self, legs: int) -> dict[int, list[Junction]]:
        if legs not in self._merged:
            found: dict[int, list[Junction]] = {}
            if legs.bit_count() == 1:
                found[self.particles[legs.bit_length() - 1]] = []
            for part in parts(legs):
                for junction in self._join(part, legs ^ part):
                    particle = antiparticle(junction.vertex.particles[junction.open_place])
                    if particle != HIGGS:  # it is stable: its decays belong to the final states that name it
                        found.setdefault(particle, []).append(junction)
            self._merged[legs] = found
        return self._merged[legs]

    def _join(self, first_legs: int, second_legs: int) -> Iterator[Junction]:
        for first, second in product(self._merge(first_legs), self._merge(second_legs)):
            if first != second or first_legs < second_legs:
                for vertex, open_place in _vertices_by_pair().get((first, second), ()):
                    yield Junction(vertex, open_place, Branch(first_legs, first), Branch(second_legs, second))

    def _find_centres(self) -> dict[Branch, list[Junction]]:
        """For each branch that holds the electron, the junctions of the other legs that complete a diagram."""
        centres: dict[Branch, list[Junction]] = {}
        half = len(self.particles) / 2
        for legs in parts(self.all_legs):
            if not legs & 1 or legs.bit_count() > half:
                continue
            others = self.all_legs ^ legs
            for part in parts(others):
                if max(part.bit_count(), (others ^ part).bit_count()) >= half:
                    continue
                for junction in self._join(part, others ^ part):
                    particle = junction.vertex.particles[junction.open_place]
                    if particle in self._merge(legs):
                        centres.setdefault(Branch(legs, particle), []).append(junction)
        return centres


@cache
def diagrams_of(final: tuple[int, ...]) -> Diagrams:
    return Diagrams(final)
