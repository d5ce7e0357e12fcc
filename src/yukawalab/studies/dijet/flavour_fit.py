"""One fit of μ_bb, μ_cc, μ_gg and μ_ss, and the tables that describe it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.config.dijet import DijetStudy
from yukawalab.inference.counting import Estimate
from yukawalab.inference.likelihood import Likelihood, Templates, workspace
from yukawalab.report.content import Row, Tables
from yukawalab.studies.dijet.counting_couplings import coupling_row
from yukawalab.studies.dijet.samples import DIJET_DECAYS
from yukawalab.studies.dijet.yields import columns_of
from yukawalab.workflow.seeds import derive_seed

LUMINOSITIES_INV_FB = (250, 500, 1000, 2000, 5000, 10_800, 20_000)
REPLICA_PAIRS = 15
TOYS = 200
INJECTED = {"mu_bb": 0.9, "mu_cc": 1.5, "mu_ss": 20.0, "mu_gg": 1.2}


class FlavourFit:
    """`variances` are those of the templates, from the size of our simulation."""

    def __init__(self, study: DijetStudy, templates: Templates, variances: Mapping[str, Floats]) -> None:
        self._study, self._templates, self._variances = study, templates, variances
        self._strengths = list(templates.strengths)
        self._rng = np.random.default_rng(derive_seed(study.seed, "flavour fit"))

    def workspace(self, scale: float = 1.0, templates: Templates | None = None) -> dict[str, Any]:
        """With the MC statistics of the real experiment, whose simulation grows with its data."""
        templates = templates or self._templates
        factor = self._study.systematics.simulation_factor
        variances = {name: scale * np.abs(expected) / factor for name, expected in templates.yields.items()}
        return workspace(templates, scale, variances, self._strengths[0])

    def tables(self) -> Tables:
        missing = [coupling_row("best", decay, None) for decay in DIJET_DECAYS if f"mu_{decay}" not in self._strengths]
        if not self._strengths:
            return {"couplings": missing}
        noise, bias = self._simulation_noise()
        own_luminosity = self._study.luminosity_inv_fb
        projection = [
            {"luminosity_inv_fb": luminosity} | row
            for luminosity in sorted({own_luminosity, *map(float, LUMINOSITIES_INV_FB)})
            for row in self._precisions(luminosity / own_luminosity, noise)
        ]
        with_ours = _figures(
            Likelihood(workspace(self._templates, 1.0, self._variances, self._strengths[0])), self._strengths
        )
        couplings: list[Row] = [
            {"method": "best"}
            | row
            | {"with_our_mc_statistics": float(ours), "bias_from_mc": float(shift), "status": "ok"}
            for row, ours, shift in zip(self._precisions(1.0, noise), with_ours, bias, strict=True)
        ]
        return {
            "couplings": couplings + missing,
            "kappas": [_kappa(row) for row in couplings if row["decay"] != "gg"],
            "luminosity": projection,
            "injection": self._injection(),
        } | self._structure()

    def _statistical(self, scale: float = 1.0, templates: Templates | None = None) -> Likelihood:
        bare = replace(templates or self._templates, normalisations={}, shapes={})
        return Likelihood(workspace(bare, scale, None, self._strengths[0]))

    def _precisions(self, scale: float, noise: Floats) -> list[Row]:
        likelihoods = (self._statistical(scale), Likelihood(self.workspace(scale)))
        figures = np.array([_figures(likelihood, self._strengths) for likelihood in likelihoods])
        return [
            {"decay": name.removeprefix("mu_")}
            | columns_of("value", Estimate(value[0], error[0]), "error")
            | columns_of("with_systematics", Estimate(value[1], error[1]))
            for name, value, error in zip(self._strengths, figures.T, (figures * noise).T, strict=True)
        ]

    def _simulation_noise(self) -> tuple[Floats, Floats]:
        """The relative MC errors of the precisions, without and with systematics, and the relative bias of the first.

        Templates are varied within their errors in opposite pairs: the differences give the error, and the
        sums the bias, as noise makes templates look more distinct than they are.
        """

        def widths(draws: Mapping[str, Floats], sign: float) -> Floats:
            varied = {}
            for name, expected in self._templates.yields.items():
                spread = np.log1p(self._variances[name] / np.maximum(expected**2, 1e-300))
                varied[name] = expected * np.exp(sign * np.sqrt(spread) * draws[name] - abs(sign) * spread / 2)
            templates = replace(self._templates, yields=varied)
            likelihoods = (self._statistical(1.0, templates), Likelihood(self.workspace(1.0, templates)))
            return np.array([np.sqrt(np.diag(each.covariance(self._strengths))) for each in likelihoods])

        draws = [
            {name: self._rng.standard_normal(len(expected)) for name, expected in self._templates.yields.items()}
            for _ in range(REPLICA_PAIRS)
        ]
        plus, minus = (np.array([widths(draw, sign) for draw in draws]) / widths(draws[0], 0) for sign in (1, -1))
        return np.sqrt(np.mean((plus - minus) ** 2, axis=0)) / 2, np.mean(plus + minus, axis=0)[0] / 2 - 1

    def _structure(self) -> Tables:
        """A nuisance's impact is what fixing it takes, in quadrature, from the error."""
        likelihood, decays = (
            Likelihood(self.workspace()),
            [name.removeprefix("mu_") for name in self._strengths],
        )
        covariance = likelihood.covariance(self._strengths)
        variances = np.diag(covariance)
        correlation = covariance / np.sqrt(np.outer(variances, variances))
        impacts: list[Row] = []
        for nuisance in likelihood.nuisances:
            reduction = variances - np.diag(likelihood.covariance(self._strengths, fixed=[nuisance]))
            impacts.append({"nuisance": nuisance, **dict(zip(decays, np.sqrt(np.maximum(reduction, 0)), strict=True))})
        return {
            "correlations": [
                {"decay": d} | dict(zip(decays, row, strict=True)) for d, row in zip(decays, correlation, strict=True)
            ],
            "impacts": impacts,
        }

    def _injection(self) -> list[Row]:
        likelihood = self._statistical()
        injected = {name: INJECTED[name] for name in self._strengths}
        means = likelihood.expected_counts(injected)
        fits = [likelihood.fit(self._rng.poisson(means).astype(float))[0] for _ in range(TOYS)]
        rows: list[Row] = []
        for name, value in injected.items():
            fitted = np.array([fit[name] for fit in fits])
            mean = Estimate(fitted.mean(), fitted.std(ddof=1) / np.sqrt(TOYS))
            rows.append({"decay": name.removeprefix("mu_"), "injected": value, **columns_of("fitted", mean, "error")})
        return rows


def _figures(likelihood: Likelihood, strengths: list[str]) -> Floats:
    """1σ on each strength, but the 95% limit for ss."""
    widths = np.sqrt(np.diag(likelihood.covariance(strengths)))
    return np.array([likelihood.upper_limit(n) if n == "mu_ss" else w for n, w in zip(strengths, widths, strict=True)])


def _kappa(coupling: Row) -> Row:
    """μ = κ², if the production and the total width are the Standard Model's."""
    is_limit = coupling["decay"] == "ss"
    row: Row = {
        "coupling": f"kappa_{str(coupling['decay'])[0]}",
        "kind": "95% limit" if is_limit else "1 sigma",
    }
    for name, error_name in (("value", "error"), ("with_systematics", "with_systematics_error")):
        value, error = float(coupling[name] or 0), float(coupling[error_name] or 0)
        kappa = Estimate(value**0.5, error / (2 * value**0.5)) if is_limit else Estimate(value / 2, error / 2)
        row |= columns_of(name, kappa, error_name)
    return row
