"""A template as arrays: the mean of each bin, and its slopes, at any value of the parameters and the nuisances.

    mean_b = γ_b Σ_t factors_t(parameters) Π_n (1 + change_nt)^α_n (counts_tb + Σ_s α_s shift_stb)

The sum is over terms. The α are nuisances, and γ_b = 1 + α_b σ_b stands for MC statistics (Barlow-Beeston lite).
"""

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.inference.templates import MC_STATISTICS, Template

_STEP = 1e-5  # of a parameter, for the slopes of the factors


class BinMeans:
    """A point holds the parameters, then the nuisances of the shapes, of the normalisations, and of each bin."""

    def __init__(self, template: Template) -> None:
        terms = template.terms
        self._terms = terms
        self._counts = np.array([term.counts for term in terms], float)
        self.parameters = list(template.nominal)
        shapes = sorted({name for term in terms for name in term.shifts})
        normalisations = sorted({name for term in terms for name in term.normalisations})

        self._shifts = np.zeros((len(terms), len(shapes), self._counts.shape[1]))
        self._log_changes = np.zeros((len(normalisations), len(terms)))
        for index, term in enumerate(terms):
            for name, shift in term.shifts.items():
                self._shifts[index, shapes.index(name)] = shift
            for name, change in term.normalisations.items():
                self._log_changes[normalisations.index(name), index] = np.log1p(change)
        self._bin_errors = _relative_mc_errors(template)

        self.names = [*self.parameters, *shapes, *normalisations, *[MC_STATISTICS] * len(self._bin_errors)]
        self._shapes = slice(len(self.parameters), len(self.parameters) + len(shapes))
        self._normalisations = slice(self._shapes.stop, self._shapes.stop + len(normalisations))
        self._bins = slice(self._normalisations.stop, len(self.names))
        self.nominal = np.zeros(len(self.names))
        self.nominal[: len(self.parameters)] = list(template.nominal.values())

    def with_slopes(self, point: Floats, varied: list[int]) -> tuple[Floats, Floats]:
        """The means, and a row of slopes for each entry of the point. Of the parameters, only `varied` get theirs."""
        values = dict(zip(self.parameters, point.tolist(), strict=False))
        rates = np.exp(point[self._normalisations] @ self._log_changes)
        histograms = self._counts + point[self._shapes] @ self._shifts
        scales = rates * self._multipliers(values)
        means = scales @ histograms

        slopes = np.zeros((len(point), len(means)))
        for index in varied:
            slopes[index] = (rates * self._multiplier_slopes(values, self.parameters[index])) @ histograms
        slopes[self._shapes] = scales @ self._shifts.swapaxes(0, 1)
        slopes[self._normalisations] = (self._log_changes * scales) @ histograms
        if not len(self._bin_errors):
            return means, slopes
        bin_factors = 1 + point[self._bins] * self._bin_errors
        slopes *= bin_factors
        slopes[self._bins] = np.diag(means * self._bin_errors)
        return means * bin_factors, slopes

    def _multipliers(self, values: dict[str, float]) -> Floats:
        return np.array([term.multiplier(values) for term in self._terms])

    def _multiplier_slopes(self, values: dict[str, float], name: str) -> Floats:
        step = _STEP * max(abs(values[name]), 1.0)
        above = self._multipliers(values | {name: values[name] + step})
        below = self._multipliers(values | {name: values[name] - step})
        return (above - below) / (2 * step)


def _relative_mc_errors(template: Template) -> Floats:
    """σ_b, of the sum of the terms. Empty if MC statistics is no nuisance."""
    variances = [term.variances for term in template.terms if term.variances is not None]
    if not variances:
        return np.zeros(0)
    totals = np.sum([term.counts for term in template.terms], axis=0)
    return np.asarray(np.sqrt(np.sum(variances, axis=0)) / np.where(totals > 0, totals, np.inf))
