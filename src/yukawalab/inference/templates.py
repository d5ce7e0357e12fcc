"""What a fit expects in each bin: a sum of histograms, each times functions of the parameters.

A signal strength multiplies its histogram directly. A coupling modifier or a mixing angle acts through functions of
it, so one likelihood and one workspace serve them all.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from yukawalab.arrays import Floats

MC_STATISTICS = "mc_statistics"  # the nuisance with one parameter for each bin
STRENGTH_BOUNDS = (-1e5, 1e5)

Values = Mapping[str, float]  # of parameters, by name


@dataclass(frozen=True)
class Parameter:
    """A free parameter. As a factor, it is a signal strength."""

    name: str
    nominal: float = 1.0
    bounds: tuple[float, float] = STRENGTH_BOUNDS  # for the exported files; our own fit has none

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (self,)

    def value(self, values: Values) -> float:
        return values[self.name]


@dataclass(frozen=True)
class Function:
    """A factor that follows from the parameters."""

    name: str
    parameters: tuple[Parameter, ...]
    evaluate: Callable[..., float]  # takes the parameters' values in their order
    formula: str | None = None  # the same for a datacard, with {0}, {1}, ... for the parameters
    bounds: tuple[float, float] = STRENGTH_BOUNDS

    @property
    def nominal(self) -> float:
        return self.evaluate(*[parameter.nominal for parameter in self.parameters])

    def value(self, values: Values) -> float:
        return self.evaluate(*[values[parameter.name] for parameter in self.parameters])


Factor = Parameter | Function


@dataclass(frozen=True)
class Term:
    """One histogram, and what moves it. A nuisance is in units of its uncertainty, and has a Gaussian constraint."""

    name: str
    counts: Floats  # expected events in each bin, before the factors
    factors: tuple[Factor, ...] = ()
    normalisations: Mapping[str, float] = field(default_factory=dict)  # relative change at +1σ; log-normal
    shifts: Mapping[str, Floats] = field(default_factory=dict)  # change of `counts` at +1σ; linear
    variances: Floats | None = None  # of `counts`, if MC statistics is to be a nuisance

    def multiplier(self, values: Values) -> float:
        product = 1.0
        for factor in self.factors:
            product *= factor.value(values)
        return product

    def with_counts(self, counts: Floats) -> Term:
        """The nuisances keep their relative sizes."""
        ratio = np.divide(counts, self.counts, out=np.zeros(len(counts)), where=self.counts != 0)
        return replace(self, counts=counts, shifts={name: ratio * shift for name, shift in self.shifts.items()})


@dataclass(frozen=True)
class Template:
    terms: Sequence[Term]

    @property
    def factors(self) -> list[Factor]:
        by_name = {factor.name: factor for term in self.terms for factor in term.factors}
        return list(by_name.values())

    @property
    def nominal(self) -> dict[str, float]:
        """The parameters' values in the Standard Model, or whatever else is taken to be true."""
        return {parameter.name: parameter.nominal for factor in self.factors for parameter in factor.parameters}

    @property
    def counts(self) -> dict[str, Floats]:
        return {term.name: term.counts for term in self.terms}

    def expected(self, values: Values | None = None) -> Floats:
        """The events in each bin. Nuisances, and parameters that `values` leaves out, are nominal."""
        values = {**self.nominal, **(values or {})}
        return np.asarray(np.sum([term.multiplier(values) * term.counts for term in self.terms], axis=0))

    def with_counts(self, counts: Mapping[str, Floats]) -> Template:
        return Template([term.with_counts(counts[term.name]) for term in self.terms])

    def with_variances(self, variances: Mapping[str, Floats]) -> Template:
        return Template([replace(term, variances=variances[term.name]) for term in self.terms])

    def without_nuisances(self) -> Template:
        return Template([Term(term.name, term.counts, term.factors) for term in self.terms])


def counting_template(strength: str, signal_name: str, signal: float, background: float) -> Template:
    """One bin, with no nuisances."""
    signal_term = Term(signal_name, np.array([signal]), (Parameter(strength),))
    return Template([signal_term, Term("background", np.array([background]))])
