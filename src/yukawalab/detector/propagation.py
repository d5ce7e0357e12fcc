"""Straight lines and helices from a particle's origin to the surface of the tracking cylinder. Lengths in mm."""

import math
from typing import NamedTuple

from yukawalab.arrays import compiled
from yukawalab.kinematics.constants import CURVATURE_PER_TESLA
from yukawalab.kinematics.lorentz import Vector


class Helix(NamedTuple):
    """A track at its closest approach to the beam, and where it ends."""

    ux: float  # unit vector of p_T at the closest approach
    uy: float
    d0: float
    z0: float
    start: float  # transverse path from there to the particle's origin
    end: float  # the same, to the cylinder's surface
    reach: float  # largest distance from the beam on the way
    x: float  # the point on the surface
    y: float
    z: float


@compiled(inline="always")
def line_exit(p: Vector, origin: Vector, radius: float, half_length: float) -> tuple[float, float, float]:
    pt_squared = p[1] * p[1] + p[2] * p[2]
    outward = origin[1] * p[1] + origin[2] * p[2]
    room = radius * radius - origin[1] * origin[1] - origin[2] * origin[2]
    to_barrel = (math.sqrt(outward * outward + pt_squared * room) - outward) / pt_squared
    to_endcap = (half_length - math.copysign(1.0, p[3]) * origin[3]) / abs(p[3])
    step = min(to_barrel, to_endcap)
    return origin[1] + step * p[1], origin[2] + step * p[2], origin[3] + step * p[3]


@compiled(inline="always")
def helix(p: Vector, origin: Vector, charge: int, field: float, radius: float, half_length: float) -> Helix:
    pt = math.sqrt(p[1] * p[1] + p[2] * p[2])
    ux, uy, slope = p[1] / pt, p[2] / pt, p[3] / pt
    bend = -pt / (charge * CURVATURE_PER_TESLA * field)  # signed radius: dφ/ds = 1/bend
    sense, rho = math.copysign(1.0, bend), abs(bend)
    centre, start = rho, 0.0
    if origin[1] != 0.0 or origin[2] != 0.0:
        centre_x, centre_y = origin[1] - uy * bend, origin[2] + ux * bend
        centre = math.sqrt(centre_x * centre_x + centre_y * centre_y)
        closest_x, closest_y = sense * centre_y / centre, -sense * centre_x / centre
        start = bend * math.atan2(closest_x * uy - closest_y * ux, closest_x * ux + closest_y * uy)
        ux, uy = closest_x, closest_y
    d0, z0 = sense * (rho - centre), origin[3] - start * slope

    end = (half_length - math.copysign(1.0, slope) * z0) / abs(slope)
    if centre + rho > radius:  # r² = centre² + ρ² − 2 ρ centre cos(s/ρ)
        cosine = (centre * centre + rho * rho - radius * radius) / (2 * rho * centre)
        end = min(end, rho * math.acos(min(cosine, 1.0)))
    along, across = bend * math.sin(end / bend), bend * (1 - math.cos(end / bend)) - d0
    x, y = along * ux - across * uy, along * uy + across * ux
    reach = centre + rho if end > math.pi * rho else math.sqrt(x * x + y * y)
    return Helix(ux, uy, d0, z0, start, end, reach, x, y, z0 + end * slope)
