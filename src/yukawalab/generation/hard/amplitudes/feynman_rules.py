"""Spinors, vertices and propagators, component by component.

A spinor has two left-handed components and then two right-handed ones; a barred spinor has them the other way round.
A vector has the components V⁺, V⁻, V_x + i V_y and V_x − i V_y. A vertex with one place open gives a *source*: the
numbers that multiply the components of the missing field. A propagator turns a source into a field. The factors i of a
vertex and of its propagator are taken together, so every coefficient is real.
"""

from collections.abc import Sequence

from yukawalab.generation.hard.amplitudes.algebra import IMAGINARY_UNIT, ONE, Algebra, Term, Value, times
from yukawalab.generation.hard.amplitudes.interpreter import LARGE_SPINOR, SMALL_SPINOR, leg_input
from yukawalab.generation.hard.model import Structure, Vertex

Field = Sequence[Value]

PLUS, MINUS, RIGHT, LEFT = range(4)
METRIC = ((PLUS, MINUS, 0.5), (MINUS, PLUS, 0.5), (RIGHT, LEFT, -0.5), (LEFT, RIGHT, -0.5))
# The entries of γ·V in the chiral representation: row, column, component of V, sign.
SLASH = (
    (2, 0, PLUS, 1.0), (2, 1, LEFT, 1.0), (3, 0, RIGHT, 1.0), (3, 1, MINUS, 1.0),
    (0, 2, MINUS, 1.0), (0, 3, LEFT, -1.0), (1, 2, RIGHT, -1.0), (1, 3, PLUS, 1.0),
)  # fmt: skip


def spinor(leg: int, helicity: int, is_antifermion: bool, is_barred: bool, is_massive: bool) -> Field:
    """u, v, ū or v̄ of an external leg, with a helicity of ±1."""
    spin = -helicity if is_antifermion else helicity
    halves = []
    for chirality in (-1, 1):
        is_large = chirality == spin
        offset = LARGE_SPINOR if is_large else SMALL_SPINOR
        # The beams lie along ±z.
        cosine = None if leg == 1 else leg_input(leg, offset)
        sine, conjugate = (None, None) if leg == 0 else (leg_input(leg, offset + 1), leg_input(leg, offset + 2))
        if is_barred:
            sine, conjugate = conjugate, sine
        half = (cosine, sine) if spin > 0 else (times(-1.0, conjugate), cosine)
        sign = chirality if is_antifermion else 1
        halves.append([times(sign, value) if is_large or is_massive else None for value in half])
    left, right = halves
    return right + left if is_barred else left + right


def dot(algebra: Algebra, a: Field, b: Field) -> Value:
    return algebra.sum((sign, a[i], b[j]) for i, j, sign in METRIC)


def source_terms(
    algebra: Algebra, vertex: Vertex, open_place: int, fields: tuple[Field, Field], momenta: tuple[Field, Field]
) -> list[tuple[int, Term]]:
    """The terms of a source, each with its component. The two fields and their incoming momenta are in vertex order."""
    if vertex.structure is Structure.THREE_VECTORS:
        coupling = -vertex.coupling if open_place == 1 else vertex.coupling  # the vertex is antisymmetric
        return _three_vectors(algebra, coupling, fields, momenta)
    first, second = (place for place in range(3) if place != open_place)
    return [
        (indices[open_place], (coefficient, fields[0][indices[first]], fields[1][indices[second]]))
        for indices, coefficient in _tensor(vertex)
    ]


def _tensor(vertex: Vertex) -> list[tuple[tuple[int, int, int], float]]:
    """A vertex without momenta, as the coefficient of each product of three components."""
    if vertex.structure is Structure.FERMION_VECTOR:
        return [
            ((row, column, component), sign * (vertex.coupling if column < 2 else vertex.right_coupling))
            for row, column, component, sign in SLASH
        ]
    if vertex.structure is Structure.FERMION_SCALAR:
        return [((i, i, 0), vertex.coupling) for i in range(4)]
    return [((i, j, 0), sign * vertex.coupling) for i, j, sign in METRIC]


def _three_vectors(
    algebra: Algebra, coupling: float, fields: tuple[Field, Field], momenta: tuple[Field, Field]
) -> list[tuple[int, Term]]:
    def momentum(first: float, second: float) -> Field:
        return [algebra.sum([(first, k1, ONE), (second, k2, ONE)]) for k1, k2 in zip(*momenta, strict=True)]

    v1, v2 = fields
    pieces = (
        (dot(algebra, v1, v2), momentum(1, -1)),
        (dot(algebra, v1, momentum(1, 2)), v2),  # k₂ − k₃, with k₃ = −k₁ − k₂
        (dot(algebra, v2, momentum(-2, -1)), v1),
    )
    return [(i, (sign * coupling, scalar, vector[j])) for scalar, vector in pieces for i, j, sign in METRIC]


def _pole(algebra: Algebra, momentum: Field, mass: float, width: float) -> Value:
    """1/(q² − M² + iMΓ). A spacelike line keeps its width too, or the photon's gauge cancellation would fail."""
    terms: list[Term] = [(sign, momentum[i], momentum[j]) for i, j, sign in METRIC]
    return algebra.sum([*terms, (-mass * mass, ONE, ONE), (mass * width, IMAGINARY_UNIT, ONE)], reciprocal=True)


def propagate_fermion(
    algebra: Algebra, source: Field, momentum: Field, mass: float, width: float, is_barred: bool
) -> Field:
    """−(γ·q + m) ψ or −ψ̄ (−γ·q + m), over the pole."""
    pole = _pole(algebra, momentum, mass, width)
    terms: list[list[Term]] = [[(-mass, pole, value)] for value in source]
    for row, column, component, sign in SLASH:
        entry = algebra.product(pole, momentum[component])
        if is_barred:
            terms[column].append((sign, entry, source[row]))
        else:
            terms[row].append((-sign, entry, source[column]))
    return [algebra.sum(component) for component in terms]


def propagate_vector(
    algebra: Algebra, source: Field, momentum: Field, mass: float, width: float, is_conserved: bool
) -> Field:
    """In the unitary gauge. The complex mass under q q keeps the photon's Ward identity with massive fermions."""
    pole = _pole(algebra, momentum, mass, width)
    along = None
    if mass and not is_conserved:
        over_mass = algebra.sum([(mass * mass, ONE, ONE), (-mass * width, IMAGINARY_UNIT, ONE)], reciprocal=True)
        divergence = algebra.sum((1.0, value, q) for value, q in zip(source, momentum, strict=True))
        along = algebra.product(divergence, algebra.product(over_mass, pole))
    return [algebra.sum([(1 / sign, pole, source[j]), (-1.0, along, momentum[i])]) for i, j, sign in METRIC]


def without_component(algebra: Algebra, photon: Field, momentum: Field, component: int) -> Field:
    """The gauge transformation A → A − c q that removes one component."""
    c = algebra.product(photon[component], algebra.sum([(1.0, momentum[component], ONE)], reciprocal=True))
    return [None if i == component else algebra.sum([(1.0, photon[i], ONE), (-1.0, c, momentum[i])]) for i in range(4)]
