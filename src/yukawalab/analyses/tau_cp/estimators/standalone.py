"""A fast network that has learnt the neutrino integral, and needs none when it is applied."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.assumptions import Assumptions
from yukawalab.analyses.tau_cp.estimators.integral import INTEGRAL, POLARIMETERS, IntegratedShard
from yukawalab.analyses.tau_cp.estimators.method import MeasurementMethod, Model, ModelFile, NamedNetwork, Prediction
from yukawalab.analyses.tau_cp.estimators.networks import apply_network, typical_inputs
from yukawalab.analyses.tau_cp.variables import measured_only
from yukawalab.arrays import Floats
from yukawalab.config.tau import Measurement, TauStudy
from yukawalab.events.shards import Columns, read_columns
from yukawalab.learning.mapped import mapped_samples
from yukawalab.learning.tau_networks import PolarimeterCoefficients, PolarimeterNetwork, squared_error
from yukawalab.learning.training import Recipe, train
from yukawalab.seeds import derive_seed
from yukawalab.tau.integral.approximate_neutrinos import VARIABLES, tau_variables
from yukawalab.tau.modes import channel_modes
from yukawalab.workflow.task import Task

_DEPTH = 3


def _for_both_taus(names: Sequence[str]) -> list[str]:
    return [f"{tau}_{name}" for tau in table.TAUS for name in names]


STANDALONE_INPUTS = _for_both_taus(VARIABLES)


class StandaloneNetwork(MeasurementMethod):
    name = "network"
    marker = None

    def plan(self, study: TauStudy, channel: str, measurement: Measurement) -> Model | None:
        if not measurement.standalone:
            return None
        name = self.model_name(measurement)
        task = Task(
            name.file(channel, "safetensors"),
            train_standalone,
            INTEGRAL.shards(study, channel, measurement, "training"),
            INTEGRAL.shards(study, channel, measurement, "validation"),
            Assumptions.of(study, channel, measurement),
            width=study.sizes.network_width,
            epochs=study.sizes.network_epochs,
            seed=derive_seed(study.seed, self.name, channel, name.inputs, name.trained_on),
        )
        return Model(self, channel, name, task)

    def network(self, model: ModelFile) -> NamedNetwork:
        network = PolarimeterNetwork.load(model.path)
        return NamedNetwork(PolarimeterCoefficients(network), _for_both_taus(network.settings["inputs"]))

    def predict(self, events: Columns, model: ModelFile, integral: Columns | None) -> Prediction:
        inputs = standalone_inputs(events, Assumptions.from_notes(model.notes))
        return Prediction(apply_network(self.network(model), STANDALONE_INPUTS, inputs))


STANDALONE_NETWORK = StandaloneNetwork()


def standalone_inputs(events: Columns, assumptions: Assumptions) -> Floats:
    variables = tau_variables(*assumptions.measured(events), assumptions.higgs_mass, assumptions.current)
    return variables.reshape(len(variables), len(STANDALONE_INPUTS))


def _examples(shards: list[IntegratedShard], assumptions: Assumptions) -> Iterator[tuple[Floats, Floats, Floats]]:
    for shard in shards:
        events = read_columns([shard.events])
        targets = table.stacked(read_columns([shard.integral]), [*table.COEFFICIENTS, *POLARIMETERS])
        yield standalone_inputs(measured_only(events), assumptions), targets, events["weight"]


def train_standalone(
    path: Path,
    training: list[IntegratedShard],
    validation: list[IntegratedShard],
    assumptions: Assumptions,
    width: int,
    epochs: int,
    seed: int,
) -> None:
    """The targets are the integral's answers, which have the true coefficients' mean and far less noise."""
    training_samples = mapped_samples(_examples(training, assumptions), path.parent)
    validation_samples = mapped_samples(_examples(validation, assumptions), path.parent)
    first, second = channel_modes(assumptions.channel)

    def build() -> PolarimeterNetwork:
        network = PolarimeterNetwork(VARIABLES, [width] * _DEPTH, same_modes=first == second)
        network.fit_inputs(typical_inputs(training_samples))
        return network

    recipe = Recipe(epochs, batch_size=512, learning_rate=0.01, one_cycle=True)
    network, history = train(build, squared_error, training_samples, validation_samples, recipe, seed)
    network.save(path, **assumptions.notes(), method=STANDALONE_NETWORK.name, history=history)
