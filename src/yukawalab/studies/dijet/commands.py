"""`features` and `apply` for a dijet study."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.events.files import AnyFile
from yukawalab.events.model import Events
from yukawalab.events.output import OK, statuses
from yukawalab.events.readers.tables import TableFile
from yukawalab.events.shards import Columns
from yukawalab.studies.dijet.features import event_variables, is_measured
from yukawalab.studies.dijet.file_events import Chain, check_beams, measured_events
from yukawalab.studies.dijet.file_shards import dimensions
from yukawalab.studies.dijet.variables import PAPER_VARIABLES
from yukawalab.workflow.seeds import derive_seed

TOO_EMPTY = "fewer than two measured particles"
NOT_FINITE = "an input is empty or not finite"


def features(study: DijetStudy, file: AnyFile) -> Iterator[Columns]:
    """The paper's variables and, if the study has the method best, ours."""
    for columns, _ in rows_of(study, file, PAPER_VARIABLES, "best" in study.methods):
        is_ok = columns["status"] == OK
        yield {name: np.where(is_ok, v, np.nan) if is_measured(name) else v for name, v in columns.items()}


def scorer(study: DijetStudy, directory: Path, model: str | None) -> Callable[[AnyFile], Iterator[Columns]]:
    from yukawalab.studies.dijet.trained import trained_method  # imports torch, which `features` can spare

    method = trained_method(study, directory, model)

    def scores(file: AnyFile) -> Iterator[Columns]:
        if isinstance(file, TableFile) and method.needs_particles:
            raise InputError(f"{file.path} is a flat table, and {method.name} needs each event's particles")
        rng = np.random.default_rng(derive_seed(study.seed, "b tag", file.path.name))
        for columns, events in rows_of(study, file, method.inputs, method.needs_shapes, method.needs_particles):
            is_ok = columns["status"] == OK
            results = method.score(
                {name: np.nan_to_num(columns[name], posinf=0, neginf=0) for name in method.inputs},
                events,
                rng,
            )
            yield {name: np.where(is_ok, values, np.nan) for name, values in results.items()} | {
                "status": columns["status"]
            }

    return scores


def rows_of(
    study: DijetStudy, file: AnyFile, names: Sequence[str], with_shapes: bool, truth: bool = False
) -> Iterator[tuple[Columns, Events]]:
    """Batches of variables with their `status`, and their events, which a table does not have."""
    check_beams(file, study.energy_gev)
    if isinstance(file, TableFile):
        for columns in file.read(dimensions([*names, *filter(file.has, ["weight"])])):
            is_finite = np.all([np.isfinite(columns[name]) for name in names], axis=0)
            yield (
                {"weight": np.ones(len(is_finite))} | columns | {"status": statuses({NOT_FINITE: ~is_finite})},
                None,
            )
        return
    for events in measured_events(file, Chain.of(study), derive_seed(study.seed, "file", file.path.name), truth):
        columns = event_variables(events, study.energy_gev, with_shapes)
        measured = {name: values for name, values in columns.items() if not name.startswith("true_")}
        yield measured | {"status": statuses({TOO_EMPTY: columns["n_particles"] < 2})}, events
