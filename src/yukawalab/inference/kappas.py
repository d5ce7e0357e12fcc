"""Coupling modifiers from signal strengths, with a total width that is the sum of the partial widths.

The production and the partial width of the remaining decays are the Standard Model's. In units of its total width,
Γ = Σ BR_i κ_i² + BR_rest, and the strengths are μ_i = κ_i²/Γ and μ_rest = 1/Γ.
"""

import math

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.inference.counting import Estimate


def kappa_information(information: Floats, ratios: Floats) -> Floats:
    """The Fisher information on the κ_i at the Standard Model, from that on the μ_i and, last, μ_rest.

    `ratios` are the BR_i, without the rest.
    """
    slopes = 2 * (np.eye(len(ratios) + 1, len(ratios)) - ratios)  # δμ_i = 2 δκ_i − δΓ
    return np.asarray(slopes.T @ information @ slopes)


def kappa_limit(strength: Estimate, ratio: float, rest: float) -> Estimate | None:
    """κ at a limit on the μ of a decay with the branching `ratio`, while the other measured rates stay as they are.

    Its events then come out of the `rest`, so 1/Γ = 1 − (μ − 1) BR/BR_rest. None if no κ gives so many.
    """
    inverse_width = 1 - (strength.value - 1) * ratio / rest
    if inverse_width <= 0:
        return None
    kappa = math.sqrt(strength.value / inverse_width)
    return Estimate(kappa, kappa / 2 * (1 / strength.value + ratio / rest / inverse_width) * strength.error)
