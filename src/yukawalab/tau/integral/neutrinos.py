"""The mean spin coefficients of an event given what was measured, with the neutrinos integrated out.

In light-front coordinates the Higgs mass ties the two taus only through P₁⁺ P₂⁺, so

    ⟨c⟩ ∝ ∫ d log P₁⁺  (Higgs spectrum) (missing-p_T likelihood)  c(A₁(P₁⁺), A₂(P₂⁺))

where each A sums over one tau's true pions and neutrino azimuth. So the taus' costs add, not multiply.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from yukawalab.arrays import Floats, Mask, compiled
from yukawalab.kinematics.lorentz import Vector, add, load, mass, on_shell, scale
from yukawalab.tau.integral.higgs_spectrum import HiggsSpectrum, higgs_pt_likelihood, production_density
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
    measured_higgs_pt,
    track_precisions,
)
from yukawalab.tau.modes import TAU_MASS, current_code

_CELLS_FOR_A_NODE = 4
_EVENTS_IN_A_CHUNK = 2000
_FEWER_DRAWS = 4  # exact pions, and a lone track, need draws mainly for the azimuth

# Pions, their widths, impact vectors, 1/σ² of those, charges, masses, normal deviates, and the mode.
_Side = tuple[Floats, Floats, Floats, Floats, Floats, Floats, Floats, int]


class Integral(NamedTuple):
    coefficients: Floats  # (events, 3): the means of c0, c_cos and c_sin
    polarimeters: Floats  # (events, 2, 3): each tau's mean h, in its own light-front axes
    effective_draws: Floats  # (events, 2): few of them mean a noisy answer
    solved: Mask  # false where the tau or Higgs mass had to give way


@compiled()
def _visible(side: _Side, event: int) -> Vector:
    total = (0.0, 0.0, 0.0, 0.0)
    for index in range(len(side[5])):
        total = add(total, on_shell(side[0][event, index], side[5][index]))
    return total


@compiled()
def _draws(side: _Side, event: int, current: int, axes: Axes, relaxed: bool) -> Floats:
    """When `relaxed`, the pions are taken as measured, and the tau as heavy enough to give them."""
    pions, widths, impacts, precisions, _, masses, deviates, mode = side
    tau_mass = accommodating_tau_mass(mass(_visible(side, event))) if relaxed else TAU_MASS
    draws = np.empty((len(deviates), DRAW_COLUMNS))
    own_widths = np.zeros((len(masses), 3)) if relaxed else widths[event]
    count = draw_pions(
        pions[event],
        own_widths,
        impacts[event],
        precisions[event],
        masses,
        mode,
        current,
        tau_mass,
        axes,
        deviates,
        draws,
    )
    return draws[:count]


@compiled()
def _reach(draws: Floats) -> tuple[float, float]:
    """The range of the tau's P⁺."""
    least, most = math.inf, 0.0
    for row in draws:
        least, most = min(least, row[LEAST_PLUS]), max(most, row[MOST_PLUS])
    return least, most


@compiled()
def _support(draws: Floats, low: float, high: float) -> float:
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
    higgs_pt: Floats,
    spectrum: tuple[Floats, Floats],
    count: int,
) -> tuple[Floats, Floats]:
    """Values of P₁⁺ and their weights, crowded where a coarse scan finds the integrand; empty if nowhere."""
    (least1, most1), (least2, most2) = _reach(draws1), _reach(draws2)
    low, high = max(least1, product / most2), min(most1, product / least2)
    cells = _CELLS_FOR_A_NODE * count
    prior, proposal = np.empty(cells), np.empty(cells)
    if not low < high:
        return prior[:0], prior[:0]
    growth = (high / low) ** (1 / cells)
    edge, total = low, 0.0
    for cell in range(cells):
        centre = edge * math.sqrt(growth)
        higgs = add(scale(centre, directions[0]), scale(product / centre, directions[1]))
        prior[cell] = production_density(*spectrum, higgs) * higgs_pt_likelihood(higgs, higgs_pt)
        support = _support(draws1, edge, edge * growth) * _support(draws2, product / (edge * growth), product / edge)
        # The square root keeps nodes in the tails, where the impact parameters may yet point.
        proposal[cell] = math.sqrt(prior[cell] * support)
        total += proposal[cell]
        edge *= growth
    if not total > 0:
        return prior[:0], prior[:0]
    plus, weights = np.empty(count), np.empty(count)
    cell, passed = 0, 0.0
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
    (least1, most1), (least2, most2) = _reach(draws1), _reach(draws2)
    margin = (most1 * most2 / (least1 * least2)) ** 0.05
    return float(min(max(product, least1 * least2 * margin), most1 * most2 / margin))


@compiled(nogil=True)
def _integrate(
    first: _Side,
    second: _Side,
    higgs_pt: Floats,
    spectrum: tuple[Floats, Floats],
    higgs_mass: float,
    current: int,
    nodes: int,
    start: int,
    stop: int,
    results: Floats,
) -> None:
    """Fill rows of `results` with the three coefficients, two polarimeters, two draw counts and `solved`."""
    for event in range(start, stop):
        visible1, visible2 = _visible(first, event), _visible(second, event)
        axes1, axes2 = pair_axes(visible1, visible2)
        directions = unit_plus(visible1, axes1), unit_plus(visible2, axes2)
        result = results[event]
        for relaxed in (False, True):
            draws1, draws2 = (
                _draws(first, event, current, axes1, relaxed),
                _draws(second, event, current, axes2, relaxed),
            )
            product = plus_product(higgs_mass)
            if relaxed:
                product = _nearest_product(draws1, draws2, product)
            plus, weights = _nodes(draws1, draws2, product, directions, higgs_pt[event], spectrum, nodes)
            moments1 = decay_moments(draws1, first[4][event], plus)
            for node in range(len(plus)):
                plus[node] = product / plus[node]
            moments2 = decay_moments(draws2, second[4][event], plus)
            total = 0.0
            for node in range(len(plus)):
                weight = weights[node] * moments1[node, 0] * moments2[node, 0]
                if weight > 0:
                    h1, h2 = (
                        scale(1 / moments1[node, 0], load(moments1[node])),
                        scale(1 / moments2[node, 0], load(moments2[node])),
                    )
                    terms = (*own_axes_coefficients(h1, h2), h1[1], h1[2], h1[3], h2[1], h2[2], h2[3])
                    for column in range(9):
                        result[column] += weight * terms[column]
                    total += weight
            if total > 0:
                for column in range(9):
                    result[column] /= total
                result[9], result[10], result[11] = (
                    _effective_count(draws1),
                    _effective_count(draws2),
                    not relaxed,
                )
                break
        else:
            result[0] = 1.0  # nothing is known, as for two taus in exactly one direction


def _kernel_side(tau: MeasuredTaus, widths: TauResolutions, samples: int) -> _Side:
    if tau.mode.size == 1 or not widths.pions.any():
        samples //= _FEWER_DRAWS
    elif not all(tau.mode.charged):
        samples *= 2
    pions, pion_widths, charge = (
        np.array(values, dtype=float, order="C") for values in (tau.pions, widths.pions, tau.charge)
    )
    deviates = normal_draws(samples, tau.mode.size)
    return (
        pions,
        pion_widths,
        *track_precisions(tau, widths),
        charge,
        np.array(tau.mode.masses),
        deviates,
        tau.mode.code,
    )


def integrate_neutrinos(
    pairs: MeasuredPairs,
    resolutions: Resolutions,
    spectrum: HiggsSpectrum,
    current: str = "std",
    samples: int = 64,
    nodes: int = 8,
) -> Integral:
    """Integrate over both neutrinos and the pions' errors, on all cores. Every event gets a finite answer.

    Missing p_T and impact parameters enter where `pairs` has them. `samples` counts the draws of a tau's
    true pions, doubled if it has a π0, and `nodes` the values of P₁⁺.
    """
    code = current_code(current, *(tau.mode for tau in pairs.taus))
    first, second = (
        _kernel_side(tau, widths, samples) for tau, widths in zip(pairs.taus, resolutions.taus, strict=True)
    )
    higgs_pt, results = measured_higgs_pt(pairs, resolutions), np.zeros((pairs.events, 12))
    tables = np.array(spectrum.transverse, dtype=float), np.array(spectrum.rapidity, dtype=float)

    def chunk(start: int) -> None:
        stop = min(start + _EVENTS_IN_A_CHUNK, pairs.events)
        _integrate(first, second, higgs_pt, tables, float(spectrum.higgs_mass), code, nodes, start, stop, results)

    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        list(pool.map(chunk, range(0, pairs.events, _EVENTS_IN_A_CHUNK)))
    return Integral(results[:, :3], results[:, 3:9].reshape(-1, 2, 3), results[:, 9:11], results[:, 11] > 0)
