"""The mean spin coefficients of an event given what was measured, with the neutrinos integrated out.

In light-front coordinates the Higgs mass ties the two taus only through P₁⁺ P₂⁺, so

    ⟨c⟩ ∝ ∫ d log P₁⁺  (constraint on the Higgs momentum)  c(A₁(P₁⁺), A₂(P₂⁺))

where each A sums over one tau's true pions and neutrino azimuth. So the taus' costs add, not multiply.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from yukawalab.arrays import Floats, Mask, compiled
from yukawalab.kinematics.lorentz import Vector, add, load, mass, on_shell, scale
from yukawalab.tau.integral.constraint import Density, HiggsConstraint, by_address
from yukawalab.tau.integral.light_front import (
    Axes,
    accommodating_tau_mass,
    own_axes_coefficients,
    pair_axes,
    plus_product,
    unit_plus,
)
from yukawalab.tau.integral.one_tau import (
    DRAW_COLUMNS,
    IMPORTANCE,
    LEAST_PLUS,
    MOST_PLUS,
    decay_moments,
    draw_pions,
    normal_draws,
)
from yukawalab.tau.measured import (
    MeasuredPairs,
    MeasuredTaus,
    Resolutions,
    TauResolutions,
    track_precisions,
)
from yukawalab.tau.modes import TAU_MASS, current_code

_CELLS_FOR_A_NODE = 4
_EVENTS_IN_A_CHUNK = 2000
_FEWER_DRAWS = 4  # exact pions, and a lone track, need draws mainly for the azimuth


class _Taus(NamedTuple):
    """One tau of each event, as a compiled loop takes it."""

    pions: Floats
    widths: Floats
    impacts: Floats
    impact_precisions: Floats  # 1/σ²
    charge: Floats
    masses: Floats
    deviates: Floats  # normal, one set for each draw of the true pions
    mode: int


class _Settings(NamedTuple):
    higgs_mass: float
    current: int
    nodes: int


class Integral(NamedTuple):
    coefficients: Floats  # (events, 3): the means of c0, c_cos and c_sin
    polarimeters: Floats  # (events, 2, 3): each tau's mean h, in its own light-front axes
    effective_draws: Floats  # (events, 2): few of them mean a noisy answer
    solved: Mask  # false where the tau or Higgs mass had to give way


@compiled()
def _visible(taus: _Taus, event: int) -> Vector:
    total = (0.0, 0.0, 0.0, 0.0)
    for index in range(len(taus.masses)):
        total = add(total, on_shell(taus.pions[event, index], taus.masses[index]))
    return total


@compiled()
def _draws(taus: _Taus, event: int, current: int, axes: Axes, relaxed: bool) -> Floats:
    """When `relaxed`, the pions are taken as measured, and the tau as heavy enough to give them."""
    tau_mass = accommodating_tau_mass(mass(_visible(taus, event))) if relaxed else TAU_MASS
    widths = np.zeros((len(taus.masses), 3)) if relaxed else taus.widths[event]
    draws = np.empty((len(taus.deviates), DRAW_COLUMNS))
    count = draw_pions(
        taus.pions[event],
        widths,
        taus.impacts[event],
        taus.impact_precisions[event],
        taus.masses,
        taus.mode,
        current,
        tau_mass,
        axes,
        taus.deviates,
        draws,
    )
    return draws[:count]


@compiled()
def _reach(draws: Floats) -> tuple[float, float]:
    """The range of the tau's P⁺."""
    least = math.inf
    most = 0.0
    for row in draws:
        least = min(least, row[LEAST_PLUS])
        most = max(most, row[MOST_PLUS])
    return least, most


@compiled()
def _support(draws: Floats, low: float, high: float) -> float:
    """The summed importance of the draws that allow a P⁺ between `low` and `high`."""
    total = 0.0
    for index in range(len(draws)):
        if draws[index, LEAST_PLUS] < high and draws[index, MOST_PLUS] > low:
            total += draws[index, IMPORTANCE]
    return total


@compiled()
def _effective_count(draws: Floats) -> float:
    total = squares = 0.0
    for row in draws:
        total += row[IMPORTANCE]
        squares += row[IMPORTANCE] ** 2
    return total**2 / squares


@compiled()
def _nodes(
    draws1: Floats,
    draws2: Floats,
    product: float,
    directions: tuple[Vector, Vector],
    density: Density,
    measured: Floats,
    constants: Floats,
    count: int,
) -> tuple[Floats, Floats]:
    """Values of P₁⁺ and their weights, crowded where a coarse scan finds the integrand; empty if nowhere."""
    least1, most1 = _reach(draws1)
    least2, most2 = _reach(draws2)
    low = max(least1, product / most2)
    high = min(most1, product / least2)
    cells = _CELLS_FOR_A_NODE * count
    prior = np.empty(cells)
    proposal = np.empty(cells)
    if not low < high:
        return prior[:0], prior[:0]

    growth = (high / low) ** (1 / cells)
    edge = low
    total = 0.0
    for cell in range(cells):
        centre = edge * math.sqrt(growth)
        higgs = add(scale(centre, directions[0]), scale(product / centre, directions[1]))
        prior[cell] = density(higgs, measured, constants)
        support = _support(draws1, edge, edge * growth) * _support(draws2, product / (edge * growth), product / edge)
        # The square root keeps nodes in the tails, where the impact parameters may yet point.
        proposal[cell] = math.sqrt(prior[cell] * support)
        total += proposal[cell]
        edge *= growth
    if not total > 0:
        return prior[:0], prior[:0]

    plus = np.empty(count)
    weights = np.empty(count)
    cell = 0
    passed = 0.0
    for node in range(count):
        target = (node + 0.5) / count * total
        while passed + proposal[cell] < target:
            passed += proposal[cell]
            cell += 1
        plus[node] = low * growth ** (cell + (target - passed) / proposal[cell])
        weights[node] = prior[cell] / proposal[cell]
    return plus, weights


@compiled()
def _nearest_product(draws1: Floats, draws2: Floats, product: float) -> float:
    """The P₁⁺ P₂⁺ closest to the Higgs boson's that lies well inside what the pions allow."""
    least1, most1 = _reach(draws1)
    least2, most2 = _reach(draws2)
    margin = (most1 * most2 / (least1 * least2)) ** 0.05
    return float(min(max(product, least1 * least2 * margin), most1 * most2 / margin))


@compiled()
def _average(weights: Floats, moments1: Floats, moments2: Floats, coefficients: Floats, polarimeters: Floats) -> bool:
    """Fill one event's zeroed `coefficients` and `polarimeters` with means over the nodes. False if none counts."""
    total = 0.0
    for node in range(len(weights)):
        weight = weights[node] * moments1[node, 0] * moments2[node, 0]
        if weight > 0:
            h1 = scale(1 / moments1[node, 0], load(moments1[node]))
            h2 = scale(1 / moments2[node, 0], load(moments2[node]))
            at_node = own_axes_coefficients(h1, h2)
            for index in range(3):
                coefficients[index] += weight * at_node[index]
                polarimeters[0, index] += weight * h1[index + 1]
                polarimeters[1, index] += weight * h2[index + 1]
            total += weight
    if not total > 0:
        return False
    for index in range(3):
        coefficients[index] /= total
        polarimeters[0, index] /= total
        polarimeters[1, index] /= total
    return True


@compiled(nogil=True)
def _integrate(
    first: _Taus,
    second: _Taus,
    density: Density,
    measured: Floats,
    constants: Floats,
    settings: _Settings,
    start: int,
    stop: int,
    result: Integral,
) -> None:
    """Fill the rows from `start` to `stop` of `result`, which begins as zeros."""
    for event in range(start, stop):
        visible1 = _visible(first, event)
        visible2 = _visible(second, event)
        axes1, axes2 = pair_axes(visible1, visible2)
        directions = unit_plus(visible1, axes1), unit_plus(visible2, axes2)
        for relaxed in (False, True):
            draws1 = _draws(first, event, settings.current, axes1, relaxed)
            draws2 = _draws(second, event, settings.current, axes2, relaxed)
            product = plus_product(settings.higgs_mass)
            if relaxed:
                product = _nearest_product(draws1, draws2, product)
            plus, weights = _nodes(
                draws1, draws2, product, directions, density, measured[event], constants, settings.nodes
            )
            moments1 = decay_moments(draws1, first.charge[event], plus)
            for node in range(len(plus)):
                plus[node] = product / plus[node]  # P₂⁺
            moments2 = decay_moments(draws2, second.charge[event], plus)
            if _average(weights, moments1, moments2, result.coefficients[event], result.polarimeters[event]):
                result.effective_draws[event, 0] = _effective_count(draws1)
                result.effective_draws[event, 1] = _effective_count(draws2)
                result.solved[event] = not relaxed
                break
        else:
            result.coefficients[event, 0] = 1.0  # nothing is known, as for two taus in exactly one direction


def _contiguous(values: Floats) -> Floats:
    return np.array(values, dtype=float, order="C")


def _for_the_loop(tau: MeasuredTaus, widths: TauResolutions, samples: int) -> _Taus:
    if tau.mode.size == 1 or not widths.pions.any():
        samples //= _FEWER_DRAWS
    elif not all(tau.mode.charged):
        samples *= 2
    impacts, impact_precisions = track_precisions(tau, widths)
    return _Taus(
        pions=_contiguous(tau.pions),
        widths=_contiguous(widths.pions),
        impacts=impacts,
        impact_precisions=impact_precisions,
        charge=_contiguous(tau.charge),
        masses=np.array(tau.mode.masses),
        deviates=normal_draws(samples, tau.mode.size),
        mode=tau.mode.code,
    )


def integrate_neutrinos(
    pairs: MeasuredPairs,
    resolutions: Resolutions,
    constraint: HiggsConstraint,
    current: str = "std",
    samples: int = 64,
    nodes: int = 8,
) -> Integral:
    """Integrate over both neutrinos and the pions' errors, on all cores. Every event gets a finite answer.

    Impact parameters enter where `pairs` has them. `samples` counts the draws of a tau's true pions, doubled
    if it has a π0, and `nodes` the values of P₁⁺.
    """
    code = current_code(current, *(tau.mode for tau in pairs.taus))
    settings = _Settings(float(constraint.higgs_mass), code, nodes)
    first = _for_the_loop(pairs.taus[0], resolutions.taus[0], samples)
    second = _for_the_loop(pairs.taus[1], resolutions.taus[1], samples)
    density = by_address(constraint.density)
    measured = _contiguous(constraint.measured)
    constants = _contiguous(constraint.constants)
    result = Integral(
        coefficients=np.zeros((pairs.events, 3)),
        polarimeters=np.zeros((pairs.events, 2, 3)),
        effective_draws=np.zeros((pairs.events, 2)),
        solved=np.zeros(pairs.events, dtype=bool),
    )

    def chunk(start: int) -> None:
        stop = min(start + _EVENTS_IN_A_CHUNK, pairs.events)
        _integrate(first, second, density, measured, constants, settings, start, stop, result)

    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        list(pool.map(chunk, range(0, pairs.events, _EVENTS_IN_A_CHUNK)))
    return result
