"""The likelihood of a tau's impact parameters, with its flight length integrated out.

A tau of light-front momentum P⁺ that lives for t lifetimes gives track i the impact vector
t (cτ/M) P⁺ (tau's slope − track's slope). The tracks share t, which follows exp(−t).
"""

import math
from typing import NamedTuple

from yukawalab.arrays import Floats, compiled
from yukawalab.kinematics.lorentz import load
from yukawalab.tau.decays.currents import total_momentum
from yukawalab.tau.integral.light_front import Axes, slope, transverse
from yukawalab.tau.modes import TAU_DECAY_LENGTH, TAU_MASS

FLIGHT = TAU_DECAY_LENGTH / TAU_MASS  # mm/GeV
# Impact parameters that no tau direction explains are ignored, so that they cannot leave an event unanswered.
_OUTLIER = 1e-12


class Tracks(NamedTuple):
    """All that the likelihood needs of a tau's tracks. Sums and means are weighted by 1/σ²."""

    precision: float  # Σ 1/σ²
    impact: complex  # mean impact vector
    offset: complex  # slope of all pions, less the tracks' mean slope
    spread: float  # Σ |slope − mean|²/σ²
    convergence: float  # −Σ impact·(slope − mean)/σ², which grows with the flight length
    chi_square: float  # Σ |impact|²/σ²


@compiled()
def summarise_tracks(pions: Floats, impacts: Floats, precisions: Floats, axes: Axes) -> Tracks:
    """`precisions` holds 1/σ² for each pion, and 0 for one without a track."""
    centre = slope(total_momentum(pions), axes)
    precision = squares = products = chi_square = 0.0
    impact = mean = 0j
    for index in range(len(pions)):
        weight = precisions[index]
        if weight > 0:
            own_impact, own_slope = transverse(impacts[index], axes), slope(load(pions[index]), axes) - centre
            precision += weight
            impact += weight * own_impact
            mean += weight * own_slope
            squares += weight * (own_slope.real**2 + own_slope.imag**2)
            products += weight * (own_impact * own_slope.conjugate()).real
            chi_square += weight * (own_impact.real**2 + own_impact.imag**2)
    if precision == 0:
        return Tracks(0.0, 0j, 0j, 0.0, 0.0, 0.0)
    impact, mean = impact * (1 / precision), mean * (1 / precision)
    spread = max(squares - precision * (mean.real**2 + mean.imag**2), 0.0)
    return Tracks(precision, impact, -mean, spread, precision * (impact * mean.conjugate()).real - products, chi_square)


@compiled(forceinline=True, fastmath=True)
def _decay_factor(exponent: float) -> float:
    """exp(−exponent) to 0.1% above `_OUTLIER`, in arithmetic that the compiler can vectorise."""
    x = min(exponent, 60.0) * (-1 / 128)
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(7):
        value *= value
    return value


@compiled(forceinline=True, fastmath=True)
def impact_likelihood(tracks: Tracks, tau_plus: float, kick_x: float, kick_y: float) -> float:
    """∫ dt exp(−t − χ²(t)/2), up to a constant, when the neutrino has this momentum across the pions'."""
    x, y = tau_plus * tracks.offset.real + kick_x, tau_plus * tracks.offset.imag + kick_y
    quadratic = FLIGHT**2 * (tracks.precision * (x * x + y * y) + tau_plus**2 * tracks.spread)
    pull = tracks.precision * (tracks.impact.real * x + tracks.impact.imag * y) + tau_plus * tracks.convergence
    inverse_width = 1 / math.sqrt(2 * quadratic + 1e-12)
    peak = (FLIGHT * pull - 1) * inverse_width
    # exp(z²) erfc(z) for z = |peak|, to 0.4%, in the rational form of Ren and MacKenzie (2007).
    tail = 2.911 / (1.911 * math.sqrt(math.pi) * abs(peak) + math.sqrt(math.pi * peak * peak + 2.911**2))
    tail *= _decay_factor(tracks.chi_square / 2)
    bulk = 2 * _decay_factor(tracks.chi_square / 2 - peak * peak)
    return (bulk - tail if peak > 0 else tail) * inverse_width + _OUTLIER
