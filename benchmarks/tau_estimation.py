"""Speed and accuracy of the neutrino integral and of the stand-alone network.

    taskset -c 0 python -m benchmarks.tau_estimation [RUN_DIRECTORY]

It takes the models and events of a finished tau-cp run, or else makes a quick one with the standard widths,
whose networks are as fast but less trained. Times are from a table of measured pions to coefficients.

The integral's loss is its AUC below that with 512 draws and 24 nodes. That converged answer also weights the
events, which leaves the expected AUC as it is and removes most of its noise.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.tau_tools import rate
from yukawalab import api
from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.assumptions import Assumptions
from yukawalab.analyses.tau_cp.estimators.estimation import StoredModel, estimate
from yukawalab.analyses.tau_cp.estimators.integral import integral_columns, stored_spectrum
from yukawalab.analyses.tau_cp.estimators.standalone import STANDALONE_NETWORK
from yukawalab.analyses.tau_cp.fit.evaluation import hypothesis_weights
from yukawalab.config.tau import PAPER_CHANNELS
from yukawalab.events.shards import read_columns
from yukawalab.inference.auc import weighted_auc
from yukawalab.learning.stored import model_notes
from yukawalab.tau.higgs_spectrum import spectrum_constraint
from yukawalab.tau.integral.neutrinos import integrate_neutrinos
from yukawalab.workflow.results import read_results

INPUTS = "pions+met+ip"
DRAWS = (32, 64)
CONVERGED_EVENTS = 3000
OWN_RUN = {
    "channels": list(PAPER_CHANNELS),
    "paper.feature_sets": [],
    "paper.detectors": ["smeared"],
    "measurements": {"full": {"detector": "smeared", "inputs": INPUTS, "standalone": True}},
    "sizes.network_width": 128,
}


def first(events, count):
    return {name: np.resize(values, count) for name, values in events.items()}


def loss(found, converged):
    """With its error, from the scatter of ten parts."""

    def of(rows):
        weights = hypothesis_weights(converged[rows])
        best, ours = (weighted_auc(each[rows, 1] / each[rows, 0], *weights) for each in (converged, found))
        return best - ours

    return of(slice(None)), np.std([of(rows) for rows in np.array_split(np.arange(len(found)), 10)]) / 3


def integral(events, model):
    notes, few = model_notes(model), first(events, CONVERGED_EVENTS)
    measured = Assumptions.from_notes(notes).measured(few)
    constraint = spectrum_constraint(stored_spectrum(notes), *measured)
    converged = integrate_neutrinos(*measured, constraint, notes["current"], 512, 24).coefficients
    for draws in DRAWS:
        settings = notes | {"samples": draws}
        below, error = loss(table.stacked(integral_columns(few, settings), table.COEFFICIENTS), converged)
        speed = rate(lambda count, settings=settings: integral_columns(first(events, count), settings), 20_000)
        print(f"{notes['channel']} integral, {draws} draws: {speed:,.0f} events/s, loss {below:.4f} ± {error:.4f}")


def network(events, model, aucs):
    channel = model_notes(model)["channel"]
    labels = {"channel": channel, "inputs": INPUTS, "current": "std"}
    auc = {row["method"]: row["auc"] for row in aucs if labels.items() <= row.items()}
    speed = rate(lambda count: estimate(first(events, count), StoredModel(STANDALONE_NETWORK, model)), 200_000)
    print(f"{channel} network: {speed:,.0f} events/s, {auc['best'] - auc['network']:.4f} below best")


def main(directory):
    _, tables = read_results(directory)
    for channel in PAPER_CHANNELS:
        events = read_columns([directory / f"events/{channel}/smeared/test-0.parquet"])
        models = directory / f"models/{channel}/smeared"
        integral(events, models / f"integral.{INPUTS}.json")
        network(events, models / f"network.{INPUTS}.safetensors", tables["auc"])


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(api.run("tau-cp", folder, scale="quick", overrides=OWN_RUN, until="fit", progress=False).directory)
