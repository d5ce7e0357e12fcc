"""Coupling modifiers, with a total width that is the sum of the partial widths.

The production and the partial width of the remaining decays are the Standard Model's. In units of its total width,
Γ = Σ BR_i κ_i² + BR_rest, and the strengths are μ_i = κ_i²/Γ and μ_rest = 1/Γ.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from yukawalab.analyses.couplings.decays import HIGGS_DECAYS, HiggsDecay
from yukawalab.inference.counting import Estimate
from yukawalab.inference.templates import Function, Parameter, Template

MODIFIED = tuple(decay for decay in HIGGS_DECAYS if decay.kappa)
KAPPAS = tuple(Parameter(decay.kappa) for decay in MODIFIED if decay.kappa)


def kappa_template(template: Template, ratios: Mapping[str, float]) -> Template:
    """The same histograms, with the rate of every Higgs decay a function of the κs. `ratios` are the BR, by decay."""
    factors = {
        decay.template: (Function(decay.strength, KAPPAS, partial(_strength, decay, ratios)),) for decay in HIGGS_DECAYS
    }
    return Template([replace(term, factors=factors.get(term.name, term.factors)) for term in template.terms])


def _strength(decay: HiggsDecay, ratios: Mapping[str, float], *kappas: float) -> float:
    squares = {modified.name: kappa**2 for modified, kappa in zip(MODIFIED, kappas, strict=True)}
    width = 1 + sum(ratios[name] * (square - 1) for name, square in squares.items())
    return squares.get(decay.name, 1.0) / width


def kappa_limit(strength: Estimate, ratio: float, rest: float) -> Estimate | None:
    """κ at a limit on the μ of a decay with the branching `ratio`, while the other measured rates stay as they are.

    Its events then come out of the `rest`, so 1/Γ = 1 − (μ − 1) BR/BR_rest. None if no κ gives so many.
    """
    inverse_width = 1 - (strength.value - 1) * ratio / rest
    if inverse_width <= 0:
        return None
    kappa = math.sqrt(strength.value / inverse_width)
    slope = kappa / 2 * (1 / strength.value + ratio / rest / inverse_width)
    return Estimate(kappa, slope * strength.error)
