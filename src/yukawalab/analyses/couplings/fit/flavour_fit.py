"""One fit of μ_bb, μ_cc, μ_gg and μ_ss, and the tables that describe it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from yukawalab.analyses.couplings.baseline.counting import coupling_row
from yukawalab.analyses.couplings.fit.templates import Simulation
from yukawalab.analyses.couplings.fit.yields import TOO_FEW, columns_of
from yukawalab.analyses.couplings.productions import DIJET_DECAYS
from yukawalab.arrays import Floats
from yukawalab.config.dijet import DijetStudy
from yukawalab.inference.counting import Estimate
from yukawalab.inference.kappas import kappa_information, kappa_limit
from yukawalab.inference.likelihood import Likelihood, Templates, standard_errors, workspace
from yukawalab.report.content import Row, Tables
from yukawalab.seeds import derive_seed

LUMINOSITIES_INV_FB = (250, 500, 1000, 2000, 5000, 10_800, 20_000)
REPLICA_PAIRS = 15
TOYS = 200
INJECTED = {"mu_bb": 0.9, "mu_cc": 1.5, "mu_ss": 20.0, "mu_gg": 1.2}
FIGURE_COLUMNS = (("value", "error"), ("with_systematics", "with_systematics_error"))
KAPPA_DECAYS = ("bb", "cc", "ss")
NO_BIN = f"its category has {TOO_FEW}"
UNDETERMINED = "the bins that the simulation supports cannot tell it from the other strengths"
EMPTY_TOYS = "so few events are expected that some toys have no best fit"
UNBOUNDED = "no coupling gives a rate as high as the limit"


class Noise(NamedTuple):
    """Relative, and for each decay. Errors have a row without and a row with systematics."""

    strengths: Floats
    kappas: Floats
    bias: Floats  # of the statistical precision of a strength


class FlavourFit:
    """All four strengths float, also one that cannot be measured: to fix it would flatter the others."""

    def __init__(self, study: DijetStudy, templates: Templates, simulation: Simulation) -> None:
        self._study, self._templates, self._simulation = study, templates, simulation
        self._strengths = [f"mu_{decay}" for decay in DIJET_DECAYS]
        self._rng = np.random.default_rng(derive_seed(study.seed, "flavour fit"))
        self._gaps = {decay: NO_BIN for decay in DIJET_DECAYS if decay not in simulation.bin_categories}
        if simulation.bin_categories:
            errors = standard_errors(self._statistical().information(self._strengths))
            self._gaps = {
                d: UNDETERMINED for d, e in zip(DIJET_DECAYS, errors, strict=True) if np.isnan(e)
            } | self._gaps
        self._places = [place for place, decay in enumerate(DIJET_DECAYS) if decay not in self._gaps]
        self._measured = [self._strengths[place] for place in self._places]

    def workspace(self, scale: float = 1.0, templates: Templates | None = None) -> dict[str, Any]:
        """With the MC statistics of the real experiment, whose simulation grows with its data."""
        templates = templates or self._templates
        factor = self._study.systematics.simulation_factor
        variances = {name: scale * np.abs(expected) / factor for name, expected in templates.yields.items()}
        return workspace(templates, scale, variances, self._strengths[0])

    def tables(self) -> Tables:
        missing = [coupling_row("best", decay, None, reason) for decay, reason in self._gaps.items()]
        if not self._measured:
            return {"couplings": missing}
        noise = self._simulation_noise()
        own_luminosity = self._study.luminosity_inv_fb
        projection = [
            {"luminosity_inv_fb": luminosity} | row
            for luminosity in sorted({own_luminosity, *map(float, LUMINOSITIES_INV_FB)})
            for row in self._precisions(luminosity / own_luminosity, noise)
        ]
        variances = {name: v + self._simulation.unseen[name] ** 2 for name, v in self._simulation.variances.items()}
        with_ours = _figures(Likelihood(workspace(self._templates, 1.0, variances, self._strengths[0])), self._measured)
        couplings: list[Row] = [
            {"method": "best"}
            | row
            | {"with_our_mc_statistics": float(ours), "bias_from_mc": float(shift), "status": "ok"}
            for row, ours, shift in zip(self._precisions(1.0, noise), with_ours, noise.bias[self._places], strict=True)
        ]
        return {
            "couplings": couplings + missing,
            "kappas": self._kappas(couplings, noise),
            "luminosity": projection,
            "injection": self._injection(),
        } | self._structure()

    def _statistical(self, scale: float = 1.0, templates: Templates | None = None) -> Likelihood:
        bare = replace(templates or self._templates, normalisations={}, shapes={})
        return Likelihood(workspace(bare, scale, None, self._strengths[0]))

    def _precisions(self, scale: float, noise: Noise) -> list[Row]:
        likelihoods = (self._statistical(scale), Likelihood(self.workspace(scale)))
        figures = np.array([_figures(likelihood, self._measured) for likelihood in likelihoods])
        errors = figures * noise.strengths[:, self._places]
        return [
            {"decay": name.removeprefix("mu_")}
            | columns_of("value", Estimate(value[0], error[0]), "error")
            | columns_of("with_systematics", Estimate(value[1], error[1]))
            for name, value, error in zip(self._measured, figures.T, errors.T, strict=True)
        ]

    def _widths(self, yields: Mapping[str, Floats]) -> Floats:
        """1σ by (strength or κ, without or with systematics, decay).

        The other Higgs decays keep their rate in the fit of the strengths. In that of the κs it follows the width.
        """
        strengths = {**self._templates.strengths, "mu_other": "H_other"}
        templates = replace(self._templates, yields=yields, strengths=strengths)
        likelihoods = (self._statistical(1.0, templates), Likelihood(self.workspace(1.0, templates)))
        informations = [likelihood.information([*self._strengths, "mu_other"]) for likelihood in likelihoods]
        ratios = np.array([self._study.branching_ratios.by_decay()[decay] for decay in DIJET_DECAYS])
        of_strengths = [standard_errors(information[:-1, :-1]) for information in informations]
        of_kappas = [standard_errors(kappa_information(information, ratios)) for information in informations]
        return np.array([of_strengths, of_kappas])

    def _simulation_noise(self) -> Noise:
        """The MC errors of the precisions, and their bias.

        Templates are varied within their errors in opposite pairs: the differences give the error, and the
        sums the bias, as noise makes templates look more distinct than they are. Empty cells can only be too
        low, so they are filled all at once, and that change adds to the error in quadrature.
        """
        yields, simulation = self._templates.yields, self._simulation

        def varied(draws: Mapping[str, Floats], sign: float) -> Floats:
            factors = {}
            for name, expected in yields.items():
                spread = np.log1p(simulation.variances[name] / np.maximum(expected**2, 1e-300))
                factors[name] = np.exp(sign * np.sqrt(spread) * draws[name] - spread / 2)
            return self._widths({name: expected * factors[name] for name, expected in yields.items()})

        draws = [
            {name: self._rng.standard_normal(len(expected)) for name, expected in yields.items()}
            for _ in range(REPLICA_PAIRS)
        ]
        nominal = self._widths(yields)
        plus, minus = (np.array([varied(draw, sign) for draw in draws]) / nominal for sign in (1, -1))
        filled = self._widths({name: expected + simulation.unseen[name] for name, expected in yields.items()}) / nominal
        errors = np.hypot(np.sqrt(np.mean((plus - minus) ** 2, axis=0)) / 2, filled - 1)
        return Noise(errors[0], errors[1], np.mean(plus + minus, axis=0)[0, 0] / 2 - 1)

    def _kappas(self, couplings: list[Row], noise: Noise) -> list[Row]:
        widths, ratios = self._widths(self._templates.yields)[1], self._study.branching_ratios.by_decay()
        rows: list[Row] = []
        for decay in KAPPA_DECAYS:
            place, status = list(DIJET_DECAYS).index(decay), self._gaps.get(decay, "ok")
            estimates: list[Estimate | None] = [None, None]
            if status == "ok" and decay == "ss":
                (limit,) = (row for row in couplings if row["decay"] == decay)
                strengths = [Estimate(float(limit[v] or 0), float(limit[e] or 0)) for v, e in FIGURE_COLUMNS]
                estimates = [kappa_limit(strength, ratios[decay], ratios["other"]) for strength in strengths]
                status = "ok" if all(estimates) else UNBOUNDED
            elif status == "ok" and np.isnan(widths[:, place]).any():
                status = UNDETERMINED
            elif status == "ok":
                estimates = [Estimate(w, w * e) for w, e in zip(widths[:, place], noise.kappas[:, place], strict=True)]
            row: Row = {"coupling": f"kappa_{decay[0]}", "kind": "95% limit" if decay == "ss" else "1 sigma"}
            for (name, error_name), estimate in zip(FIGURE_COLUMNS, estimates, strict=True):
                row |= columns_of(name, estimate if status == "ok" else None, error_name)
            rows.append(row | {"status": status})
        return rows

    def _structure(self) -> Tables:
        """A nuisance's impact is what fixing it takes, in quadrature, from the error."""
        likelihood, decays = (
            Likelihood(self.workspace()),
            [name.removeprefix("mu_") for name in self._measured],
        )
        covariance = likelihood.covariance(self._measured)
        variances = np.diag(covariance)
        correlation = covariance / np.sqrt(np.outer(variances, variances))
        impacts: list[Row] = []
        for nuisance in likelihood.nuisances:
            reduction = variances - np.diag(likelihood.covariance(self._measured, fixed=[nuisance]))
            impacts.append({"nuisance": nuisance, **dict(zip(decays, np.sqrt(np.maximum(reduction, 0)), strict=True))})
        return {
            "correlations": [
                {"decay": d} | dict(zip(decays, row, strict=True)) for d, row in zip(decays, correlation, strict=True)
            ],
            "impacts": impacts,
        }

    def _injection(self) -> list[Row]:
        likelihood = self._statistical()
        injected = {name: INJECTED[name] for name in self._measured}
        means = likelihood.expected_counts(injected)
        try:
            fits = [likelihood.fit(self._rng.poisson(means).astype(float))[0] for _ in range(TOYS)]
        except ArithmeticError:
            fits = []  # the mean of the other toys alone would be biased
        rows: list[Row] = []
        for name, value in injected.items():
            fitted = np.array([fit[name] for fit in fits])
            mean = Estimate(fitted.mean(), fitted.std(ddof=1) / np.sqrt(TOYS)) if fits else None
            row: Row = {"decay": name.removeprefix("mu_"), "injected": value, **columns_of("fitted", mean, "error")}
            rows.append(row | {"status": "ok" if mean else EMPTY_TOYS})
        return rows


def _figures(likelihood: Likelihood, strengths: list[str]) -> Floats:
    """1σ on each strength, but the 95% limit for ss."""
    widths = np.sqrt(np.diag(likelihood.covariance(strengths)))
    return np.array([likelihood.upper_limit(n) if n == "mu_ss" else w for n, w in zip(strengths, widths, strict=True)])
