"""Each variable as a function of a number u between 0 and 1, and back: u and du/d(variable) at a given value."""

import math

from yukawalab.arrays import compiled


@compiled()
def draw_square_mass(u: float, low: float, high: float, mass: float, width: float, offset: float) -> float:
    """As a Breit-Wigner peak if there is a width, and otherwise as ds/(s + offset)."""
    if width > 0:
        start = math.atan((low - mass * mass) / (mass * width))
        end = math.atan((high - mass * mass) / (mass * width))
        return mass * mass + mass * width * math.tan(start + u * (end - start))
    return (low + offset) * math.exp(u * math.log((high + offset) / (low + offset))) - offset


@compiled()
def locate_square_mass(
    s: float, low: float, high: float, mass: float, width: float, offset: float
) -> tuple[float, float]:
    if width > 0:
        scale = mass * width
        start = math.atan((low - mass * mass) / scale)
        span = math.atan((high - mass * mass) / scale) - start
        distance = (s - mass * mass) / scale
        return (math.atan(distance) - start) / span, 1 / (span * scale * (1 + distance * distance))
    span = math.log((high + offset) / (low + offset))
    return math.log((s + offset) / (low + offset)) / span, 1 / (span * (s + offset))


@compiled()
def draw_angle(u: float, peak: float) -> float:
    """y = 1 − cos θ, as dy/(y + peak)."""
    return min(peak * math.expm1(u * math.log(1 + 2 / peak)), 2.0)


@compiled()
def locate_angle(y: float, peak: float) -> tuple[float, float]:
    span = math.log(1 + 2 / peak)
    return math.log(1 + y / peak) / span, 1 / (span * (y + peak))


@compiled()
def momentum_at_rest(total: float, first: float, second: float) -> float:
    """Of either part of a system at rest, from the three masses."""
    product = (total - first - second) * (total + first + second) * (total - first + second) * (total + first - second)
    return math.sqrt(max(product, 0.0)) / (2 * total)


@compiled()
def transfer_range(total: float, first: float, second: float, t_in: float, t_other: float) -> tuple[float, float]:
    """t₀ and the slope in t = t₀ − slope (1 − cos θ), for lines of virtuality `t_in` and `t_other` → two masses.

    t₀ comes from the product of the two ends of the range, since its own formula cancels to nothing near the beam.
    """
    s, s_first, s_second = total * total, first * first, second * second
    energy_in = (s + t_in - t_other) / (2 * total)
    energy_out = (s + s_first - s_second) / (2 * total)
    slope = 2 * math.sqrt(max(energy_in * energy_in - t_in, 0.0)) * momentum_at_rest(total, first, second)
    backward = t_in + s_first - 2 * energy_in * energy_out - slope
    product = (t_in - s_first) * (t_other - s_second)
    product += (t_in + s_second - t_other - s_first) * (t_in * s_second - t_other * s_first) / s
    return product / backward, slope
