"""Complex numbers that are not known yet. Arithmetic on them writes the steps of a program.

A step is a sum of products of two earlier values, or the reciprocal of such a sum. A zero costs no step, and a step
that differs from an earlier one by a real factor is not repeated. That prunes the helicities that vanish, and shares
currents among the others.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Known(NamedTuple):
    """A real factor times an input or the result of a step."""

    factor: float
    number: int


Value = Known | None  # None is zero
Term = tuple[float, Value, Value]

ONE, IMAGINARY_UNIT = Known(1.0, 0), Known(1.0, 1)


class Step(NamedTuple):
    products: tuple[tuple[int, int], ...]
    coefficients: tuple[float, ...]
    is_reciprocal: bool


def times(factor: float, value: Value) -> Value:
    return Known(factor * value.factor, value.number) if value and factor else None


class Algebra:
    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.steps: list[Step] = []  # the result of step i has the number `inputs` + i
        self._numbers: dict[Step, int] = {}

    def sum(self, terms: Iterable[Term], reciprocal: bool = False) -> Value:
        collected: dict[tuple[int, int], float] = {}
        for coefficient, a, b in terms:
            if a and b and coefficient:
                pair = (a.number, b.number) if a.number < b.number else (b.number, a.number)
                collected[pair] = collected.get(pair, 0.0) + coefficient * a.factor * b.factor
        products = tuple(sorted(pair for pair, coefficient in collected.items() if coefficient))
        if not products:
            return None
        factor = collected[products[0]]
        if len(products) == 1 and products[0][0] == ONE.number and not reciprocal:
            return Known(factor, products[0][1])
        step = Step(products, tuple(collected[pair] / factor for pair in products), reciprocal)
        if step not in self._numbers:
            self._numbers[step] = self.inputs + len(self.steps)
            self.steps.append(step)
        return Known(1 / factor if reciprocal else factor, self._numbers[step])

    def product(self, a: Value, b: Value) -> Value:
        return self.sum([(1.0, a, b)])
