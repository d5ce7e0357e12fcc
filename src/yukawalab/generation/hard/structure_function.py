"""The chance that a beam particle keeps the fraction x of its energy after initial-state radiation.

    D(x) = N (1 − x)^(ε − 1) [(1 + x²)/2 − (ε/4) ((1 + 3x²)/2 ln x + (1 − x)²)],    ε = (α/π) (ln(s/m²) − 1)

That sums the leading logarithms of soft photons to all orders, and those of hard ones to the second.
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
    """N."""
    return epsilon * math.exp(epsilon * (0.75 - EULER_GAMMA)) / math.gamma(1 + epsilon)


@compiled()
def regular_part(loss: float, epsilon: float, norm: float) -> float:
    """h in D(x) dx = h(l) l^(ε − 1) dl, where the loss is l = −ln x, and `norm` is `soft_norm`."""
    if loss < 1e-12:
        return norm
    radiated = -math.expm1(-loss)
    x = 1 - radiated
    hard = (1 + x * x) / 2 + epsilon / 4 * ((1 + 3 * x * x) / 2 * loss - radiated**2)
    return float(norm * x * (radiated / loss) ** (epsilon - 1) * hard)
