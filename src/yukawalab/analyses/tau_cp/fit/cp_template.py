"""The template of the mixing angle, and its expected likelihood for a given number of events and no background."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from scipy.optimize import brentq

from yukawalab.analyses.tau_cp.fit.mixing_angle import harmonics
from yukawalab.arrays import Floats
from yukawalab.inference.likelihood import Likelihood
from yukawalab.inference.templates import Function, Parameter, Template, Term

PHI = "phi"
TOTAL = Parameter("mu", bounds=(0.0, 10.0))  # it floats, so that only the shapes tell φ


@dataclass(frozen=True)
class CpState:
    """The histogram at one angle. Three add up to that at any φ, each times a quadratic form in cos φ, sin φ."""

    name: str
    degrees: float
    cos_cos: int = 0
    sin_sin: int = 0
    sin_cos: int = 0

    def weight(self, phi: float) -> float:
        cos = math.cos(phi)
        sin = math.sin(phi)
        return self.cos_cos * cos * cos + self.sin_sin * sin * sin + self.sin_cos * sin * cos

    @property
    def formula(self) -> str:
        products = {
            "cos({0})*cos({0})": self.cos_cos,
            "sin({0})*sin({0})": self.sin_sin,
            "sin({0})*cos({0})": self.sin_cos,
        }
        formula = "".join(f"{number:+d}*{product}" for product, number in products.items() if number)
        return formula.replace("+1*", "+").replace("-1*", "-").removeprefix("+")

    @property
    def factor_name(self) -> str:
        return f"mu_{self.name}"

    def factor(self, true_phi: float) -> Function:
        phi = Parameter(PHI, nominal=true_phi, bounds=(-math.pi / 2, math.pi / 2))
        return Function(self.factor_name, (phi,), self.weight, self.formula, bounds=(-2.0, 2.0))


EVEN = CpState("even", 0, cos_cos=1, sin_cos=-1)
ODD = CpState("odd", 90, sin_sin=1, sin_cos=-1)
MIXED = CpState("mixed", 45, sin_cos=2)
STATES = (EVEN, ODD, MIXED)


def cp_template(nominal: Floats, variations: Mapping[str, Floats], scale: float, true_phi: float) -> Template:
    """From the sums of coefficients, (bins, 3), times `scale`. `variations` are those at +1σ of each nuisance."""
    terms = []
    for state in STATES:
        weights = scale * harmonics(math.radians(state.degrees))
        shifts = {name: (varied - nominal) @ weights for name, varied in variations.items()}
        terms.append(Term(state.name, nominal @ weights, (TOTAL, state.factor(true_phi)), shifts=shifts))
    return Template(terms)


class ExpectedScan:
    """The profile likelihood of φ, for the `events` that are expected at `true_phi`."""

    def __init__(self, nominal: Floats, variations: Mapping[str, Floats], events: float, true_phi: float) -> None:
        scale = events / (nominal @ harmonics(true_phi)).sum()
        template = cp_template(nominal, variations, scale, true_phi)
        self._likelihood = Likelihood(template)
        self._counts = template.expected()
        self._true_phi = true_phi

    def deviance(self, phi: float) -> float:
        """−2 Δ ln L, profiled over the nuisances and the total."""
        return self._likelihood.fit(self._counts, {PHI: phi}).deviance

    def distance(self, side: int) -> float:
        """How far the 1σ interval reaches below (−1) or above (+1) the true angle; NaN if it does not close."""
        known = {0.0: -1.0}

        def excess(step: float) -> float:
            """√deviance is almost linear in the step, so its root takes few fits to find."""
            if step not in known:
                known[step] = math.sqrt(max(self.deviance(self._true_phi + side * step), 0.0)) - 1
            return known[step]

        if excess(math.pi / 2) <= 0:
            return math.nan
        return float(brentq(excess, 0.0, math.pi / 2, xtol=1e-8))

    def half_width(self) -> float:
        return (self.distance(-1) + self.distance(1)) / 2

    def significance_against_odd(self) -> float:
        return math.sqrt(max(self.deviance(math.pi / 2), 0.0))
