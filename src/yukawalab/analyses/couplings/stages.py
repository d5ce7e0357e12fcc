"""A dijet study from start to end."""

from dataclasses import dataclass

from yukawalab.analyses.couplings.baseline.images import COLUMNS, ROWS
from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES
from yukawalab.analyses.couplings.files.checks import check_files
from yukawalab.analyses.couplings.files.dataset import Dataset
from yukawalab.analyses.couplings.fit.results import FlavourFiles, conclude
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.analyses.couplings.flavour_plan import FlavourPlan
from yukawalab.analyses.couplings.methods.learners import learner_of
from yukawalab.analyses.couplings.plan import Plan
from yukawalab.analyses.couplings.productions import collisions_of
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.limits import check_dijet_limits
from yukawalab.formats.files import find_files
from yukawalab.generation.generator import Generator
from yukawalab.generation.pythia import configure_pythia
from yukawalab.learning.training import PREDICTION_BATCH
from yukawalab.report.content import Outcome, Report
from yukawalab.samples.normalisation import SampleTotals
from yukawalab.tagging.inputs import MOST_PARTICLES
from yukawalab.workflow.resources import Needs
from yukawalab.workflow.run import Run

BYTES_PER_EVENT = 2200  # particles, variables and images
MAPPED_BYTES_PER_JET_EVENT = 4200  # the tagger's inputs, while it trains
BASE_MEMORY, MEMORY_PER_EVENT, MEMORY_PER_LEARNT_EVENT = 0.8e9, 300, 1000  # bytes
LARGEST_TRAINING_BATCH = 512


def check(study: DijetStudy) -> None:
    """Pythia has to accept each process, and make an event of it, before any work starts."""
    check_dijet_limits(study)
    configure_pythia(study.pythia, "pythia")
    configure_pythia(study.systematics.other_tune, "systematics.other_tune")
    for name, process in study.active_processes.items():
        if not process.files:
            Generator(collisions_of(study, name, process), study.seed).generate(3)
    check_files(study)


def needs(study: DijetStudy) -> Needs:
    sizes, processes = study.sizes, study.active_processes.values()
    events = sizes.events * sum(process.share for process in processes if not process.files)
    jet_events = 7 * sizes.tagger_events * study.flavour_fit
    file_bytes = sum(path.stat().st_size for process in processes for path in find_files(process.files))
    learnt = min(events, sizes.network_events) * ("best" in study.methods)
    return Needs(
        disk_bytes=BYTES_PER_EVENT * (events + jet_events) + MAPPED_BYTES_PER_JET_EVENT * jet_events + file_bytes,
        memory_bytes_per_worker=BASE_MEMORY
        + MEMORY_PER_EVENT * events
        + MEMORY_PER_LEARNT_EVENT * learnt
        + _network_memory(study),
    )


def _network_memory(study: DijetStudy) -> float:
    """The widest network's layers for one batch, in single precision; counted, not measured."""
    sizes = study.sizes
    has_cnn = any(learner_of(method, sizes).model == "cnn" for method in study.methods if method != "cuts")
    cnn = 2 * PREDICTION_BATCH * ROWS * COLUMNS * sizes.cnn_filters  # a convolution's input and output
    # For the gradients a layer keeps some 10 numbers for each particle and node; each weight comes with 4 more.
    width = sizes.tagger_width
    tagger = sizes.tagger_layers * (10 * LARGEST_TRAINING_BATCH * MOST_PARTICLES * width + 5 * 8 * width**2)
    return 4 * max(cnn * has_cnn, tagger * study.flavour_fit)


@dataclass(frozen=True)
class Plans:
    plan: Plan
    flavour: FlavourPlan | None


@dataclass(frozen=True)
class CouplingsStages:
    study: DijetStudy

    def check(self) -> None:
        check(self.study)

    def needs(self) -> Needs:
        return needs(self.study)

    def simulate(self, run: Run) -> Plans:
        plan = Plan(self.study)
        flavour = FlavourPlan(plan) if self.study.flavour_fit else None
        read = [(sample, shards) for sample, shards in zip(plan.samples, plan.events, strict=True) if sample.from_files]
        if read:  # first, so that a missing cross section is asked for before the long work
            run.execute("Reading files", [shard for _, shards in read for shard in shards])
            for sample, shards in read:
                SampleTotals(sample, run.paths(shards))
        run.execute(
            "Simulating events", [*(s for shards in plan.events for s in shards), *(flavour.shards if flavour else ())]
        )
        run.execute("Computing variables", [*(s for shards in plan.variables for s in shards), *plan.images])
        return Plans(plan, flavour)

    def train(self, run: Run, simulated: Plans) -> Plans:
        plan, flavour = simulated.plan, simulated.flavour
        run.execute("Training and scoring", [*([flavour.tagger] if flavour else ()), *plan.scores.values()])
        if flavour:
            run.execute("Tagging and sorting", [flavour.categories, *flavour.tests.values()])
        return simulated

    def fit(self, run: Run, trained: Plans) -> Outcome:
        plan, flavour = trained.plan, trained.flavour
        data = Dataset(plan.samples, run.paths(plan.variables), (*PAPER_VARIABLES, "true_flavour_1", "true_flavour_2"))
        files = (
            FlavourFiles(*run.paths([*flavour.tests.values(), flavour.categories, flavour.tags])) if flavour else None
        )
        return conclude(Yields(self.study, data, run.paths(plan.scores)), run.paths(plan.models), files, run)

    def report(self, fitted: Outcome) -> Report:
        return fitted.report
