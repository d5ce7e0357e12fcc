"""A dijet study from start to end."""

from yukawalab.config.dijet import DijetStudy
from yukawalab.report.content import Outcome
from yukawalab.simulation.generator import Generator
from yukawalab.simulation.pythia import configure_pythia
from yukawalab.studies.dijet.dataset import Dataset
from yukawalab.studies.dijet.flavour_plan import FlavourPlan
from yukawalab.studies.dijet.plan import Plan
from yukawalab.studies.dijet.results import FlavourFiles, conclude
from yukawalab.studies.dijet.samples import collisions_of
from yukawalab.studies.dijet.variables import PAPER_VARIABLES
from yukawalab.studies.dijet.yields import Yields
from yukawalab.workflow.run import Run


def check(study: DijetStudy) -> None:
    """Pythia has to accept each process, and make an event of it, before any work starts."""
    configure_pythia(study.pythia, "pythia")
    configure_pythia(study.systematics.other_tune, "systematics.other_tune")
    for name, process in study.active_processes.items():
        Generator(collisions_of(study, name, process), study.seed).generate(3)


def run(study: DijetStudy, active: Run) -> Outcome | None:
    plan = Plan(study)
    flavour = FlavourPlan(plan) if study.flavour_fit else None
    active.execute(
        "Simulating events",
        [*(s for shards in plan.events for s in shards), *(flavour.shards if flavour else ())],
    )
    active.execute("Computing variables", [*(s for shards in plan.variables for s in shards), *plan.images])
    if not active.includes("train"):
        return None
    active.execute("Training and scoring", [*([flavour.tagger] if flavour else ()), *plan.scores.values()])
    if flavour:
        active.execute("Tagging and sorting", [flavour.categories, *flavour.tests.values()])
    if not active.includes("fit"):
        return None

    data = Dataset(
        plan.samples, active.paths(plan.variables), (*PAPER_VARIABLES, "true_flavour_1", "true_flavour_2")
    )
    files = (
        FlavourFiles(*active.paths([*flavour.tests.values(), flavour.categories, flavour.tags]))
        if flavour
        else None
    )
    return conclude(Yields(study, data, active.paths(plan.scores)), active.paths(plan.models), files, active)
