"""From a table of measured pions to a score and spin coefficients, with any model of a run and no truth."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yukawalab.arrays import Floats, Mask
from yukawalab.errors import YukawalabError
from yukawalab.inference.mixing_angle import modulation
from yukawalab.studies.tau_cp import columns as table
from yukawalab.studies.tau_cp.classical import METHOD_INPUTS, classical_coefficients
from yukawalab.studies.tau_cp.columns import Columns
from yukawalab.studies.tau_cp.integral_model import integral_columns
from yukawalab.studies.tau_cp.model_files import model_notes
from yukawalab.studies.tau_cp.networks import network_coefficients
from yukawalab.studies.tau_cp.paper_network import paper_coefficients
from yukawalab.tau.measured import MeasuredPairs

OK = "ok"
NO_EXACT_SOLUTION = "no neutrinos fit the tau and Higgs masses; the nearest masses were used"
UNUSABLE = "a value is not finite, a pion has no p_T, or the charge is not ±1"
UNDEFINED = "the model's inputs are undefined for these momenta"


def _usable(pairs: MeasuredPairs) -> Mask:
    usable: Mask = np.abs(pairs.taus[0].charge) == 1
    arrays = [pairs.missing_pt, *(values for tau in pairs.taus for values in (tau.pions, tau.impacts))]
    for values in arrays:
        if values is not None:
            usable &= np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
    for tau in pairs.taus:
        usable &= np.all((tau.pions[..., 0] != 0) | (tau.pions[..., 1] != 0), axis=1)
    return usable


def _coefficients(pairs: MeasuredPairs, model: Path, integral: Columns | None) -> tuple[Floats, Mask]:
    """The coefficients, and where they rest on an exact solution."""
    notes, everywhere = model_notes(model), np.ones(pairs.events, dtype=bool)
    if notes["method"] == "paper-nn":
        return paper_coefficients(pairs, model), everywhere
    if notes["method"] in METHOD_INPUTS:
        return classical_coefficients(pairs, notes), everywhere
    if notes["method"] == "network":
        return network_coefficients(pairs, model, None), everywhere
    integral = integral or integral_columns(pairs, notes)
    if notes["method"] == "integral":
        return table.stacked(integral, table.COEFFICIENTS), integral["solved"]
    return network_coefficients(pairs, model, integral), integral["solved"]


def estimate(events: Mapping[str, NDArray[Any]], model: Path, integral: Columns | None = None) -> Columns:
    """The columns score, c0, c_cos, c_sin and status, with a row for each event of the model's channel.

    The score is c_cos/c0, which is higher for a scalar. A row that cannot be computed is NaN, and its status
    says why. `integral` saves repeating the neutrino integral where its output for these events is at hand.
    """
    notes = model_notes(model)
    pairs = table.measured_pairs(events, notes["channel"], notes["inputs"])
    usable = _usable(pairs)
    coefficients, status = np.full((pairs.events, 3), np.nan), np.full(pairs.events, UNUSABLE, dtype=object)
    if usable.any():
        known = integral and {name: values[usable] for name, values in integral.items()}
        values, solved = _coefficients(pairs.take(usable), model, known)
        defined = np.asarray(np.isfinite(values).all(axis=1))
        coefficients[usable] = np.where(defined[:, None], values, np.nan)
        status[usable] = np.array([UNDEFINED, NO_EXACT_SOLUTION, OK], dtype=object)[defined * (1 + solved)]
    return (
        {"score": modulation(coefficients).real}
        | table.named(table.COEFFICIENTS, coefficients)
        | {"status": status}
    )


def write_estimates(path: Path, events: Path, model: Path, integral: Path | None) -> None:
    estimates = estimate(
        table.read_tables([events]), model, table.read_tables([integral]) if integral else None
    )
    failed = np.isnan(estimates["score"])
    if failed.any():
        raise YukawalabError(
            f"{model.name} gave no score for {failed.sum()} simulated events: "
            f"{estimates['status'][failed][0]}"
        )
    table.write_table(path, estimates)
