"""Runs a program on blocks of events. Each value is a row of one number for each event, so the loops vectorise."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.generation.hard.amplitudes.algebra import Algebra, Known
from yukawalab.generation.hard.light_cone import plus_and_minus
from yukawalab.kinematics.lorentz import load

BLOCK = 64  # events
# The inputs are 1 and i, and then for each leg: p⁺, p⁻, p_x + i p_y and p_x − i p_y; √(E + |p|) times cos(θ/2),
# exp(iφ) sin(θ/2) and exp(−iφ) sin(θ/2); and √(E − |p|) times the same three.
CONSTANTS, INPUTS_PER_LEG = 2, 10
MOMENTUM, LARGE_SPINOR, SMALL_SPINOR = 0, 4, 7


def leg_input(leg: int, offset: int) -> Known:
    return Known(1.0, CONSTANTS + INPUTS_PER_LEG * leg + offset)


class Square(NamedTuple):
    """Adds `factor` Re(a b*) to a column of the result."""

    column: int
    factor: float
    a: Known
    b: Known


class Program(NamedTuple):
    rows: int
    steps: Ints  # the row of the result, the end of its products, and whether to take the reciprocal
    products: Ints  # two rows
    coefficients: Floats
    squares: Ints  # a column and two rows
    square_factors: Floats


def assemble(algebra: Algebra, squares: Sequence[Square]) -> Program:
    """Drop the steps that no square needs, and reuse the row of each value after its last use, to stay in the cache."""
    numbered = list(enumerate(algebra.steps, algebra.inputs))
    last_use = {value.number: -1 for square in squares for value in (square.a, square.b)}
    for number, step in reversed(numbered):
        if number in last_use:
            for a, b in step.products:
                last_use.setdefault(a, number)
                last_use.setdefault(b, number)

    row_of = {number: number for number in range(algebra.inputs)}
    rows = algebra.inputs
    free: list[int] = []
    steps: list[tuple[int, int, bool]] = []
    products: list[tuple[int, int]] = []
    coefficients: list[float] = []
    for number, step in numbered:
        if number not in last_use:
            continue
        if not free:
            free.append(rows)
            rows += 1
        row_of[number] = free.pop()
        products += [(row_of[a], row_of[b]) for a, b in step.products]
        coefficients += step.coefficients
        steps.append((row_of[number], len(products), step.is_reciprocal))
        operands = {operand for pair in step.products for operand in pair if operand >= algebra.inputs}
        free += [row_of[operand] for operand in operands if last_use[operand] == number]
    return Program(
        rows,
        np.array(steps, np.uint32).reshape(-1, 3),
        np.array(products, np.uint32).reshape(-1, 2),
        np.array(coefficients),
        np.array([(s.column, row_of[s.a.number], row_of[s.b.number]) for s in squares], np.uint32).reshape(-1, 3),
        np.array([s.factor * s.a.factor * s.b.factor for s in squares]),
    )


def run(program: Program, momenta: Floats, masses: Floats, columns: int) -> Floats:
    """The sums of squares, by column and event, for `momenta` by event and leg."""
    blocks = -(-len(momenta) // BLOCK)
    result = np.zeros((columns, blocks * BLOCK))
    # The rows start on a cache line, or every load would straddle two.
    memory = np.zeros(2 * program.rows * BLOCK + 8)
    start = -memory.ctypes.data % 64 // 8
    real, imaginary = memory[start : start + 2 * program.rows * BLOCK].reshape(2, program.rows, BLOCK)
    real[0], imaginary[1] = 1.0, 1.0
    _run(program, np.ascontiguousarray(momenta), masses, real, imaginary, result)
    return result[:, : len(momenta)]


@compiled(fastmath={"contract"})
def _run(program: Program, momenta: Floats, masses: Floats, real: Floats, imaginary: Floats, result: Floats) -> None:
    steps, products, coefficients, squares = program.steps, program.products, program.coefficients, program.squares
    for start in range(0, len(momenta), BLOCK):
        _load_inputs(momenta[start : start + BLOCK], masses, real, imaginary)
        begin = 0
        for step in range(len(steps)):
            row, end = steps[step, 0], int(steps[step, 1])
            a, b = products[begin, 0], products[begin, 1]
            for i in range(BLOCK):  # the first coefficient is 1
                a_real, a_imaginary, b_real, b_imaginary = real[a, i], imaginary[a, i], real[b, i], imaginary[b, i]
                real[row, i] = a_real * b_real - a_imaginary * b_imaginary
                imaginary[row, i] = a_real * b_imaginary + a_imaginary * b_real
            for term in range(begin + 1, end):
                a, b, coefficient = products[term, 0], products[term, 1], coefficients[term]
                for i in range(BLOCK):
                    a_real, a_imaginary, b_real, b_imaginary = real[a, i], imaginary[a, i], real[b, i], imaginary[b, i]
                    real[row, i] += coefficient * (a_real * b_real - a_imaginary * b_imaginary)
                    imaginary[row, i] += coefficient * (a_real * b_imaginary + a_imaginary * b_real)
            if steps[step, 2]:
                for i in range(BLOCK):
                    inverse_norm = 1.0 / (real[row, i] ** 2 + imaginary[row, i] ** 2)
                    real[row, i] *= inverse_norm
                    imaginary[row, i] *= -inverse_norm
            begin = end
        for square in range(len(squares)):
            a, b, factor = squares[square, 1], squares[square, 2], program.square_factors[square]
            column = result[squares[square, 0], start : start + BLOCK]
            for i in range(BLOCK):
                column[i] += factor * (real[a, i] * real[b, i] + imaginary[a, i] * imaginary[b, i])


@compiled()
def _load_inputs(momenta: Floats, masses: Floats, real: Floats, imaginary: Floats) -> None:
    for leg in range(len(masses)):
        first = CONSTANTS + INPUTS_PER_LEG * leg
        for i in range(len(momenta)):
            p = load(momenta[i, leg])
            energy, x, y, z = p
            real[first, i], real[first + 1, i] = plus_and_minus(p, masses[leg])
            real[first + 2, i], imaginary[first + 2, i] = x, y
            real[first + 3, i], imaginary[first + 3, i] = x, -y

            transverse = math.sqrt(x * x + y * y)
            size = math.sqrt(x * x + y * y + z * z)
            larger = math.sqrt((size + abs(z)) / (2 * size))
            smaller = transverse / (2 * size * larger)  # from sin θ, which keeps its digits near the beam
            cos_half, sin_half = (larger, smaller) if z > 0 else (smaller, larger)
            cos_phi, sin_phi = (x / transverse, y / transverse) if transverse > 0 else (1.0, 0.0)
            root = math.sqrt(energy + size)
            for row, norm in ((first + LARGE_SPINOR, root), (first + SMALL_SPINOR, masses[leg] / root)):
                real[row, i] = norm * cos_half
                real[row + 1, i] = real[row + 2, i] = norm * sin_half * cos_phi
                imaginary[row + 1, i] = norm * sin_half * sin_phi
                imaginary[row + 2, i] = -norm * sin_half * sin_phi
