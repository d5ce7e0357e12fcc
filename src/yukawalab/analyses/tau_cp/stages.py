"""The stages of a tau study: simulate, train, score, fit, and hand the tables to the report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yukawalab.analyses.tau_cp import trials as judging
from yukawalab.analyses.tau_cp.checks import check
from yukawalab.analyses.tau_cp.estimators.model_files import model_notes, read_json
from yukawalab.analyses.tau_cp.fit import fitting
from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL
from yukawalab.analyses.tau_cp.report.page import build_report
from yukawalab.analyses.tau_cp.resources import needs
from yukawalab.analyses.tau_cp.samples import SPLITS
from yukawalab.analyses.tau_cp.training import Model, models_of
from yukawalab.analyses.tau_cp.trials import Trial
from yukawalab.config.tau import TauStudy
from yukawalab.report.content import Outcome, Report, Row, Tables
from yukawalab.workflow.resources import Needs
from yukawalab.workflow.run import Run
from yukawalab.workflow.task import Task

Reader = Callable[[Task], Any]


@dataclass(frozen=True)
class Summaries:
    samples: dict[tuple[str, str, str], Task[Path]]
    files: dict[str, Task[Path]]


@dataclass(frozen=True)
class TauCpStages:
    study: TauStudy

    def check(self) -> None:
        check(self.study)

    def needs(self) -> Needs:
        return needs(self.study)

    def simulate(self, run: Run) -> Summaries:
        study = self.study
        summaries = {
            (channel, detector, split): judging.sample_summary(study, channel, detector, split)
            for channel in study.channels
            for detector in study.detectors
            for split in SPLITS
        }
        files = {name: judging.file_summary(study, name) for name in study.samples}
        run.execute("Simulating", [*files.values(), *summaries.values()])
        return Summaries(summaries, files)

    def train(self, run: Run, simulated: Summaries) -> tuple[Summaries, list[Model]]:
        models = [model for channel in self.study.channels for model in models_of(self.study, channel)]
        run.execute("Training", [model.task for model in models if model.task])
        return simulated, models

    def fit(self, run: Run, trained: tuple[Summaries, list[Model]]) -> Outcome:
        def read(task: Task[Path]) -> Any:
            return read_json(run.paths(task.file))

        study, summaries, files, models = self.study, trained[0].samples, trained[0].files, trained[1]
        trials = [trial for model in models for trial in judging.trials_of(study, model)]
        uncut = {channel: judging.oracle_before_cuts(study, channel) for channel in study.channels}
        histograms = {model.channel: judging.histograms(study, model) for model in models if _is_drawn(study, model)}
        run.execute(
            "Scoring",
            [*(task for trial in trials for task in trial.tasks), *uncut.values(), *histograms.values()],
        )

        tables: Tables = {"auc": [row for trial in trials for row in _auc_rows(study, trial, read)]}
        tables["oracle_before_cuts"] = [
            dict(zip(("channel", "auc", "stat_error"), (channel, *read(task)[NOMINAL]), strict=True))
            for channel, task in uncut.items()
        ]
        tables["samples"] = [
            {"channel": channel, "detector": detector, "split": split} | read(task)
            for (channel, detector, split), task in summaries.items()
        ]
        if files:
            tables["files"] = [
                {"sample": name, "outcome": status, "events": events}
                for name, task in files.items()
                for status, events in read(task).items()
            ]
        tables["models"] = [
            _model_row(study, model, model_notes(run.paths(model.task))) for model in models if model.task
        ]
        tables |= _mixing_angle_tables(study, trials, tables["samples"], read)
        return Outcome(
            tables, build_report(study, tables, {channel: read(task) for channel, task in histograms.items()})
        )

    def report(self, fitted: Outcome) -> Report:
        return fitted.report


def _is_drawn(study: TauStudy, model: Model) -> bool:
    """The paper's figures show its first classifier, in the channels with an a1."""
    paper = study.paper
    is_first = model.method == "paper-nn" and (model.inputs, model.trained_on) == (
        paper.feature_sets[0],
        paper.detectors[0],
    )
    return is_first and paper.target == "classes" and model.channel.startswith("a1")


def _labels(trial: Trial) -> Row:
    return {"method": trial.model.method, "inputs": trial.model.inputs, "detector": trial.detector}


def _auc_rows(study: TauStudy, trial: Trial, read: Reader) -> list[Row]:
    smearing_error = trial.smearing_error and read(trial.smearing_error)
    return [
        {"channel": trial.model.channel}
        | _labels(trial)
        | {
            "trained_on": trial.model.trained_on,
            "current": study.current if current == NOMINAL else current,
            "auc": auc,
            "stat_error": error,
            "syst_error": smearing_error if current == NOMINAL else None,
        }
        for current, (auc, error) in read(trial.aucs).items()
    ]


def _model_row(study: TauStudy, model: Model, notes: dict[str, Any]) -> Row:
    """What the validation events chose."""
    assert model.task is not None
    choice = " × ".join(notes.get("variant", ())) or None
    if model.method == "paper-nn" and len(notes["batch_sizes"]) * len(notes["dropouts"]) > 1:
        choice = f"batches of {notes['batch_size']}, dropout {notes['dropout']}"
    if model.method == "best" and any(
        each.standalone and (each.inputs, each.detector) == (model.inputs, model.trained_on)
        for each in study.measurements.values()
    ):
        choice = notes["method"]
    labels: Row = {
        "channel": model.channel,
        "method": model.method,
        "inputs": model.inputs,
        "trained_on": model.trained_on,
    }
    return labels | {"choice": choice, "file": model.task.output}


def _mixing_angle_tables(study: TauStudy, trials: list[Trial], samples: list[Row], read: Reader) -> Tables:
    by_method: dict[tuple[object, ...], list[Trial]] = {}
    for trial in trials:
        if trial.templates:
            by_method.setdefault(tuple(_labels(trial).values()), []).append(trial)
    tables: Tables = {}
    for group in by_method.values():
        templates = {
            trial.model.channel: fitting.stored_templates(read(trial.templates)) for trial in group if trial.templates
        }
        channels = fitting.Channels(templates, fitting.channel_rates(samples, group[0].detector))
        tables.setdefault("mixing_angle", []).extend(fitting.precision_rows(channels, _labels(group[0])))
        if study.fit and judging.is_fitted(study, group[0].model):
            tables["intervals"], tables["scan"] = fitting.fit_tables(channels, study.fit)
            tables["toys"] = fitting.toy_rows(channels, study.fit, study.sizes.toys, study.seed)
    return tables
