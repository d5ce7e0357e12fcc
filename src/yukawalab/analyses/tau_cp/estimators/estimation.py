"""From a table of measured pions to a score and spin coefficients, with any model of a run and no truth."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.network import paper_inputs
from yukawalab.analyses.tau_cp.estimators import networks
from yukawalab.analyses.tau_cp.estimators.classical import METHOD_INPUTS, classical_coefficients
from yukawalab.analyses.tau_cp.estimators.integral_model import integral_columns
from yukawalab.analyses.tau_cp.estimators.model_files import Assumptions, model_notes
from yukawalab.analyses.tau_cp.fit.mixing_angle import modulation, sample_information
from yukawalab.arrays import Floats
from yukawalab.config.tau import Inputs
from yukawalab.errors import YukawalabError
from yukawalab.events.shards import Columns, read_columns
from yukawalab.formats.rows import OK
from yukawalab.learning.networks import Perceptron
from yukawalab.learning.tau_networks import CalibrationNetwork, PaperCoefficients, PolarimeterNetwork
from yukawalab.learning.training import predict

NO_EXACT_SOLUTION = "no neutrinos fit the tau and Higgs masses; the nearest masses were used"
UNDEFINED = "the model's inputs are undefined for these momenta"
_MOST_UNDEFINED = 0.001  # of a sample; rounding in a user's file can make two pions parallel
_STATUSES = np.array([table.UNUSABLE, UNDEFINED, NO_EXACT_SOLUTION, OK], dtype=object)


def load_network(model: Path) -> tuple[nn.Module, list[str]]:
    """With the names of its inputs. Its first three outputs are the coefficients."""
    method = model_notes(model)["method"]
    if method == "paper-nn":
        perceptron = Perceptron.load(model)
        return PaperCoefficients(perceptron), [*perceptron.settings["inputs"], "tau1_charge"]
    if method == "network":
        return PolarimeterNetwork.load(model), networks.STANDALONE_INPUTS
    return CalibrationNetwork.load(model), networks.CALIBRATION_INPUTS


def _predicted(events: Columns, model: Path, notes: dict[str, Any], integral: Columns | None) -> Columns:
    """The coefficients and, if they come from the integral, whether it found an exact solution."""
    method = notes["method"]
    if method in METHOD_INPUTS:
        return table.named(table.COEFFICIENTS, classical_coefficients(events, notes))
    columns: Columns = {}
    if method == "paper-nn":
        pairs = table.measured_pairs(events, notes["channel"], Inputs.PIONS)
        features = paper_inputs(pairs, notes["feature_set"], notes["a1_y"])
        inputs: Floats = np.array([*features.values(), events["tau1_charge"]], dtype=np.float32).T
    elif method == "network":
        inputs = networks.standalone_inputs(events, Assumptions.from_notes(notes))
    else:
        integral = integral or integral_columns(events, notes)
        inputs = networks.calibration_inputs(events, notes["channel"], integral)
        if method == "integral":
            return table.named(networks.CALIBRATION_INPUTS, inputs)
        columns["solved"] = integral["solved"]
    return table.named(table.COEFFICIENTS, predict(load_network(model)[0], inputs)[:, :3]) | columns


def estimate(events: Columns, model: Path, integral: Columns | None = None) -> Columns:
    """The columns score, c0, c_cos, c_sin and status, with a row for each event of the model's channel.

    The score is c_cos/c0, which is higher for a scalar. A row that cannot be computed is NaN, and its status
    says why. The integral adds the other inputs of the network that builds on it. `integral` saves repeating
    it where its output for these events is at hand.
    """
    notes = model_notes(model)
    usable = table.is_usable(events, notes["channel"], Inputs(notes["inputs"]))
    names = networks.CALIBRATION_INPUTS if notes["method"] == "integral" else table.COEFFICIENTS
    values, status = np.full((len(usable), len(names)), np.nan), np.zeros(len(usable), dtype=int)
    if usable.any():
        rows = slice(None) if usable.all() else usable
        predicted = _predicted(table.take(events, rows), model, notes, integral and table.take(integral, rows))
        found = table.stacked(predicted, names)
        defined = np.asarray(np.isfinite(found).all(axis=1))
        values[rows] = np.where(defined[:, None], found, np.nan)
        status[rows] = 1 + defined * (1 + predicted.get("solved", 1))
    return {"score": modulation(values).real} | table.named(names, values) | {"status": _STATUSES[status]}


def _coefficients(events: Columns, model: Path, integral: Columns | None) -> Floats:
    """For a sample's events. One on which the model is undefined counts as telling nothing."""
    estimates = estimate(events, model, integral)
    failed = np.isnan(estimates["score"])
    if failed.sum() > _MOST_UNDEFINED * len(failed):
        raise YukawalabError(f"{model.name} gave no score for {failed.sum()} events: {estimates['status'][failed][0]}")
    return np.where(failed[:, None], table.UNCORRELATED, table.stacked(estimates, table.COEFFICIENTS))


def write_estimates(path: Path, events: Path, model: Path, integral: Path | None) -> None:
    coefficients = _coefficients(read_columns([events]), model, read_columns([integral]) if integral else None)
    table.write_table(path, table.named(table.COEFFICIENTS, coefficients))


def choose_best(path: Path, candidates: list[Path], validation: networks.Integrated) -> None:
    """Copy the network that measures φ best on the validation events."""
    events, integral = (read_columns(paths) for paths in zip(*validation, strict=True))
    true = table.weighted_coefficients(events)
    best = max(candidates, key=lambda model: sample_information(_coefficients(events, model, integral), true))
    shutil.copyfile(best, path)
