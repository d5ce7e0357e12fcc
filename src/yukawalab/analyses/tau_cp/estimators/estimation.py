"""From a table of measured pions to a score and spin coefficients, with any model of a run and no truth."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.method import Method, ModelFile
from yukawalab.analyses.tau_cp.fit.mixing_angle import modulation
from yukawalab.analyses.tau_cp.variables import measured_only
from yukawalab.arrays import Floats
from yukawalab.config.tau import InputSet
from yukawalab.errors import YukawalabError
from yukawalab.events.shards import Columns, read_columns
from yukawalab.formats.rows import OK, STATUS
from yukawalab.learning.stored import model_notes

NO_EXACT_SOLUTION = "no neutrinos fit the tau and Higgs masses; the nearest masses were used"
UNDEFINED = "the model's inputs are undefined for these momenta"
_MOST_UNDEFINED = 0.001  # of a sample; rounding in a user's file can make two pions parallel


@dataclass(frozen=True)
class StoredModel:
    """A model's file, and the method that can apply it."""

    method: Method
    path: Path

    def open(self) -> ModelFile:
        return ModelFile(self.path, model_notes(self.path))


def estimate(events: Columns, model: StoredModel, integral: Columns | None = None) -> Columns:
    """The score, the method's outputs and a status, with a row for each event of the model's channel.

    The score is c_cos/c0, which is higher for a scalar. A row that cannot be computed is NaN, and its status says
    why. `integral` saves repeating the neutrino integral where its output for these events is at hand.
    """
    file = model.open()
    events = measured_only(events)
    is_usable = table.is_usable(events, file.notes["channel"], InputSet(file.notes["inputs"]))
    values = np.full((len(is_usable), len(model.method.outputs)), np.nan)
    is_solved = np.ones(len(is_usable), dtype=bool)
    if is_usable.any():
        rows = slice(None) if is_usable.all() else is_usable  # a slice copies nothing
        usable_integral = None if integral is None else table.take(integral, rows)
        prediction = model.method.predict(table.take(events, rows), file, usable_integral)
        values[rows] = prediction.values
        if prediction.solved is not None:
            is_solved[rows] = prediction.solved
    is_defined = np.isfinite(values).all(axis=1)
    values[~is_defined] = np.nan

    status = np.full(len(is_usable), OK, dtype=object)
    status[~is_solved] = NO_EXACT_SOLUTION
    status[~is_defined] = UNDEFINED
    status[~is_usable] = table.UNUSABLE
    outputs = table.named(model.method.outputs, values)
    score = modulation(table.stacked(outputs, table.COEFFICIENTS)).real
    return {"score": score} | outputs | {STATUS: status}


def sample_coefficients(events: Columns, model: StoredModel, integral: Columns | None) -> Floats:
    """For a sample's events. One on which the model is undefined counts as telling nothing."""
    estimates = estimate(events, model, integral)
    has_failed = np.isnan(estimates["score"])
    if has_failed.sum() > _MOST_UNDEFINED * len(has_failed):
        reason = estimates[STATUS][has_failed][0]
        raise YukawalabError(f"{model.path.name} gave no score for {has_failed.sum()} events, because {reason}")
    return np.where(has_failed[:, None], table.UNCORRELATED, table.stacked(estimates, table.COEFFICIENTS))


def write_estimates(path: Path, events: Path, model: StoredModel, integral: Path | None) -> None:
    coefficients = sample_coefficients(read_columns([events]), model, read_columns([integral]) if integral else None)
    table.write_table(path, table.named(table.COEFFICIENTS, coefficients))
