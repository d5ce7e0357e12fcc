"""One fit of μ_bb, μ_cc, μ_gg and μ_ss, and the tables that describe it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.couplings.baseline.counting import coupling_row
from yukawalab.analyses.couplings.decays import BB, CC, OTHER, SS, TO_JETS, HiggsDecay
from yukawalab.analyses.couplings.fit.injection import injection_rows
from yukawalab.analyses.couplings.fit.kappas import kappa_limit, kappa_template
from yukawalab.analyses.couplings.fit.templates import Simulation
from yukawalab.analyses.couplings.fit.yields import TOO_FEW
from yukawalab.arrays import Floats
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.dijet_catalogue import PRESELECTION
from yukawalab.inference.counting import Estimate
from yukawalab.inference.likelihood import Likelihood
from yukawalab.inference.simulation_noise import simulation_noise
from yukawalab.inference.templates import Template
from yukawalab.inference.workspace import Workspace, workspace
from yukawalab.report.content import Row, Tables
from yukawalab.report.result_table import value_and_error
from yukawalab.seeds import derive_seed

LUMINOSITIES_INV_FB = (250.0, 500.0, 1000.0, 2000.0, 5000.0, 10_800.0, 20_000.0)
REPLICA_PAIRS = 15
REPORTED_KAPPAS = (BB, CC, SS)  # the couplings to fermions
STRENGTH_NAMES = [decay.strength for decay in TO_JETS]
KAPPA_NAMES = [decay.kappa for decay in TO_JETS if decay.kappa]
NO_BIN = f"its category has {TOO_FEW}"
UNDETERMINED = "the bins that the simulation supports cannot tell it from the other strengths"
UNBOUNDED = "no coupling gives a rate as high as the limit"


class Errors(NamedTuple):
    """The 1σ errors of the fit, or their relative MC errors or biases. Each has an entry for each of `TO_JETS`."""

    strengths: Floats
    strengths_with_systematics: Floats
    kappas: Floats
    kappas_with_systematics: Floats


class Result(NamedTuple):
    """A 1σ error or an upper limit, with its MC error."""

    statistical: Estimate
    with_systematics: Estimate


class FlavourFit:
    """All four strengths float, also one that cannot be measured: to fix it would flatter the others."""

    def __init__(self, study: DijetStudy, template: Template, simulation: Simulation) -> None:
        self._study = study
        self._template = template
        self._simulation = simulation
        self._ratios = study.branching_ratios.by_decay()
        self._gaps = self._reasons_for_no_result()
        self._measured = [decay for decay in TO_JETS if decay not in self._gaps]

    def workspace(self) -> Workspace:
        template = self._with_real_mc_statistics(self._template)
        return workspace({"events": template}, poi=BB.strength, measurement="couplings")

    def tables(self) -> Tables:
        missing = [coupling_row(PRESELECTION, decay.name, None, reason) for decay, reason in self._gaps.items()]
        if not self._measured:
            return {"couplings": missing}
        rng = np.random.default_rng(derive_seed(self._study.seed, "flavour fit"))
        noise, bias = self._simulation_noise(rng)
        own_luminosity = self._study.luminosity_inv_fb
        results = {
            luminosity: self._results(luminosity / own_luminosity, noise)
            for luminosity in sorted({own_luminosity, *LUMINOSITIES_INV_FB})
        }
        projection: list[Row] = []
        for luminosity, by_decay in results.items():
            for decay, result in by_decay.items():
                projection.append({"luminosity_inv_fb": luminosity, "decay": decay.name, **_cells(result)})
        likelihood = Likelihood(self._with_real_mc_statistics(self._template))
        return {
            "couplings": self._coupling_rows(results[own_luminosity], bias) + missing,
            "kappas": self._kappa_rows(results[own_luminosity], noise),
            "luminosity": projection,
            "injection": injection_rows(self._template, self._simulation, self._measured, rng),
            "correlations": self._correlation_rows(likelihood),
            "impacts": self._impact_rows(likelihood),
        }

    def _reasons_for_no_result(self) -> dict[HiggsDecay, str]:
        categories = self._simulation.bin_categories
        no_bin = {decay: NO_BIN for decay in TO_JETS if decay.name not in categories}
        if not categories:
            return no_bin
        errors = Likelihood(self._template.without_nuisances()).errors(STRENGTH_NAMES)
        undetermined = {decay: UNDETERMINED for decay, error in zip(TO_JETS, errors, strict=True) if np.isnan(error)}
        return undetermined | no_bin

    def _with_real_mc_statistics(self, template: Template) -> Template:
        """Those of the real experiment, whose simulation grows with its data."""
        factor = self._study.systematics.simulation_factor
        return template.with_variances({name: np.abs(counts) / factor for name, counts in template.counts.items()})

    def _errors(self, counts: Mapping[str, Floats]) -> Errors:
        """The other Higgs decays keep their rate in the fit of the μs. In that of the κs it follows the width."""
        full = self._with_real_mc_statistics(self._template.with_counts(counts))
        bare = full.without_nuisances()
        return Errors(
            strengths=Likelihood(bare).errors(STRENGTH_NAMES),
            strengths_with_systematics=Likelihood(full).errors(STRENGTH_NAMES),
            kappas=Likelihood(kappa_template(bare, self._ratios)).errors(KAPPA_NAMES),
            kappas_with_systematics=Likelihood(kappa_template(full, self._ratios)).errors(KAPPA_NAMES),
        )

    def _simulation_noise(self, rng: np.random.Generator) -> tuple[Errors, Errors]:
        """The relative MC errors of the fit's errors, and their relative biases."""
        noise = simulation_noise(
            results=lambda counts: np.array(self._errors(counts)),
            counts=self._template.counts,
            variances=self._simulation.variances,
            unseen=self._simulation.unseen,
            pairs=REPLICA_PAIRS,
            rng=rng,
        )
        return Errors(*noise.error), Errors(*noise.bias)

    def _results(self, scale: float, noise: Errors) -> dict[HiggsDecay, Result]:
        """For `scale` times the study's luminosity."""
        template = self._template.with_counts({name: scale * counts for name, counts in self._template.counts.items()})
        bare = Likelihood(template.without_nuisances())
        full = Likelihood(self._with_real_mc_statistics(template))
        results = {}
        for decay in self._measured:
            index = TO_JETS.index(decay)
            results[decay] = Result(
                _with_relative_error(_error_or_limit(bare, decay), noise.strengths[index]),
                _with_relative_error(_error_or_limit(full, decay), noise.strengths_with_systematics[index]),
            )
        return results

    def _coupling_rows(self, results: Mapping[HiggsDecay, Result], bias: Errors) -> list[Row]:
        simulation = self._simulation
        variances = {name: variance + simulation.unseen[name] ** 2 for name, variance in simulation.variances.items()}
        with_our_statistics = Likelihood(self._template.with_variances(variances))
        return [
            {
                "method": PRESELECTION,
                "decay": decay.name,
                **_cells(result),
                "with_our_mc_statistics": _error_or_limit(with_our_statistics, decay),
                "bias_from_mc": float(bias.strengths[TO_JETS.index(decay)]),
                "status": "ok",
            }
            for decay, result in results.items()
        ]

    def _kappa_rows(self, strengths: Mapping[HiggsDecay, Result], noise: Errors) -> list[Row]:
        errors = self._errors(self._template.counts)
        rows: list[Row] = []
        for decay in REPORTED_KAPPAS:
            if decay in self._gaps:
                result = None
                reason = self._gaps[decay]
            elif decay.has_limit:
                result = self._kappa_limit(decay, strengths[decay])
                reason = UNBOUNDED
            else:
                result = _kappa_error(decay, errors, noise)
                reason = UNDETERMINED
            kind = "95% limit" if decay.has_limit else "1 sigma"
            rows.append({"coupling": decay.kappa, "kind": kind, **_cells(result), "status": "ok" if result else reason})
        return rows

    def _kappa_limit(self, decay: HiggsDecay, strength: Result) -> Result | None:
        ratio = self._ratios[decay.name]
        rest = self._ratios[OTHER.name]
        statistical = kappa_limit(strength.statistical, ratio, rest)
        with_systematics = kappa_limit(strength.with_systematics, ratio, rest)
        return Result(statistical, with_systematics) if statistical and with_systematics else None

    def _correlation_rows(self, likelihood: Likelihood) -> list[Row]:
        covariance = likelihood.covariance([decay.strength for decay in self._measured])
        variances = np.diag(covariance)
        correlation = covariance / np.sqrt(np.outer(variances, variances))
        rows = zip(self._measured, correlation, strict=True)
        return [{"decay": decay.name, **self._by_decay(values)} for decay, values in rows]

    def _impact_rows(self, likelihood: Likelihood) -> list[Row]:
        names = [decay.strength for decay in self._measured]
        return [{"nuisance": each, **self._by_decay(likelihood.impact(each, names))} for each in likelihood.nuisances]

    def _by_decay(self, values: Floats) -> Row:
        return {decay.name: float(value) for decay, value in zip(self._measured, values, strict=True)}


def _error_or_limit(likelihood: Likelihood, decay: HiggsDecay) -> float:
    """1σ on the strength, or the 95% limit for a rare decay."""
    if decay.has_limit:
        return likelihood.upper_limit(decay.strength)
    return float(np.sqrt(likelihood.covariance([decay.strength]).item()))


def _kappa_error(decay: HiggsDecay, errors: Errors, noise: Errors) -> Result | None:
    index = TO_JETS.index(decay)
    statistical = _with_relative_error(errors.kappas[index], noise.kappas[index])
    with_systematics = _with_relative_error(errors.kappas_with_systematics[index], noise.kappas_with_systematics[index])
    if np.isnan(statistical.value) or np.isnan(with_systematics.value):
        return None
    return Result(statistical, with_systematics)


def _with_relative_error(value: float, relative_error: float) -> Estimate:
    return Estimate(float(value), float(value * relative_error))


def _cells(result: Result | None) -> Row:
    statistical, with_systematics = result or (None, None)
    return value_and_error("value", statistical, "error") | value_and_error("with_systematics", with_systematics)
