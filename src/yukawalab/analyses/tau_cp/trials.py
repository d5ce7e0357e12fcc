"""What is measured of each model and each sample, as tasks."""

from dataclasses import dataclass
from pathlib import Path

from yukawalab.analyses.tau_cp.baseline.histograms import write_histograms
from yukawalab.analyses.tau_cp.estimators.estimation import StoredModel, write_estimates
from yukawalab.analyses.tau_cp.estimators.integral import integral_task
from yukawalab.analyses.tau_cp.estimators.method import Model, ModelName, Scope, scores_file
from yukawalab.analyses.tau_cp.files.samples import write_statuses
from yukawalab.analyses.tau_cp.fit import evaluation
from yukawalab.analyses.tau_cp.fit.evaluation import Scored
from yukawalab.analyses.tau_cp.samples import (
    Split,
    file_tasks,
    measured_tasks,
    reweighted_currents,
    source_tasks,
    split_span,
    twisted_tasks,
)
from yukawalab.config.tau import Fit, PionLevel, TauStudy
from yukawalab.seeds import derive_seed
from yukawalab.workflow.directory import safe_name
from yukawalab.workflow.task import Task, files_of


@dataclass(frozen=True)
class Trial:
    """A model on the test events of one detector. What its scope leaves out is None."""

    model: Model
    scope: Scope
    aucs: Task[Path]
    smearing_error: Task[Path] | None
    templates: Task[Path] | None
    histograms: Task[Path] | None

    @property
    def tasks(self) -> list[Task[Path]]:
        return [task for task in (self.aucs, self.smearing_error, self.templates, self.histograms) if task]


def trials_of(study: TauStudy, model: Model) -> list[Trial]:
    return [_trial(study, model, scope) for scope in model.method.scopes(study, model)]


def result_file(channel: str, model: ModelName, detector: PionLevel, what: str) -> str:
    name = ".".join([model.method, model.inputs.replace(" ", "-"), model.trained_on, what])
    return f"measurements/{channel}/{detector}/{name}.json"


def _trial(study: TauStudy, model: Model, scope: Scope) -> Trial:
    test = _scored(model, measured_tasks(study, model.channel, scope.detector, "test"))
    currents = reweighted_currents(study, model.channel) if scope.other_currents else ()
    aucs = Task(
        result_file(model.channel, model.name, scope.detector, "auc"),
        evaluation.write_aucs,
        test,
        currents,
        study.sizes.bootstrap_replicas,
        derive_seed(study.seed, "bootstrap", model.channel),
    )
    return Trial(
        model,
        scope,
        aucs,
        smearing_error=_smearing_error(study, model) if scope.smearing_error else None,
        templates=_templates(study, model, scope, test, currents) if scope.templates else None,
        histograms=_histograms(study, model.channel, test, currents) if scope.histograms else None,
    )


def _scores(model: Model, events: Task[Path]) -> Task[Path]:
    if model.task is None:  # the events hold their true coefficients
        return events
    if model.task is model.integral:
        return integral_task(model.task, events)
    integral = integral_task(model.integral, events).file if model.integral else None
    stored = StoredModel(model.method, model.task.file)
    return Task(scores_file(model.task, events), write_estimates, events.file, stored, integral)


def _scored(model: Model, shards: list[Task[Path]]) -> Scored:
    return Scored(scores=[_scores(model, events).file for events in shards], events=files_of(shards))


def _templates(study: TauStudy, model: Model, scope: Scope, test: Scored, currents: tuple[str, ...]) -> Task[Path]:
    validation = _scored(model, measured_tasks(study, model.channel, scope.detector, "validation"))
    other_detectors = _other_detectors(study, model, study.fit) if study.fit and scope.likelihood else {}
    output = result_file(model.channel, model.name, scope.detector, "templates")
    return Task(output, evaluation.write_templates, validation.scores, test, currents, other_detectors)


def _other_detectors(study: TauStudy, model: Model, fit: Fit) -> dict[str, Scored]:
    """The test events at +1σ of each of our detector's nuisance parameters. Exact pions have no twist."""
    if study.is_reconstructed(model.channel):
        return {}
    detector = model.name.trained_on
    worse = measured_tasks(study, model.channel, detector, "test", fit.resolution_uncertainty)
    varied = {evaluation.WORSE_RESOLUTIONS: _scored(model, worse)}
    if detector == "smeared":
        varied[evaluation.TWIST] = _scored(model, twisted_tasks(study, model.channel))
    return varied


def _smearing_error(study: TauStudy, model: Model) -> Task[Path] | None:
    """None for reconstructed events, which cannot be smeared again."""
    if model.task is None or study.is_reconstructed(model.channel):
        return None
    sizes = study.sizes
    return Task(
        result_file(model.channel, model.name, "smeared", "smearing"),
        evaluation.write_smearing_error,
        files_of(source_tasks(study, model.channel, "test")),
        StoredModel(model.method, model.task.file),
        evaluation.Resmearing(
            model.channel, study.detector, study.selection, sizes.smearing_seeds, sizes.smearing_events
        ),
        derive_seed(study.seed, "smearing", model.channel),
    )


def _histograms(study: TauStudy, channel: str, test: Scored, currents: tuple[str, ...]) -> Task[Path]:
    return Task(f"measurements/{channel}/histograms.json", write_histograms, test, channel, currents, study.paper.a1_y)


def oracle_before_cuts(study: TauStudy, channel: str) -> Task[Path]:
    decays = files_of(source_tasks(study, channel, "test"))
    return Task(
        f"measurements/{channel}/oracle-before-cuts.json",
        evaluation.write_aucs,
        Scored(scores=decays, events=decays),
        currents=(),
        replicas=study.sizes.bootstrap_replicas,
        seed=derive_seed(study.seed, "bootstrap", channel),
    )


def sample_summary(study: TauStudy, channel: str, detector: PionLevel, split: Split) -> Task[Path]:
    before_skim = None
    named = study.sample_of(channel)
    if named and channel in named.sample.sum_weights:
        low, high = split_span(study, split)
        before_skim = named.sample.sum_weights[channel] * (high - low)
    return Task(
        f"measurements/{channel}/{detector}/{split}-sample.json",
        evaluation.write_sample_summary,
        channel,
        files_of(source_tasks(study, channel, split)),
        files_of(measured_tasks(study, channel, detector, split)),
        before_skim,
    )


def file_summary(study: TauStudy, name: str) -> Task[Path]:
    sample = study.samples[name]
    return Task(
        f"measurements/files/{safe_name(name)}.json",
        write_statuses,
        files_of(file_tasks(study, name)),
        study.channels_of(sample),
        sample.sum_weights,
        f"samples.{name}",
    )
