"""A whole method in one file: the acoplanarity of two ρ decays, scaled to fit the true c_cos."""

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.network import paper_inputs
from yukawalab.analyses.tau_cp.estimators.method import MeasurementMethod, Model, Prediction
from yukawalab.analyses.tau_cp.json_files import write_json
from yukawalab.analyses.tau_cp.samples import measured_tasks
from yukawalab.events.shards import read_columns
from yukawalab.workflow.task import Task, files_of


def point(events):
    angle, y1, y2 = paper_inputs(events, "rho-rho", "phi+y", "split").values()
    return y1 * y2 * np.exp(1j * angle)


def fit(path, training):
    events = read_columns(training)
    cosine = point(events).real
    slope = float(cosine @ events["c_cos"] / (cosine @ cosine))
    write_json(path, {"method": Toy.name, "channel": "rho-rho", "inputs": "pions", "slope": slope})


class Toy(MeasurementMethod):
    name = "toy"

    def plan(self, study, channel, measurement):
        if channel != "rho-rho":
            return None
        name = self.model_name(measurement)
        training = files_of(measured_tasks(study, channel, measurement.detector, "training"))
        return Model(self, channel, name, Task(name.file(channel, "json"), fit, training))

    def predict(self, events, model, integral):
        modulation = model.notes["slope"] * point(events)
        return Prediction(
            np.column_stack([np.ones(len(modulation)), modulation.real, -events[table.CHARGE] * modulation.imag])
        )
