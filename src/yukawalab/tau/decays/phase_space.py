"""The hadronic decay rate as a density on the unit cube: the pions' mass, then two Dalitz variables."""

import functools
import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.errors import InputError
from yukawalab.kinematics.lorentz import Vector, boost, dot3, store, two_body_momentum_squared
from yukawalab.tau.decays.currents import Current, hadronic_current
from yukawalab.tau.modes import FERMI_CONSTANT, LEPTON, TAU_MASS, V_UD, Mode, current_code, mode_named

Point = tuple[float, float, float]

_CELLS_ON_AN_AXIS = 40
# The density is smooth over a cell, so this factor on its largest corner bounds it. Each draw is checked.
_ENVELOPE_MARGIN = 1.2


@compiled()
def split(parent_mass: float, mass_a: float, mass_b: float, cosine: float) -> tuple[Vector, Vector, float]:
    """Two daughters in the x-z plane of their parent's rest frame, and their two-body phase space."""
    squared = two_body_momentum_squared(parent_mass**2, mass_a, mass_b)
    k = math.sqrt(squared)
    x, z = k * math.sqrt(1 - cosine**2), k * cosine
    a, b = (math.sqrt(squared + mass_a**2), x, 0.0, z), (math.sqrt(squared + mass_b**2), -x, 0.0, -z)
    return a, b, k / (4 * math.pi * parent_mass)


@compiled()
def _place_pions(point: Point, masses: Floats, pions: Floats) -> tuple[float, float]:
    """Fill `pions` in their common rest frame. Return their mass, and the phase space per unit cube."""
    if len(masses) == 1:
        store(pions[0], (masses[0], 0.0, 0.0, 0.0))
        return masses[0], 1.0
    threshold = masses[0] + masses[1] + (masses[2] if len(masses) == 3 else 0.0)
    total = threshold + point[0] * (TAU_MASS - threshold)
    volume = total * (TAU_MASS - threshold) / math.pi
    if len(masses) == 2:
        a, b, two_body = split(total, masses[0], masses[1], 1.0)
        store(pions[0], a)
        store(pions[1], b)
        return total, volume * two_body
    # This map is flat at both ends, which smooths the square-root edges of the Dalitz plot.
    u = point[1]
    pair_mass = masses[1] + masses[2] + u * u * (3 - 2 * u) * (total - threshold)
    pair, bachelor, outer = split(total, pair_mass, masses[0], 1.0)
    a, b, inner = split(pair_mass, masses[1], masses[2], 2 * point[2] - 1)
    store(pions[0], bachelor)
    store(pions[1], boost(a, pair))
    store(pions[2], boost(b, pair))
    return total, volume * outer * inner * pair_mass * 6 * u * (1 - u) * (total - threshold) / math.pi


@compiled()
def neutrino_energy(pions_mass: float) -> float:
    """The neutrino's energy in the rest frame of the pions."""
    return (TAU_MASS**2 - pions_mass**2) / (2 * pions_mass)


@compiled()
def current_strengths(hadrons: Current) -> tuple[float, float]:
    """|J⁰|² and the square of the spatial part of J."""
    real, imaginary = hadrons
    return real[0] ** 2 + imaginary[0] ** 2, dot3(real, real) + dot3(imaginary, imaginary)


@compiled()
def rate_density(point: Point, masses: Floats, mode: int, current: int, pions: Floats) -> tuple[float, float, Current]:
    """ω dΦ averaged over the neutrino's direction, with the pions' mass and current. Fills `pions`."""
    pions_mass, volume = _place_pions(point, masses, pions)
    hadrons = hadronic_current(pions, mode, current)
    scalar, vector = current_strengths(hadrons)
    energy = neutrino_energy(pions_mass)
    mean_omega = 2 * energy * pions_mass * (scalar + vector) + 4 * energy**2 * (scalar + vector / 3)
    return mean_omega * volume * (1 - pions_mass**2 / TAU_MASS**2) / (8 * math.pi), pions_mass, hadrons


@compiled()
def _density_on_grid(axes: tuple[Floats, Floats, Floats], masses: Floats, mode: int, current: int) -> Floats:
    density = np.empty((len(axes[0]), len(axes[1]), len(axes[2])))
    pions = np.empty((len(masses), 4))
    for i, j, k in np.ndindex(density.shape):
        point = float(axes[0][i]), float(axes[1][j]), float(axes[2][k])
        density[i, j, k] = rate_density(point, masses, mode, current, pions)[0]
    return density


def _density(mode: Mode, current: int, nodes: Floats, idle: Floats) -> Floats:
    """The density at `nodes` along the axes that the mode uses, and at `idle` along the others."""
    used = {1: 0, 2: 1, 3: 3}[mode.size]
    first, second, third = (nodes if axis < used else idle for axis in range(3))
    return _density_on_grid((first, second, third), np.array(mode.masses), mode.code, current)


@functools.cache
def partial_width(mode: str, current: str = "std") -> float:
    """The width of a hadronic mode in GeV, by Gauss-Legendre quadrature."""
    decay = mode_named(mode)
    if decay.code == LEPTON:
        raise InputError(f"partial widths are computed for the hadronic modes, not for {mode}")
    nodes, weights = np.polynomial.legendre.leggauss(48)
    integral = _density(decay, current_code(current, decay), (nodes + 1) / 2, np.array([0.5]))
    for length in reversed(integral.shape):
        integral = integral @ (weights / 2 if length > 1 else np.ones(1))
    identical_pions = 2 if decay.size == 3 else 1
    return float(integral) * (FERMI_CONSTANT * V_UD) ** 2 / (2 * TAU_MASS * identical_pions)


class Envelope(NamedTuple):
    """A bound on the density that is constant in each cell of a grid."""

    heights: Floats  # (cells, cells, cells)
    cumulative: Floats  # of the flattened heights, ending at 1
    guide: Ints  # guide[int(u * len(guide))] is a cell at or before the one where `cumulative` passes u


@functools.cache
def envelope(mode: Mode, current: int) -> Envelope:
    heights = _density(mode, current, np.linspace(0, 1, _CELLS_ON_AN_AXIS + 1), np.array([0.0, 1.0]))
    for axis in range(3):
        heights = np.lib.stride_tricks.sliding_window_view(heights, 2, axis=axis).max(axis=-1)
    heights = np.ascontiguousarray(_ENVELOPE_MARGIN * heights)
    cumulative = np.cumsum(heights)
    cumulative /= cumulative[-1]
    return Envelope(heights, cumulative, np.searchsorted(cumulative, np.arange(heights.size) / heights.size))
