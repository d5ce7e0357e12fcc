"""One tau's part of the neutrino integral: a sum over its true pions and its neutrino's azimuth.

For each value of the tau's P⁺ it gives Σ ω L (1, h), where L is the likelihood of what was measured.
"""

import functools
import math

import numpy as np
from scipy.special import ndtri

from yukawalab.arrays import Floats, compiled
from yukawalab.kinematics.lorentz import Vector, add, load, norm3, on_shell, polar_axes, scale, store
from yukawalab.tau.decays.currents import hadronic_current, spin_analyser
from yukawalab.tau.decays.phase_space import current_strengths
from yukawalab.tau.integral.impact_likelihood import Tracks, impact_likelihood, summarise_tracks
from yukawalab.tau.integral.light_front import Axes, to_pion_frame, weighted_polarimeter
from yukawalab.tau.modes import NEUTRAL_PION_MASS

# Without impact parameters four even steps are exact, since ω and ωh are quadratic in cos α and sin α.
AZIMUTHS = 4

# The columns of the table that describes each draw of the true pions.
LEAST_PLUS, MOST_PLUS, IMPORTANCE, _MASS, _ENERGY, _WEIGHT = range(6)
_CURRENT = 6  # eight numbers
_TRACKS = 14  # eight numbers
DRAW_COLUMNS = 22

_GOLDEN_ANGLE = 2 * math.pi / AZIMUTHS * (math.sqrt(5) - 1) / 2


@functools.cache
def normal_draws(count: int, pions: int) -> Floats:
    """Quasi-random normal deviates (count, pions, 3), in opposite pairs.

    Every event uses the same ones, so its answer depends neither on a seed nor on the other events.
    """
    # Roberts' additive sequence, whose steps are the inverse powers of a root of x^(d + 1) = x + 1.
    dimensions, root = 3 * pions, 2.0
    for _ in range(60):
        root = (1 + root) ** (1 / (dimensions + 1))
    half = max(count // 2, 1)
    sequence = np.outer(np.arange(1, half + 1), root ** -np.arange(1.0, dimensions + 1)) % 1
    deviates = ndtri((sequence.argsort(axis=0).argsort(axis=0) + 0.5) / half)
    both = np.concatenate([deviates, -deviates])
    if half > 2 * dimensions:
        both = both @ np.linalg.inv(np.linalg.cholesky(both.T @ both / len(both))).T
    return np.ascontiguousarray(both.reshape(-1, pions, 3))


@compiled()
def _true_pions(bases: Floats, widths: Floats, deviates: Floats, masses: Floats, pions: Floats) -> float:
    """Fill `pions` with one draw about the measured ones. Return its weight in the phase space d³p/E.

    A tracker measures 1/p and a calorimeter has a relative error, so for both p = measured/(1 + σ g).
    """
    weight = 1.0
    for index in range(len(masses)):
        width, deviate = widths[index], deviates[index]
        stretch = 1 / max(1 + width[2] * deviate[2], 0.05)
        turn = add(
            scale(width[0] * deviate[0], load(bases[index, 0])),
            scale(width[1] * deviate[1], load(bases[index, 1])),
        )
        _, x, y, z = scale(stretch, add(load(bases[index, 2]), turn))
        store(pions[index], (math.sqrt(masses[index] ** 2 + x * x + y * y + z * z), x, y, z))
        weight *= stretch**2 if masses[index] == NEUTRAL_PION_MASS else stretch**3
    return weight


@compiled()
def draw_pions(
    measured: Floats,
    widths: Floats,
    impacts: Floats,
    precisions: Floats,
    masses: Floats,
    mode: int,
    current: int,
    tau_mass: float,
    axes: Axes,
    deviates: Floats,
    draws: Floats,
) -> int:
    """Describe each draw that a tau of this mass can give in a row of `draws`. Return how many there are."""
    bases = np.empty((len(masses), 3, 4))
    pions = np.empty((len(masses), 4))
    at_rest = np.empty((len(masses), 4))
    for index in range(len(masses)):
        momentum = on_shell(measured[index], masses[index])
        polar, azimuthal, radial = polar_axes(momentum)
        store(bases[index, 0], scale(norm3(momentum), polar))
        store(bases[index, 1], scale(norm3(momentum), azimuthal))
        store(bases[index, 2], scale(norm3(momentum), radial))
    count = 0
    for deviate in deviates:
        weight = _true_pions(bases, widths, deviate, masses, pions)
        plus, pions_mass = to_pion_frame(pions, masses, axes, at_rest)
        if not pions_mass < tau_mass:
            continue
        hadrons = hadronic_current(at_rest, mode, current)
        tracks = summarise_tracks(pions, impacts, precisions, axes)
        row = draws[count]
        row[LEAST_PLUS] = plus
        row[MOST_PLUS] = plus * (tau_mass / pions_mass) ** 2
        row[_MASS] = pions_mass
        row[_ENERGY] = (tau_mass**2 - pions_mass**2) / (2 * pions_mass)  # the neutrino's, in the pions' rest frame
        row[_WEIGHT] = weight
        row[IMPORTANCE] = weight * sum(current_strengths(hadrons))
        store(row[_CURRENT:], hadrons[0])
        store(row[_CURRENT + 4 :], hadrons[1])
        store(row[_TRACKS:], (tracks.impact.real, tracks.impact.imag, tracks.offset.real, tracks.offset.imag))
        store(row[_TRACKS + 4 :], (tracks.precision, tracks.spread, tracks.convergence, tracks.chi_square))
        count += 1
    return count


@compiled()
def _tracks_of(row: Floats) -> Tracks:
    impact_x, impact_y, offset_x, offset_y = load(row[_TRACKS:])
    precision, spread, convergence, chi_square = load(row[_TRACKS + 4 :])
    return Tracks(precision, complex(impact_x, impact_y), complex(offset_x, offset_y), spread, convergence, chi_square)


@compiled()
def _focus(row: Floats, tracks: Tracks) -> complex:
    """Where the azimuths should crowd: the mean of a wrapped Cauchy density about the impact vector.

    Its half-width grows with the vector's angular error, and with the tracks' distance from the pions' axis.
    """
    length = math.sqrt(tracks.impact.real**2 + tracks.impact.imag**2)
    if length == 0:
        return 0j
    largest_kick = row[_ENERGY] * row[_MASS] / math.sqrt(row[_MASS] * (row[_MASS] + 2 * row[_ENERGY]))
    off_axis = (tracks.offset.real**2 + tracks.offset.imag**2) * (row[LEAST_PLUS] / largest_kick) ** 2
    half_width = math.sqrt(2 / (tracks.precision * length**2) + 4 * off_axis)
    return tracks.impact * (max(1 - half_width, 0.0) / ((1 + half_width) * length))


@compiled(fastmath=True)
def _add_draw(row: Floats, charge: float, turn: complex, points: Floats, sums: Floats) -> None:
    """Add one draw's ω L (1, h) at every point. `points` holds the rows P⁺, cos α and sin α."""
    hadrons = load(row[_CURRENT:]), load(row[_CURRENT + 4 :])
    pions_mass = row[_MASS]
    energy = row[_ENERGY]
    weight = row[_WEIGHT]
    inverse_plus = 1 / row[LEAST_PLUS]
    tracks = _tracks_of(row)
    focus = _focus(row, tracks)
    k0 = spin_analyser(hadrons, (energy, 0.0, 0.0, 0.0), charge)
    kx = spin_analyser(hadrons, (0.0, 1.0, 0.0, 0.0), charge)
    ky = spin_analyser(hadrons, (0.0, 0.0, 1.0, 0.0), charge)
    kz = spin_analyser(hadrons, (0.0, 0.0, 0.0, 1.0), charge)
    for point in range(points.shape[1]):
        tau_plus = points[0, point]
        ratio = max(tau_plus * inverse_plus, 1.0)
        plus = pions_mass * (ratio - 1)
        kick_squared = plus * (2 * energy - plus)
        kick = math.sqrt(max(kick_squared, 0.0))
        # A Möbius map of the circle turns even steps into the wrapped Cauchy density.
        even = complex(points[1, point], points[2, point]) * turn
        denominator = 1 + focus.conjugate() * even
        stretch = 1 / (denominator.real**2 + denominator.imag**2)
        direction = (even + focus) * denominator.conjugate()
        x, y, z = kick * stretch * direction.real, kick * stretch * direction.imag, plus - energy
        factor = weight * ratio * stretch * (1 - focus.real**2 - focus.imag**2) if kick_squared > 0 else 0.0
        if tracks.precision > 0:
            factor *= impact_likelihood(tracks, tau_plus, x, y)
        analyser = add(add(k0, scale(x, kx)), add(scale(y, ky), scale(z, kz)))
        term: Vector = scale(factor, weighted_polarimeter(analyser, (energy, x, y, z), pions_mass, charge))
        sums[0, point] += term[0]
        sums[1, point] += term[1]
        sums[2, point] += term[2]
        sums[3, point] += term[3]


@compiled()
def decay_moments(draws: Floats, charge: float, tau_plus: Floats) -> Floats:
    """Σ ω L (1, hx, hy, hz) at each P⁺, of shape (values, 4)."""
    points = np.empty((3, len(tau_plus) * AZIMUTHS))
    sums = np.zeros((4, len(tau_plus) * AZIMUTHS))
    step = complex(math.cos(_GOLDEN_ANGLE), math.sin(_GOLDEN_ANGLE))
    quarter = 1j
    direction = 1 + 0j
    for point in range(points.shape[1]):
        direction *= quarter if point % AZIMUTHS else step
        points[0, point] = tau_plus[point // AZIMUTHS]
        points[1, point] = direction.real
        points[2, point] = direction.imag
    for row in draws:
        direction *= step
        _add_draw(row, charge, direction, points, sums)
    moments = np.zeros((len(tau_plus), 4))
    for point in range(points.shape[1]):
        for component in range(4):
            moments[point // AZIMUTHS, component] += sums[component, point]
    return moments
