"""The stages of a tau study: simulate, train, fit and report."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from yukawalab.analyses.tau_cp.baseline.histograms import ChannelHistograms
from yukawalab.analyses.tau_cp.checks import check
from yukawalab.analyses.tau_cp.estimators.method import Model, ModelName
from yukawalab.analyses.tau_cp.estimators.registry import models_of
from yukawalab.analyses.tau_cp.fit import fitting
from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL
from yukawalab.analyses.tau_cp.json_files import read_json
from yukawalab.analyses.tau_cp.report.page import build_report
from yukawalab.analyses.tau_cp.resources import needs
from yukawalab.analyses.tau_cp.samples import SPLITS, Split
from yukawalab.analyses.tau_cp.trials import Trial, file_summary, oracle_before_cuts, sample_summary, trials_of
from yukawalab.config.tau import PionLevel, TauStudy
from yukawalab.inference.counting import Estimate
from yukawalab.learning.stored import model_notes
from yukawalab.report.content import Report, Row, Tables
from yukawalab.report.result_table import value_and_error
from yukawalab.workflow.resources import Needs
from yukawalab.workflow.run import Run
from yukawalab.workflow.task import Task


class SampleName(NamedTuple):
    channel: str
    detector: PionLevel
    split: Split


@dataclass(frozen=True)
class Simulated:
    """The rows of the tables `samples` and `files`. Later tasks find the events through `samples.py`."""

    samples: list[Row]
    files: list[Row]


@dataclass(frozen=True)
class Trained:
    simulated: Simulated
    models: list[Model]


@dataclass(frozen=True)
class Fitted:
    tables: Tables
    histograms: dict[str, ChannelHistograms]  # for the paper's figures, by channel


@dataclass(frozen=True)
class TauCpStages:
    study: TauStudy

    def check(self) -> None:
        check(self.study)

    def needs(self) -> Needs:
        return needs(self.study)

    def simulate(self, run: Run) -> Simulated:
        study = self.study
        names = [
            SampleName(channel, detector, split)
            for channel in study.channels
            for detector in study.detectors
            for split in SPLITS
        ]
        summaries = {name: sample_summary(study, *name) for name in names}
        files = {name: file_summary(study, name) for name in study.samples}
        run.execute("Simulating", [*files.values(), *summaries.values()])
        return Simulated(
            samples=[name._asdict() | _read(run, task) for name, task in summaries.items()],
            files=[
                {"sample": name, "outcome": status, "events": events}
                for name, task in files.items()
                for status, events in _read(run, task).items()
            ],
        )

    def train(self, run: Run, simulated: Simulated) -> Trained:
        models = [model for channel in self.study.channels for model in models_of(self.study, channel)]
        run.execute("Training", [model.task for model in models if model.task])
        return Trained(simulated, models)

    def fit(self, run: Run, trained: Trained) -> Fitted:
        study = self.study
        trials = [trial for model in trained.models for trial in trials_of(study, model)]
        oracles = {channel: oracle_before_cuts(study, channel) for channel in study.channels}
        run.execute("Scoring", [*(task for trial in trials for task in trial.tasks), *oracles.values()])

        tables: Tables = {
            "auc": [row for trial in trials for row in _auc_rows(study, trial, run)],
            "oracle_before_cuts": [
                {"channel": channel, **_auc_cells(run, task)[NOMINAL]} for channel, task in oracles.items()
            ],
            "samples": trained.simulated.samples,
        }
        if trained.simulated.files:
            tables["files"] = trained.simulated.files
        tables["models"] = list(_model_rows(study, trained.models, run))
        tables |= _mixing_angle_tables(study, trials, trained.simulated.samples, run)
        histograms = {trial.model.channel: _read(run, trial.histograms) for trial in trials if trial.histograms}
        return Fitted(tables, histograms)

    def report(self, fitted: Fitted) -> Report:
        return build_report(self.study, fitted.tables, fitted.histograms)


def _read(run: Run, task: Task[Path]) -> Any:
    return read_json(run.paths(task.file))


def _auc_cells(run: Run, aucs: Task[Path]) -> dict[str, Row]:
    """For each current."""
    return {current: value_and_error("auc", Estimate(*auc), "stat_error") for current, auc in _read(run, aucs).items()}


def _auc_rows(study: TauStudy, trial: Trial, run: Run) -> Iterator[Row]:
    name = trial.model.name
    smearing_error = _read(run, trial.smearing_error) if trial.smearing_error else None
    for current, cells in _auc_cells(run, trial.aucs).items():
        yield {
            "channel": trial.model.channel,
            "method": name.method,
            "inputs": name.inputs,
            "detector": trial.scope.detector,
            "trained_on": name.trained_on,
            "current": study.current if current == NOMINAL else current,
            **cells,
            "syst_error": smearing_error if current == NOMINAL else None,
        }


def _model_rows(study: TauStudy, models: list[Model], run: Run) -> Iterator[Row]:
    for model in models:
        if model.task:
            choice = model.method.choice(model_notes(run.paths(model.task.file)), study)
            yield {"channel": model.channel, **model.name._asdict(), "choice": choice, "file": model.task.output}


def _mixing_angle_tables(study: TauStudy, trials: list[Trial], samples: list[Row], run: Run) -> Tables:
    templates: dict[ModelName, dict[str, fitting.Variations]] = {}
    for trial in trials:
        if trial.templates:
            by_channel = templates.setdefault(trial.model.name, {})
            by_channel[trial.model.channel] = fitting.stored_templates(_read(run, trial.templates))
    fitted = {trial.model.name for trial in trials if trial.scope.likelihood}

    tables: Tables = {}
    for name, by_channel in templates.items():
        channels = fitting.ChannelTemplates(by_channel, fitting.channel_rates(samples, name.trained_on))
        labels: Row = {"method": name.method, "inputs": name.inputs, "detector": name.trained_on}
        tables.setdefault("mixing_angle", []).extend(fitting.precision_rows(channels, labels))
        if study.fit and name in fitted:
            tables["intervals"], tables["scan"] = fitting.fit_tables(channels, study.fit)
            tables["toys"] = fitting.toy_rows(channels, study.fit, study.sizes.toys, study.seed)
    return tables
