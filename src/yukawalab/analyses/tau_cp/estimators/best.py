"""Whichever of our networks measures φ best on the validation events. A study fits this method's templates."""

import shutil
from pathlib import Path

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.calibration import CALIBRATED_INTEGRAL
from yukawalab.analyses.tau_cp.estimators.estimation import StoredModel, sample_coefficients
from yukawalab.analyses.tau_cp.estimators.integral import INTEGRAL, IntegratedShard
from yukawalab.analyses.tau_cp.estimators.method import (
    MeasurementMethod,
    Model,
    ModelFile,
    NamedNetwork,
    Notes,
    Prediction,
    Scope,
)
from yukawalab.analyses.tau_cp.estimators.standalone import STANDALONE_NETWORK
from yukawalab.analyses.tau_cp.fit.mixing_angle import sample_information
from yukawalab.config.tau import Measurement, TauStudy
from yukawalab.events.shards import Columns, read_columns
from yukawalab.learning.networks import damaged
from yukawalab.workflow.task import Task

CANDIDATES: tuple[MeasurementMethod, ...] = (CALIBRATED_INTEGRAL, STANDALONE_NETWORK)


class Best(MeasurementMethod):
    """Its file is a copy of the winner's, and the winner's method applies it."""

    name = "best"
    marker = "o"
    colour = 0

    def plan(self, study: TauStudy, channel: str, measurement: Measurement) -> Model:
        name = self.model_name(measurement)
        planned = [method.plan(study, channel, measurement) for method in CANDIDATES]
        candidates = [StoredModel(model.method, model.task.file) for model in planned if model and model.task]
        validation = INTEGRAL.shards(study, channel, measurement, "validation")
        task = Task(name.file(channel, "safetensors"), choose_best, candidates, validation)
        return Model(self, channel, name, task, INTEGRAL.task(study, channel, measurement))

    def predict(self, events: Columns, model: ModelFile, integral: Columns | None) -> Prediction:
        return _winner(model).predict(events, model, integral)

    def network(self, model: ModelFile) -> NamedNetwork | None:
        return _winner(model).network(model)

    def scopes(self, study: TauStudy, model: Model) -> list[Scope]:
        is_fitted = study.fit is not None and model.name == self.model_name(study.main_measurement)
        return [Scope(model.name.trained_on, templates=True, other_currents=is_fitted, likelihood=is_fitted)]

    def choice(self, notes: Notes, study: TauStudy) -> str | None:
        contested = [(each.inputs, each.detector) for each in study.measurements.values() if each.standalone]
        return notes["method"] if (notes["inputs"], notes["detector"]) in contested else None


BEST = Best()


def _winner(model: ModelFile) -> MeasurementMethod:
    for method in CANDIDATES:
        if method.name == model.notes["method"]:
            return method
    raise damaged(model.path)


def choose_best(path: Path, candidates: list[StoredModel], validation: list[IntegratedShard]) -> None:
    events = read_columns([shard.events for shard in validation])
    integral = read_columns([shard.integral for shard in validation])
    true = table.weighted_coefficients(events)
    best = max(candidates, key=lambda model: sample_information(sample_coefficients(events, model, integral), true))
    shutil.copyfile(best.path, path)
