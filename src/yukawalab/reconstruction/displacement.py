"""What the tracks of a jet say of a decay within millimetres of the collision, where they are still straight."""

import math

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.kinematics.constants import K_SHORT_MASS, PION_MASS
from yukawalab.kinematics.lorentz import Vector, add, cross3, dot3, load, mass, norm3, scale, subtract, unit3, with_mass

IMPACT_VARIABLES = (
    "significance", "significance_along", "significance_across", "log_impact", "log_impact_error", "crossing_length",
)  # fmt: skip
VERTEX_VARIABLES = (
    "has_partner", "pair_chi", "pair_length", "pair_significance", "pair_mass", "pair_is_k_short", "pair_pointing",
    "partners", "vertex_mass", "vertex_fraction", "vertex_corrected_mass", "vertex_charge",
)  # fmt: skip
COMPATIBLE = 3.0  # standard deviations between two tracks of one vertex


@compiled()
def impact_vector(p: Vector, d0: float, z0: float) -> Vector:
    """The shortest vector from the collision to a track."""
    pt, direction = math.hypot(p[1], p[2]), unit3(p)
    point = (0.0, d0 * p[2] / pt, -d0 * p[1] / pt, z0)
    return subtract(point, scale(dot3(point, direction), direction))


@compiled()
def impact_variables(impact: Vector, p: Vector, jet: Vector, error: float) -> tuple[float, ...]:
    """A hadron that flew along the jet leaves impacts that point forward, in the plane of track and jet."""
    axis, direction = unit3(jet), unit3(p)
    sine = norm3(cross3(axis, direction)) + 1e-3
    along, across = dot3(impact, axis) / sine, abs(dot3(impact, cross3(axis, direction))) / sine
    length = norm3(impact)
    return (
        math.asinh(length / error),
        math.asinh(along / error),
        math.asinh(across / error),
        math.log1p(length / 0.01),
        math.log(error / 0.005),
        math.asinh(along / sine / 0.2),
    )


@compiled()
def vertex_variables(
    i: int, displaced: Ints, impacts: Floats, momenta: Floats, errors: Floats, charge: Ints, jet: Vector
) -> tuple[float, ...]:
    """Where the displaced track `i` meets its closest partner, and the sum over all the tracks that it meets."""
    closest, least, flight = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0), math.inf, jet
    p, u = with_mass(load(momenta[i]), PION_MASS), unit3(load(momenta[i]))
    total, partners, total_charge = p, 0.0, float(charge[i])
    for j in displaced[displaced != i]:
        partner, gap = with_mass(load(momenta[j]), PION_MASS), subtract(load(impacts[j]), load(impacts[i]))
        v, pair = unit3(partner), add(p, partner)
        normal = cross3(u, v)
        sine, error = norm3(normal) + 1e-6, math.hypot(errors[i], errors[j])
        crossing = add(load(impacts[i]), scale(dot3(cross3(gap, v), normal) / sine**2, u))
        chi, length = abs(dot3(gap, normal)) / sine / error, dot3(crossing, unit3(pair))
        if chi < COMPATIBLE and length > 0:
            total, partners, total_charge = add(total, partner), partners + 1, total_charge + charge[j]
        if chi < least:
            least, flight = chi, crossing
            closest = (
                1.0,
                math.asinh(chi),
                math.asinh(length / 0.2),
                math.asinh(length * sine / error),
                math.log(mass(pair)),
                (charge[i] != charge[j]) * math.exp(-abs(mass(pair) - K_SHORT_MASS) / 0.02),
                math.asinh(norm3(cross3(crossing, unit3(pair))) / error),
            )
    # The least mass of a parent whose unseen daughters balance the momentum across its flight
    unbalanced = norm3(cross3(total, flight)) / (norm3(flight) + 1e-9)
    corrected_mass = math.hypot(mass(total), unbalanced) + unbalanced
    sums = (math.log1p(partners), math.log1p(mass(total)), total[0] / jet[0], math.log1p(corrected_mass))
    return closest + sums + (abs(total_charge),)
