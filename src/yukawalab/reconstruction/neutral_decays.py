"""Finding K_S → π+π− and Λ → pπ among an event's tracks. Lengths in mm.

They decay centimetres from the beam, so their tracks are followed as helices. Unfound, they pass for charm.
"""

import math

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.kinematics.constants import CURVATURE_PER_TESLA, K_SHORT_MASS, LAMBDA_MASS, PION_MASS, PROTON_MASS
from yukawalab.kinematics.lorentz import Vector, add, dot3, mass, norm3, unit3, with_mass

K_SHORT, LAMBDA = 310, 3122  # PDG codes
K_SHORT_WINDOW, LAMBDA_WINDOW = 0.015, 0.006  # GeV
SHORTEST_FLIGHT = 4.0  # closer pairs are as likely to be charm
LARGEST_RADIUS = 1000.0  # a real tracker would not find tracks that start further out
POINTING_COSINE = 0.99
LARGEST_GAP = 0.02  # between the two tracks, for each mm of flight: a wrong curvature moves a track far out


@compiled()
def neutral_decays(
    candidates: Ints, momenta: Floats, impacts: Floats, charge: Ints, field: float
) -> list[tuple[int, int, int, Vector]]:
    """Pairs of the rows `candidates`: the positive track, the negative one, the parent's PDG code and momentum.

    `impacts` starts with the columns d0 and z0. No track is used twice, and the closest pairs come first.
    """
    found = []
    for i in candidates[charge[candidates] > 0]:
        for j in candidates[charge[candidates] < 0]:
            first, second = _circle(momenta[i], impacts[i, 0], field), _circle(momenta[j], impacts[j, 0], -field)
            for side in (1.0, -1.0):
                x, y, miss = _crossing(first, second, side)
                positive, z = _arrival(momenta[i], impacts[i, 1], first, x, y)
                negative, other_z = _arrival(momenta[j], impacts[j, 1], second, x, y)
                vertex = (0.0, x, y, z)
                gap = math.hypot(miss, z - other_z) / norm3(vertex)
                if gap < LARGEST_GAP and norm3(vertex) > SHORTEST_FLIGHT and math.hypot(x, y) < LARGEST_RADIUS:
                    species, parent = _parent(positive, negative)
                    if species and dot3(unit3(vertex), unit3(parent)) > POINTING_COSINE:
                        found.append((gap, i, j, species, parent))
    is_used, chosen = np.zeros(len(charge), np.bool_), []
    for _, i, j, species, parent in sorted(found):
        if not (is_used[i] or is_used[j]):
            is_used[i] = is_used[j] = True
            chosen.append((i, j, species, parent))
    return chosen


@compiled()
def _circle(p: Floats, d0: float, charge_times_field: float) -> tuple[float, float, float]:
    """A track's centre and signed radius, which is positive if it turns anticlockwise."""
    pt = math.hypot(p[1], p[2])
    bend = -pt / (CURVATURE_PER_TESLA * charge_times_field)
    return (d0 - bend) * p[2] / pt, (bend - d0) * p[1] / pt, bend


@compiled()
def _crossing(a: tuple[float, ...], b: tuple[float, ...], side: float) -> tuple[float, float, float]:
    """One of the two points where the circles meet, and how far apart they stay if they do not."""
    distance = math.hypot(b[0] - a[0], b[1] - a[1])
    ux, uy = (b[0] - a[0]) / distance, (b[1] - a[1]) / distance
    along = (distance**2 + a[2] ** 2 - b[2] ** 2) / (2 * distance)
    across = side * math.sqrt(max(a[2] ** 2 - along**2, 0.0))
    miss = max(distance - abs(a[2]) - abs(b[2]), abs(abs(a[2]) - abs(b[2])) - distance, 0.0)
    return a[0] + along * ux - across * uy, a[1] + along * uy + across * ux, miss


@compiled()
def _arrival(p: Floats, z0: float, circle: tuple[float, ...], x: float, y: float) -> tuple[Vector, float]:
    """A track's momentum and z where it passes (x, y)."""
    pt, radius = math.hypot(p[1], p[2]), math.copysign(math.hypot(x - circle[0], y - circle[1]), circle[2])
    px, py = -pt * (y - circle[1]) / radius, pt * (x - circle[0]) / radius
    turn = math.atan2(p[1] * py - p[2] * px, p[1] * px + p[2] * py)
    return (0.0, px, py, p[3]), z0 + circle[2] * turn * p[3] / pt


@compiled()
def _parent(positive: Vector, negative: Vector) -> tuple[int, Vector]:
    """The species that fits the pair's mass best, or 0. A Λ's harder track is its proton."""
    as_k_short = add(with_mass(positive, PION_MASS), with_mass(negative, PION_MASS))
    is_antibaryon = norm3(negative) > norm3(positive)
    proton, pion = (negative, positive) if is_antibaryon else (positive, negative)
    as_lambda = add(with_mass(proton, PROTON_MASS), with_mass(pion, PION_MASS))
    k_short_misfit = abs(mass(as_k_short) - K_SHORT_MASS) / K_SHORT_WINDOW
    lambda_misfit = abs(mass(as_lambda) - LAMBDA_MASS) / LAMBDA_WINDOW
    if lambda_misfit < min(k_short_misfit, 1.0):
        return -LAMBDA if is_antibaryon else LAMBDA, as_lambda
    return K_SHORT if k_short_misfit < 1 else 0, as_k_short
