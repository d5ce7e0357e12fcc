"""The binned Poisson likelihood of a template: its fit, and its expected errors and limits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

from yukawalab.arrays import Floats
from yukawalab.inference.bin_means import BinMeans
from yukawalab.inference.information import invert, standard_errors
from yukawalab.inference.templates import Template, Values

LEAST_MEAN = 1e-9  # events in a bin; a lower mean, as negative weights can give, counts as this
EMPTY_MEAN = 1e-6
TOLERANCE = 1e-9  # on the deviance
MOST_STEPS = 100


class BestFit(NamedTuple):
    values: dict[str, float]  # of the parameters
    deviance: float  # −2 ln L, from a model that matches every bin and pulls no nuisance
    has_empty_bin: bool  # the fit ends where a bin's mean vanishes, which is no true minimum


class _Trial(NamedTuple):
    """The likelihood at one point of a fit."""

    point: Floats
    means: Floats
    slopes: Floats
    deviance: float


class Likelihood:
    """All parameters float together, unless a fit is told to fix some."""

    def __init__(self, template: Template) -> None:
        self.template = template
        self._means = BinMeans(template)
        self.parameters = self._means.parameters
        self.nuisances = list(dict.fromkeys(self._means.names[len(self.parameters) :]))
        # The curvature of the Gaussian constraints: 1 for a nuisance, 0 for a parameter
        self._constraints = np.ones(len(self._means.names))
        self._constraints[: len(self.parameters)] = 0

    def information(self, fixed: Sequence[str] = ()) -> Floats:
        """On the parameters, for Asimov data. The nuisances are profiled, but for the `fixed` ones."""
        _, information = self._fisher(self._means.nominal)
        own = np.flatnonzero(self._constraints == 0)
        profiled = np.flatnonzero((self._constraints > 0) & ~np.isin(self._means.names, fixed))
        mixed = information[np.ix_(profiled, own)]
        lost = mixed.T @ np.linalg.solve(information[np.ix_(profiled, profiled)], mixed)
        return np.asarray(information[np.ix_(own, own)] - lost)

    def covariance(self, names: Sequence[str], fixed: Sequence[str] = ()) -> Floats:
        indices = self._indices(names)
        return np.asarray(invert(self.information(fixed))[np.ix_(indices, indices)])

    def errors(self, names: Sequence[str]) -> Floats:
        """1σ on each named parameter; NaN for one that the data do not determine."""
        return np.asarray(standard_errors(self.information())[self._indices(names)])

    def impact(self, nuisance: str, names: Sequence[str]) -> Floats:
        """What fixing the nuisance takes, in quadrature, from the error of each named parameter."""
        reduction = np.diag(self.covariance(names) - self.covariance(names, fixed=[nuisance]))
        return np.asarray(np.sqrt(np.maximum(reduction, 0)))

    def response(self, values: Values) -> Floats:
        """How far one more event in each bin moves the fit of the named parameters, if `values` are true."""
        relative_slopes, information = self._fisher(self._point(values))
        return np.asarray((invert(information) @ relative_slopes)[self._indices(list(values))])

    def upper_limit(self, name: str) -> float:
        """The median CLs limit at 95% if the strength is in truth zero, in the asymptotic approximation.

        There CLs = 2 (1 − Φ(√q)), with q the profile likelihood ratio on the Asimov data.
        """
        counts = self.template.expected({name: 0.0})
        target = float(norm.isf(0.05 / 2))

        def excess(strength: float) -> float:
            return math.sqrt(max(self.fit(counts, {name: strength}).deviance, 0)) - target

        gaussian = target * math.sqrt(self.covariance([name])[0, 0])
        high = 1.5 * gaussian
        while excess(high) < 0:
            high *= 2
        return float(brentq(excess, 0, high, rtol=1e-4))

    def fit(self, counts: Floats, fixed: Values | None = None) -> BestFit:
        """Newton's method converges in a few steps where Minuit, without gradients, takes many seconds."""
        fixed = fixed or {}
        varied = [index for index, name in enumerate(self.parameters) if name not in fixed]
        counts = np.maximum(counts, LEAST_MEAN)
        current = self._trial(self._point(fixed), counts, varied)
        for _ in range(MOST_STEPS):
            better = self._improve(current, counts, varied)
            if better is None:
                values = dict(zip(self.parameters, current.point.tolist(), strict=False))
                return BestFit(values, current.deviance, bool(current.means.min() < EMPTY_MEAN))
            current = better
        raise ArithmeticError(f"The fit did not converge in {MOST_STEPS} steps.")

    def _improve(self, current: _Trial, counts: Floats, varied: list[int]) -> _Trial | None:
        """One step, halved until it lowers the deviance. None at the minimum."""
        point, means, slopes, deviance = current
        ratios = counts / means
        has_events = counts > LEAST_MEAN
        gradient = slopes @ (ratios - 1) - self._constraints * point
        # A bin with no event has no curvature, so it is given the expected one.
        curvatures = np.where(has_events, ratios, 1.0) / means
        hessian = (slopes * curvatures) @ slopes.T + np.diag(self._constraints)
        step = invert(hessian) @ gradient  # a fixed parameter has no slopes, and so takes no step
        while gradient @ step > TOLERANCE:
            trial = self._trial(point + step, counts, varied)
            is_emptied = has_events & (means > LEAST_MEAN) & (trial.means <= LEAST_MEAN)
            if trial.deviance < deviance and not is_emptied.any():
                return trial
            step /= 2
        return None

    def _trial(self, point: Floats, counts: Floats, varied: list[int]) -> _Trial:
        means, slopes = self._floored_means(point, varied)
        excess = means / counts - 1
        poisson = 2 * counts @ (excess - np.log1p(np.maximum(excess, -1 + 1e-16)))  # precise also for many events
        return _Trial(point, means, slopes, float(poisson + self._constraints @ point**2))

    def _fisher(self, point: Floats) -> tuple[Floats, Floats]:
        """The slopes of ln(mean), and the information: the Hessian of −ln L on Asimov data."""
        means, slopes = self._floored_means(point, self._indices(self.parameters))
        relative_slopes = slopes / means
        return relative_slopes, relative_slopes @ slopes.T + np.diag(self._constraints)

    def _floored_means(self, point: Floats, varied: list[int]) -> tuple[Floats, Floats]:
        means, slopes = self._means.with_slopes(point, varied)
        slopes[:, means < LEAST_MEAN] = 0
        return np.maximum(means, LEAST_MEAN), slopes

    def _point(self, values: Values) -> Floats:
        point = self._means.nominal.copy()
        for name, value in values.items():
            point[self.parameters.index(name)] = value
        return point

    def _indices(self, names: Sequence[str]) -> list[int]:
        return [self.parameters.index(name) for name in names]
