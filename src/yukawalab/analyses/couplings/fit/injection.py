"""The table `injection`: toys from one half of the simulated events, fitted with the template of the other."""

from collections.abc import Sequence

import numpy as np

from yukawalab.analyses.couplings.decays import BB, CC, GG, SS, HiggsDecay
from yukawalab.analyses.couplings.fit.templates import Simulation
from yukawalab.inference.injection import injection_test
from yukawalab.inference.likelihood import Likelihood
from yukawalab.inference.templates import Template
from yukawalab.report.content import Row
from yukawalab.report.result_table import value_and_error

TOYS = 200
INJECTED = {BB: 0.9, CC: 1.5, SS: 20.0, GG: 1.2}
EMPTY_TOYS = "so few events are expected that some toys have no best fit"
THIN_HALVES = "half of the simulated events are too few to fill the bins and tell the strengths apart"


def injection_rows(
    template: Template, simulation: Simulation, decays: Sequence[HiggsDecay], rng: np.random.Generator
) -> list[Row]:
    """For the strengths of `decays`, with no nuisances."""
    injected = {decay.strength: INJECTED[decay] for decay in decays}
    source, fitted_with = [template.without_nuisances().with_counts(half) for half in simulation.halves]
    is_filled = source.expected(injected).min() > 0 and fitted_with.expected(injected).min() > 0
    is_determined = np.isfinite(Likelihood(fitted_with).errors(list(injected))).all()
    if is_filled and is_determined:
        # An event's weight is doubled in its half, so it adds 4w² to the variance of the halves' difference.
        variances = {term: 4 * variance for term, variance in simulation.variances.items()}
        means = injection_test(source, fitted_with, variances, injected, TOYS, rng)
        status = "ok" if means else EMPTY_TOYS
    else:
        means = None
        status = THIN_HALVES

    rows = []
    for decay in decays:
        row: Row = {"decay": decay.name, "injected": INJECTED[decay]}
        row |= value_and_error("fitted", means[decay.strength] if means else None, "error")
        rows.append(row | {"status": status})
    return rows
