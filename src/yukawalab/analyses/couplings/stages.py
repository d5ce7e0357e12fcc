"""A dijet study from start to end."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from yukawalab.analyses.couplings.catalogue import methods_of
from yukawalab.analyses.couplings.files.checks import check_files
from yukawalab.analyses.couplings.fit.results import WORKSPACE_FILE, Fitted, Trained, fit_study
from yukawalab.analyses.couplings.flavour_plan import FlavourPlan
from yukawalab.analyses.couplings.plan import Plan
from yukawalab.analyses.couplings.productions import check_processes, most_events
from yukawalab.analyses.couplings.report.page import report_of
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.limits import check_dijet_limits
from yukawalab.formats.files import find_files
from yukawalab.generation.pythia import configure_pythia
from yukawalab.report.content import Report
from yukawalab.samples.normalisation import SampleTotals
from yukawalab.tagging.inputs import MOST_PARTICLES
from yukawalab.workflow.resources import Needs
from yukawalab.workflow.run import Run
from yukawalab.workflow.task import Task, files_of

BYTES_PER_EVENT = 2200  # particles, variables and images
MAPPED_BYTES_PER_JET_EVENT = 4200  # the tagger's inputs, while it trains
BASE_MEMORY = 0.8e9  # bytes
MEMORY_PER_EVENT = 300
LARGEST_TRAINING_BATCH = 512


@dataclass(frozen=True)
class Simulated:
    """The study's tasks. Those for events, variables and images are finished."""

    plan: Plan
    flavour: FlavourPlan | None


@dataclass(frozen=True)
class CouplingsStages:
    study: DijetStudy

    def check(self) -> None:
        """Whatever can be wrong with the study is found before any work starts."""
        study = self.study
        check_dijet_limits(study)
        methods_of(study)  # each refuses a channel that lacks its inputs
        configure_pythia(study.pythia, "pythia")
        configure_pythia(study.systematics.other_tune, "systematics.other_tune")
        check_processes(study)
        check_files(study)

    def needs(self) -> Needs:
        study = self.study
        processes = study.active_processes.values()
        events = most_events(study)
        jet_events = 7 * study.sizes.tagger_events if study.flavour_fit else 0
        file_bytes = sum(path.stat().st_size for process in processes for path in find_files(process.files))
        return Needs(
            disk_bytes=BYTES_PER_EVENT * (events + jet_events) + MAPPED_BYTES_PER_JET_EVENT * jet_events + file_bytes,
            memory_bytes_per_worker=BASE_MEMORY + MEMORY_PER_EVENT * events + _training_memory(study, events),
        )

    def simulate(self, run: Run) -> Simulated:
        early = self._planned({})
        _read_files(run, early.plan)  # first, so that a missing cross section is asked for before the long work
        # While one worker runs the pilot, the others make the samples whose sizes do not wait for it.
        jets = early.flavour.shards if early.flavour else []
        run.execute("Simulating events", _joined([*early.plan.events, jets]))

        simulated = self._planned(early.plan.sampling.learnt_shares(run.paths))
        plan = simulated.plan
        run.execute("Simulating backgrounds", _joined(plan.events))
        run.execute("Computing variables", _joined([*plan.variables, *plan.images.values()]))
        return simulated

    def _planned(self, learnt_shares: Mapping[str, float]) -> Simulated:
        plan = Plan(self.study, learnt_shares)
        return Simulated(plan, FlavourPlan(plan) if self.study.flavour_fit else None)

    def train(self, run: Run, simulated: Simulated) -> Trained:
        plan = simulated.plan
        flavour = simulated.flavour
        tagger = [flavour.tagger] if flavour else []
        run.execute("Training and scoring", [*tagger, *plan.scores.values()])
        if flavour:
            run.execute("Tagging and sorting", [flavour.categories, flavour.test_jets, flavour.other_tune_jets])
        trained = Trained(
            variables=plan.variable_files,
            scores={method: task.file for method, task in plan.scores.items()},
            models={method: files_of(tasks) for method, tasks in plan.models.items()},
            flavour=flavour.files if flavour else None,
        )
        return run.paths(trained)

    def fit(self, run: Run, trained: Trained) -> Fitted:
        fitted = fit_study(self.study, trained)
        if fitted.flavour and fitted.flavour.workspace:
            with run.publishing(WORKSPACE_FILE) as path:
                path.write_text(json.dumps(fitted.flavour.workspace), encoding="utf-8")
        return fitted

    def report(self, fitted: Fitted) -> Report:
        return report_of(fitted)


def _read_files(run: Run, plan: Plan) -> None:
    read = [(sample, shards) for sample, shards in zip(plan.samples, plan.events, strict=True) if sample.from_files]
    if read:
        run.execute("Reading files", _joined(shards for _, shards in read))
    for sample, shards in read:
        SampleTotals(sample, run.paths(files_of(shards)))


def _joined(groups: Iterable[Sequence[Task[Path]]]) -> list[Task[Path]]:
    return [task for tasks in groups for task in tasks]


def _training_memory(study: DijetStudy, events: float) -> float:
    """The largest training sample, and the widest network's layers for one batch; counted, not measured."""
    classifiers = [method.classifier for method in methods_of(study) if method.classifier]
    samples = [classifier.sample_bytes(events) for classifier in classifiers]
    batches = [classifier.batch_bytes() for classifier in classifiers]
    if study.flavour_fit:
        # For the gradients a layer keeps some 10 numbers for each particle and node; each weight comes with 4 more.
        width = study.sizes.tagger_width
        numbers = 10 * LARGEST_TRAINING_BATCH * MOST_PARTICLES * width + 5 * 8 * width**2
        batches.append(4 * study.sizes.tagger_layers * numbers)
    return max(samples, default=0) + max(batches, default=0)
