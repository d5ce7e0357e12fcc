"""A binned likelihood of signal strengths, built and evaluated with pyhf."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyhf
from scipy.optimize import brentq
from scipy.stats import norm

from yukawalab.arrays import Floats

CHANNEL = "events"
MC_STATISTICS = "mc_statistics"
STRENGTH_LIMIT = 1e5
LEAST_MEAN = 1e-9  # events in a bin
FLAT = 1e-11  # a direction with this share of the largest information has none but rounding errors


@dataclass(frozen=True)
class Templates:
    """Expected events, by sample and bin."""

    yields: Mapping[str, Floats]
    strengths: Mapping[str, str]  # the sample that each signal strength scales
    normalisations: Mapping[str, Mapping[str, float]]  # nuisance → sample → relative change at 1σ
    shapes: Mapping[str, Mapping[str, Floats]]  # nuisance → sample → relative change of each bin at 1σ


def workspace(templates: Templates, scale: float, variances: Mapping[str, Floats] | None, poi: str) -> dict[str, Any]:
    """The pyhf workspace, with every yield times `scale` and Asimov data at the Standard Model.

    `variances` are those of the scaled yields from MC statistics, if it is to be a nuisance.
    """
    samples = []
    for name, unscaled in templates.yields.items():
        expected = scale * unscaled
        modifiers: list[dict[str, Any]] = [
            _modifier(strength, "normfactor", None)
            for strength, sample in templates.strengths.items()
            if sample == name
        ]
        for nuisance, changes in templates.normalisations.items():
            if changes.get(name):
                modifiers.append(
                    _modifier(nuisance, "normsys", {"hi": 1 + changes[name], "lo": 1 / (1 + changes[name])})
                )
        for nuisance, shifts in templates.shapes.items():
            if name in shifts:
                varied = {"hi_data": expected * (1 + shifts[name]), "lo_data": expected * (1 - shifts[name])}
                modifiers.append(_modifier(nuisance, "histosys", {k: v.tolist() for k, v in varied.items()}))
        if variances is not None:
            modifiers.append(_modifier(MC_STATISTICS, "staterror", np.sqrt(variances[name]).tolist()))
        samples.append({"name": name, "data": expected.tolist(), "modifiers": modifiers})
    observed = scale * np.sum(list(templates.yields.values()), axis=0)
    bounds = [{"name": name, "bounds": [[-STRENGTH_LIMIT, STRENGTH_LIMIT]]} for name in templates.strengths]
    return {
        "version": "1.0.0",
        "channels": [{"name": CHANNEL, "samples": samples}],
        "observations": [{"name": CHANNEL, "data": observed.tolist()}],
        "measurements": [{"name": "couplings", "config": {"poi": poi, "parameters": bounds}}],
    }


def _modifier(name: str, kind: str, data: object) -> dict[str, Any]:
    return {"name": name, "type": kind, "data": data}


def invert(information: Floats) -> Floats:
    """The covariance. Where the likelihood has flat directions, it holds for the parameters that they leave alone."""
    units = np.outer(*[_units(information)] * 2)
    return np.asarray(np.linalg.pinv(information / units, FLAT, hermitian=True) / units)


def standard_errors(information: Floats) -> Floats:
    """NaN for a parameter that a flat direction moves, as the data do not determine it."""
    covariance = invert(information)
    is_determined = np.abs(np.diag(covariance @ information) - 1) < 1e-4
    return np.sqrt(np.where(is_determined, np.diag(covariance), np.nan))


def _units(information: Floats) -> Floats:
    return np.sqrt(np.where(np.diag(information) > 0, np.diag(information), 1.0))


class Likelihood:
    """Expected results. All of the signal strengths float together."""

    def __init__(self, spec: Mapping[str, Any]) -> None:
        self.model = pyhf.Workspace(spec, validate=False).model(validate=False)
        self._config = self.model.config
        self._nominal = np.array(self._config.suggested_init())
        self._widths = np.full(len(self._nominal), np.inf)  # of the Gaussian constraints
        for name in self._config.auxdata_order:
            self._widths[self._config.par_slice(name)] = self._config.param_set(name).width()
        self._information = self._fisher(self._nominal)[1]

    @property
    def nuisances(self) -> list[str]:
        return list(self._config.auxdata_order)

    def covariance(self, names: Sequence[str], fixed: Sequence[str] = ()) -> Floats:
        """Of the named strengths, with the nuisances `fixed` at their nominal values."""
        free = np.ones(len(self._nominal), bool)
        for name in fixed:
            free[self._config.par_slice(name)] = False
        places = [np.count_nonzero(free[: self._place(name)]) for name in names]
        return np.asarray(invert(self._information[np.ix_(free, free)])[np.ix_(places, places)])

    def information(self, names: Sequence[str]) -> Floats:
        """On the named strengths, with the nuisances profiled and any other strength fixed."""
        own = np.array([self._place(name) for name in names])
        nuisances = np.flatnonzero(np.isfinite(self._widths))
        mixed = self._information[np.ix_(nuisances, own)]
        lost = mixed.T @ np.linalg.solve(self._information[np.ix_(nuisances, nuisances)], mixed)
        return np.asarray(self._information[np.ix_(own, own)] - lost)

    def expected_counts(self, strengths: Mapping[str, float]) -> Floats:
        return np.asarray(self.model.expected_actualdata(self._with(strengths)))

    def fit(self, counts: Floats, fixed: Mapping[str, float] | None = None) -> tuple[dict[str, float], float]:
        """The best parameters that are single numbers, and −2 ln L there.

        Fisher scoring converges in a few steps where Minuit, without gradients, takes many seconds.
        """
        point = self._with(fixed or {})
        free = ~np.isin(np.arange(len(point)), [self._place(name) for name in fixed or {}])
        data = np.concatenate([counts, self._config.auxdata])
        deviance = self._deviance(point, data)
        for _ in range(100):
            if self.model.expected_actualdata(point).min() < LEAST_MEAN:
                raise ArithmeticError("the fit of the signal strengths drives an empty bin's mean to zero")
            slopes, information = self._fisher(point)
            pull = (point - self._nominal) / self._widths**2
            gradient = slopes @ (counts / self.model.expected_actualdata(point) - 1) - pull
            step = np.zeros(len(point))
            step[free] = invert(information[np.ix_(free, free)]) @ gradient[free]
            if gradient @ step < 1e-6:
                return {name: float(point[self._place(name)]) for name in self._config.par_order}, deviance
            while not (deviance_after := self._deviance(point + step, data)) <= deviance + 1e-7:
                step /= 2
            point, deviance = point + step, deviance_after
        raise ArithmeticError("the fit of the signal strengths did not converge")

    def upper_limit(self, name: str) -> float:
        """The median CLs limit at 95% if the strength is in truth zero, in the asymptotic approximation.

        There CLs = 2 (1 − Φ(√q)), with q the profile likelihood ratio on the Asimov data.
        """
        counts = self.expected_counts({name: 0.0})
        least = self._deviance(self._with({name: 0.0}), np.concatenate([counts, self._config.auxdata]))
        target = float(norm.isf(0.05 / 2))

        def excess(strength: float) -> float:
            return float(np.sqrt(max(self.fit(counts, {name: strength})[1] - least, 0))) - target

        gaussian = target * float(np.sqrt(self.covariance([name])[0, 0]))
        high = 1.5 * gaussian
        while excess(high) < 0:
            high *= 2
        return float(brentq(excess, 0, high, rtol=1e-4))

    def _fisher(self, point: Floats) -> tuple[Floats, Floats]:
        """The slopes of the bins' means, and the information: the Hessian of −ln L on Asimov data."""
        means = self.model.expected_actualdata(point)
        steps = np.where(np.isfinite(self._widths), 1e-6, 1.0)  # the means are linear in a strength
        slopes = np.array([self.model.expected_actualdata(point + step) - means for step in np.diag(steps)])
        slopes /= steps[:, None]
        return slopes, (slopes / means) @ slopes.T + np.diag(self._widths**-2.0)

    def _deviance(self, point: Floats, data: Floats) -> float:
        with np.errstate(invalid="ignore"):
            return float(-2 * self.model.logpdf(point, data)[0])

    def _with(self, values: Mapping[str, float]) -> Floats:
        point = self._nominal.copy()
        point[[self._place(name) for name in values]] = list(values.values())
        return point

    def _place(self, name: str) -> int:
        return int(self._config.par_slice(name).start)
