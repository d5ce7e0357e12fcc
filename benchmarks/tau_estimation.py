"""Speed and accuracy of the neutrino integral and of the stand-alone network of a finished tau-cp run.

    taskset -c 0 python benchmarks/tau_estimation.py RUN_DIRECTORY

Times are from a table of measured pions to coefficients. The integral's loss is its AUC below that of 16
times as many draws and 3 times as many nodes. That converged answer also weights the events, which leaves the
expected AUC as it is and removes most of its noise.
"""

import sys
import time
from pathlib import Path

import numpy as np

from yukawalab.config.tau import PAPER_CHANNELS
from yukawalab.inference.auc import weighted_auc
from yukawalab.studies.tau_cp import columns as table
from yukawalab.studies.tau_cp.estimation import estimate
from yukawalab.studies.tau_cp.evaluation import hypothesis_weights
from yukawalab.studies.tau_cp.integral_model import stored_spectrum
from yukawalab.studies.tau_cp.model_files import Assumptions, model_notes
from yukawalab.tau.neutrino_integral import integrate_neutrinos

INPUTS = "pions+met+ip"
CONVERGED_EVENTS = 4000


def first(events, count):
    return {name: values[:count] for name, values in events.items()}


def rate(events, model):
    estimate(first(events, 10), model)
    start = time.perf_counter()
    estimate(events, model)
    return len(events["c0"]) / (time.perf_counter() - start)


def integral_loss(events, model):
    """With its error, from the scatter of ten parts."""
    notes = model_notes(model)
    pairs = table.measured_pairs(events, notes["channel"], notes["inputs"])
    widths = Assumptions.from_notes(notes).resolutions(pairs)
    converged = integrate_neutrinos(
        pairs, widths, stored_spectrum(notes), notes["current"], 16 * notes["samples"], 24
    ).coefficients
    scores = converged[:, 1] / converged[:, 0], estimate(events, model)["score"]

    def loss(rows):
        best, found = (weighted_auc(score[rows], *hypothesis_weights(converged[rows])) for score in scores)
        return best - found

    parts = np.array_split(np.arange(pairs.events), 10)
    return loss(slice(None)), np.std([loss(rows) for rows in parts]) / 3


def main(directory):
    for channel in PAPER_CHANNELS:
        events = table.read_tables([directory / f"events/{channel}/smeared/test-0.parquet"])
        integral = directory / f"models/{channel}/smeared/integral.{INPUTS}.json"
        network = integral.with_name(f"network.{INPUTS}.safetensors")
        loss, error = integral_loss(first(events, CONVERGED_EVENTS), integral)
        print(
            f"{channel}: integral {rate(first(events, 30_000), integral):,.0f} events/s, "
            f"{loss:.4f} ± {error:.4f} below its converged AUC; network {rate(events, network):,.0f} events/s"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
