"""Which models a study makes, as tasks."""

from collections.abc import Callable
from dataclasses import dataclass

from yukawalab.analyses.tau_cp.baseline.network import PaperSettings, train_paper_network
from yukawalab.analyses.tau_cp.estimators.classical import METHOD_INPUTS, tune_classical, variants
from yukawalab.analyses.tau_cp.estimators.estimation import choose_best
from yukawalab.analyses.tau_cp.estimators.integral_model import write_integral, write_integral_model
from yukawalab.analyses.tau_cp.estimators.model_files import Assumptions
from yukawalab.analyses.tau_cp.estimators.networks import train_calibration, train_standalone
from yukawalab.analyses.tau_cp.samples import Split, higgs_tasks, measured_tasks
from yukawalab.config.tau import PAPER_CHANNELS, Measurement, PionLevel, TauStudy
from yukawalab.seeds import derive_seed
from yukawalab.workflow.task import Task

# The calibration has a few hundred weights, which one shard fixes.
_CALIBRATION_SHARDS = 1


@dataclass(frozen=True)
class Model:
    """A way to estimate the coefficients in one channel."""

    channel: str
    method: str
    inputs: str
    trained_on: PionLevel
    task: Task | None  # None for the oracle, which is the truth itself
    integral: Task | None = None  # the integral's model, if this one builds on it


def _file(channel: str, detector: PionLevel, method: str, inputs: str, suffix: str = "safetensors") -> str:
    return f"models/{channel}/{detector}/{method}.{inputs}.{suffix}"


def paper_model(study: TauStudy, channel: str, feature_set: str, detector: PionLevel) -> Model:
    sizes = study.sizes
    epochs = sizes.paper_epochs_a1_a1 if channel == "a1-a1" else sizes.paper_epochs
    settings = PaperSettings(
        channel,
        feature_set,
        study.paper.a1_y,
        study.paper.target,
        study.paper.schedule,
        sizes.paper_layers,
        epochs,
        sizes.paper_batch_sizes,
        sizes.paper_dropouts,
    )
    task = Task(
        _file(channel, detector, "paper-nn", feature_set),
        train_paper_network,
        measured_tasks(study, channel, detector, "training"),
        measured_tasks(study, channel, detector, "validation"),
        settings,
        derive_seed(study.seed, "paper-nn", channel, feature_set, detector),
    )
    return Model(channel, "paper-nn", feature_set, detector, task)


def derived_file(model: Task, events: Task) -> str:
    """Where a model's output for a shard of events goes."""
    _, channel, folder, shard = events.output.split("/")
    _, _, trained_on, name = model.output.split("/")
    return f"scores/{channel}/{folder}/{name.rpartition('.')[0]}.{trained_on}/{shard}"


def integral_task(model: Task, events: Task) -> Task:
    return Task(derived_file(model, events), write_integral, events, model)


def _our_models(study: TauStudy, channel: str, measurement: Measurement) -> list[Model]:
    detector, inputs, sizes = measurement.detector, measurement.inputs, study.sizes
    assumptions = Assumptions.of(study, channel, measurement)
    integral = Task(
        _file(channel, detector, "integral", inputs, "json"),
        write_integral_model,
        higgs_tasks(study, "training"),
        assumptions,
        sizes.integral_samples,
    )

    def integrated(split: Split) -> list[tuple[Task, Task]]:
        return [(events, integral_task(integral, events)) for events in measured_tasks(study, channel, detector, split)]

    def network(method: str, function: Callable[..., None], *arguments: object) -> Task:
        seed = derive_seed(study.seed, method, channel, inputs, detector)
        return Task(_file(channel, detector, method, inputs), function, *arguments, seed)

    training, validation = integrated("training"), integrated("validation")
    candidates = [network("integral+network", train_calibration, training[:_CALIBRATION_SHARDS], validation, integral)]
    models = [Model(channel, "integral", inputs, detector, integral, integral)]
    if measurement.standalone:
        candidates.append(
            network(
                "network",
                train_standalone,
                training,
                validation,
                assumptions,
                sizes.network_width,
                sizes.network_epochs,
            )
        )
        models.append(Model(channel, "network", inputs, detector, candidates[-1]))
    best = Task(_file(channel, detector, "best", inputs), choose_best, candidates, validation)
    return [*models, Model(channel, "best", inputs, detector, best, integral)]


def _classical_models(study: TauStudy, channel: str, measurement: Measurement) -> list[Model]:
    """Each method, where this measurement is exactly what it needs."""
    detector, inputs = measurement.detector, measurement.inputs
    validation = measured_tasks(study, channel, detector, "validation")
    assumptions = Assumptions.of(study, channel, measurement)
    return [
        Model(
            channel,
            method,
            inputs,
            detector,
            Task(
                _file(channel, detector, method, inputs, "json"),
                tune_classical,
                validation,
                assumptions,
                method,
            ),
        )
        for method, needs in METHOD_INPUTS.items()
        if needs == inputs and variants(method, channel)
    ]


def models_of(study: TauStudy, channel: str) -> list[Model]:
    models = []
    if channel in PAPER_CHANNELS:
        models += [
            paper_model(study, channel, features, detector)
            for detector in study.paper.detectors
            for features in study.paper.feature_sets
        ]
    for measurement in study.measurements.values():
        models += _classical_models(study, channel, measurement) + _our_models(study, channel, measurement)
    return models + [Model(channel, "oracle", "true neutrinos", detector, None) for detector in study.detectors]
