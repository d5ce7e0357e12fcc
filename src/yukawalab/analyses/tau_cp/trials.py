"""What is measured for each model, as tasks."""

from dataclasses import dataclass

from yukawalab.analyses.tau_cp.baseline.histograms import write_histograms
from yukawalab.analyses.tau_cp.colliders.pp import simulation
from yukawalab.analyses.tau_cp.estimators.estimation import write_estimates
from yukawalab.analyses.tau_cp.files.samples import write_statuses
from yukawalab.analyses.tau_cp.fit import evaluation
from yukawalab.analyses.tau_cp.samples import (
    Split,
    file_tasks,
    measured_tasks,
    reweighted_currents,
    source_tasks,
    split_span,
)
from yukawalab.analyses.tau_cp.training import Model, derived_file, integral_task
from yukawalab.config.tau import PionLevel, TauStudy
from yukawalab.seeds import derive_seed
from yukawalab.workflow.directory import safe_name
from yukawalab.workflow.task import Task


@dataclass(frozen=True)
class Trial:
    """A model on the test events of one detector."""

    model: Model
    detector: PionLevel
    aucs: Task
    smearing_error: Task | None
    templates: Task | None

    @property
    def tasks(self) -> list[Task]:
        return [task for task in (self.aucs, self.smearing_error, self.templates) if task]


def is_fitted(study: TauStudy, model: Model) -> bool:
    """Whether this is the model whose likelihood is scanned."""
    measurement = study.fit and study.measurements[study.fit.measurement]
    return bool(
        measurement
        and (model.method, model.inputs, model.trained_on) == ("best", measurement.inputs, measurement.detector)
    )


def _scored(study: TauStudy, model: Model, detector: PionLevel, split: Split) -> tuple[list[Task], list[Task]]:
    return _with_scores(model, measured_tasks(study, model.channel, detector, split))


def _other_detectors(study: TauStudy, model: Model) -> dict[str, tuple[list[Task], list[Task]]]:
    """The test events at +1σ of each of the detector's nuisance parameters. Exact pions have no twist."""
    assert study.fit is not None
    channel, detector = model.channel, model.trained_on
    worse = measured_tasks(study, channel, detector, "test", study.fit.resolution_uncertainty)
    shards = {evaluation.WORSE_RESOLUTIONS: worse}
    if detector == "smeared":
        shards[evaluation.TWIST] = [
            Task(
                events.output.replace("/smeared/", "/smeared-twisted/"),
                simulation.write_twisted,
                events,
                channel,
                study.main_measurement.inputs,
                simulation.TRACKER_TWIST,
            )
            for events in measured_tasks(study, channel, detector, "test")
        ]
    return {name: _with_scores(model, events) for name, events in shards.items()}


def _with_scores(model: Model, shards: list[Task]) -> tuple[list[Task], list[Task]]:
    def scores(events: Task) -> Task:
        if model.task is None:
            return events
        integral = model.integral and integral_task(model.integral, events)
        if integral and model.method == "integral":
            return integral
        return Task(derived_file(model.task, events), write_estimates, events, model.task, integral)

    return [scores(events) for events in shards], shards


def result_file(model: Model, detector: str, what: str) -> str:
    name = ".".join([model.method, model.inputs.replace(" ", "-"), model.trained_on, what])
    return f"measurements/{model.channel}/{detector}/{name}.json"


def _smearing_error(study: TauStudy, model: Model) -> Task:
    sizes = study.sizes
    settings = evaluation.Resmearing(
        model.channel,
        study.detector,
        study.selection,
        sizes.smearing_seeds,
        sizes.smearing_events,
    )
    decays = source_tasks(study, model.channel, "test")
    seed = derive_seed(study.seed, "smearing", model.channel)
    return Task(
        result_file(model, "smeared", "smearing"),
        evaluation.write_smearing_error,
        decays,
        model.task,
        settings,
        seed,
    )


def _trial(study: TauStudy, model: Model, detector: PionLevel) -> Trial:
    is_paper, matched, fitted = (
        model.method == "paper-nn",
        detector == model.trained_on,
        is_fitted(study, model),
    )
    simulated = not study.is_reconstructed(model.channel)
    varies = fitted or (is_paper and matched and detector == study.paper.detectors[0])
    currents = list(reweighted_currents(study, model.channel)) if varies else []
    test = _scored(study, model, detector, "test")
    seed = derive_seed(study.seed, "bootstrap", model.channel)
    aucs = Task(
        result_file(model, detector, "auc"),
        evaluation.write_aucs,
        *test,
        currents,
        study.sizes.bootstrap_replicas,
        seed,
    )
    templates = None
    if study.measurements and matched and not (is_paper and study.paper.target == "classes"):
        validation = _scored(study, model, detector, "validation")[0]
        templates = Task(
            result_file(model, detector, "templates"),
            evaluation.write_templates,
            validation,
            test,
            currents,
            _other_detectors(study, model) if fitted and simulated else {},
        )
    resmeared = is_paper and matched and detector == "smeared" and simulated
    return Trial(model, detector, aucs, _smearing_error(study, model) if resmeared else None, templates)


def trials_of(study: TauStudy, model: Model) -> list[Trial]:
    """The paper also applies its smeared-trained networks to exact events."""
    crosses = model.method == "paper-nn" and model.trained_on == "smeared" and "exact" in study.paper.detectors
    return [_trial(study, model, model.trained_on), *([_trial(study, model, "exact")] if crosses else [])]


def oracle_before_cuts(study: TauStudy, channel: str) -> Task:
    decays, seed = source_tasks(study, channel, "test"), derive_seed(study.seed, "bootstrap", channel)
    output = f"measurements/{channel}/oracle-before-cuts.json"
    return Task(output, evaluation.write_aucs, decays, decays, [], study.sizes.bootstrap_replicas, seed)


def sample_summary(study: TauStudy, channel: str, detector: PionLevel, split: Split) -> Task:
    shards = source_tasks(study, channel, split), measured_tasks(study, channel, detector, split)
    named, (low, high) = study.sample_of(channel), split_span(study, split)
    before_skim = named[1].sum_weights.get(channel) if named else None
    return Task(
        f"measurements/{channel}/{detector}/{split}-sample.json",
        evaluation.write_sample_summary,
        channel,
        *shards,
        before_skim and before_skim * (high - low),
    )


def file_summary(study: TauStudy, sample: str) -> Task:
    settings, output = study.samples[sample], f"measurements/files/{safe_name(sample)}.json"
    channels = settings.channels or study.channels
    return Task(output, write_statuses, file_tasks(study, sample), channels, settings.sum_weights, f"samples.{sample}")


def histograms(study: TauStudy, model: Model) -> Task:
    scores, events = _scored(study, model, model.trained_on, "test")
    currents = list(reweighted_currents(study, model.channel))
    return Task(
        f"measurements/{model.channel}/histograms.json",
        write_histograms,
        events,
        scores,
        model.channel,
        currents,
        study.paper.a1_y,
    )
