"""The neutrino integral, rescaled by a small network that learns what its noise and approximations miss."""

from collections.abc import Iterator
from pathlib import Path

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.integral import INTEGRAL, SUMMARY, IntegratedShard, summary
from yukawalab.analyses.tau_cp.estimators.method import MeasurementMethod, Model, ModelFile, NamedNetwork, Prediction
from yukawalab.analyses.tau_cp.estimators.networks import apply_network, typical_inputs
from yukawalab.analyses.tau_cp.json_files import read_json
from yukawalab.analyses.tau_cp.variables import measured_only
from yukawalab.arrays import Floats
from yukawalab.config.tau import Measurement, TauStudy
from yukawalab.events.shards import Columns, read_columns
from yukawalab.learning.mapped import mapped_samples
from yukawalab.learning.tau_networks import CalibrationNetwork, squared_error
from yukawalab.learning.training import Recipe, train
from yukawalab.seeds import derive_seed
from yukawalab.workflow.task import Task

_LAYERS = [16, 16]
_RECIPE = Recipe(epochs=3, batch_size=1024, learning_rate=5e-3, one_cycle=True)
_TRAINING_SHARDS = 1  # the network has a few hundred weights, which one shard fixes


class CalibratedIntegral(MeasurementMethod):
    name = "integral+network"

    def plan(self, study: TauStudy, channel: str, measurement: Measurement) -> Model:
        name = self.model_name(measurement)
        integral = INTEGRAL.task(study, channel, measurement)
        task = Task(
            name.file(channel, "safetensors"),
            train_calibration,
            INTEGRAL.shards(study, channel, measurement, "training")[:_TRAINING_SHARDS],
            INTEGRAL.shards(study, channel, measurement, "validation"),
            integral.file,
            derive_seed(study.seed, self.name, channel, name.inputs, name.trained_on),
        )
        return Model(self, channel, name, task, integral)

    def network(self, model: ModelFile) -> NamedNetwork:
        network = CalibrationNetwork.load(model.path)
        return NamedNetwork(network, network.settings["inputs"])

    def predict(self, events: Columns, model: ModelFile, integral: Columns | None) -> Prediction:
        uncalibrated = INTEGRAL.predict(events, model, integral)
        return Prediction(apply_network(self.network(model), SUMMARY, uncalibrated.values), uncalibrated.solved)


CALIBRATED_INTEGRAL = CalibratedIntegral()


def _examples(shards: list[IntegratedShard], channel: str) -> Iterator[tuple[Floats, Floats, Floats]]:
    for shard in shards:
        events = read_columns([shard.events])
        inputs = summary(measured_only(events), channel, read_columns([shard.integral]))
        yield inputs, table.stacked(events, table.COEFFICIENTS), events["weight"]


def train_calibration(
    path: Path, training: list[IntegratedShard], validation: list[IntegratedShard], integral_model: Path, seed: int
) -> None:
    """The targets are the true coefficients. The file also keeps the integral's model, so it stands alone."""
    notes = read_json(integral_model)
    training_samples = mapped_samples(_examples(training, notes["channel"]), path.parent)
    validation_samples = mapped_samples(_examples(validation, notes["channel"]), path.parent)

    def build() -> CalibrationNetwork:
        network = CalibrationNetwork(SUMMARY, _LAYERS)
        network.fit_inputs(typical_inputs(training_samples))
        return network

    network, history = train(build, squared_error, training_samples, validation_samples, _RECIPE, seed)
    network.save(path, **notes | {"method": CALIBRATED_INTEGRAL.name, "history": history})
