"""The chance that a beam particle keeps the fraction x of its energy after initial-state radiation.

Soft photons are summed to all orders, and hard collinear ones to second order in ε = (α/π) (ln(s/m²) − 1).
"""

import math

from yukawalab.arrays import compiled
from yukawalab.generation.hard.model import ELECTRON, LIGHT_MASSES

THOMSON_ALPHA = 1 / 137.035999  # the photons are real
EULER_GAMMA = 0.5772156649015329


def exponent(energy: float) -> float:
    """ε."""
    return THOMSON_ALPHA / math.pi * (2 * math.log(energy / LIGHT_MASSES[ELECTRON]) - 1)


def soft_norm(epsilon: float) -> float:
    return epsilon * math.exp(epsilon * (0.75 - EULER_GAMMA)) / math.gamma(1 + epsilon)


@compiled()
def regular_part(loss: float, epsilon: float, norm: float) -> float:
    """h in D(x) dx = h(l) l^(ε − 1) dl, where the loss is l = −ln x, and `norm` is `soft_norm`."""
    if loss < 1e-12:
        return norm
    radiated = -math.expm1(-loss)
    x = 1 - radiated
    first_order = -epsilon / 2 * (1 + x)
    second_order = -(epsilon**2) / 8 * (4 * (1 + x) * math.log(radiated) - (1 + 3 * x * x) * loss / radiated + 5 + x)
    return float(x * loss ** (1 - epsilon) * (norm * radiated ** (epsilon - 1) + first_order + second_order))
