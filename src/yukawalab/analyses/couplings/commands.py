"""`features` and `apply` for a dijet study."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES
from yukawalab.analyses.couplings.features import event_variables, is_measured
from yukawalab.analyses.couplings.files.events import Chain, check_beams, measured_events
from yukawalab.analyses.couplings.files.table_values import (
    TOO_EMPTY,
    check_layout,
    check_unit,
    dimensions,
    impossible,
    without_particles,
)
from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.events.schema import Events
from yukawalab.events.shards import Columns
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.tables import TableFile
from yukawalab.formats.rows import OK, statuses
from yukawalab.formats.table_checks import check_weight_is_found
from yukawalab.samples.content import fingerprint
from yukawalab.seeds import derive_seed

if TYPE_CHECKING:
    from yukawalab.analyses.couplings.trained import TrainedMethod, TrainedTagger

NOT_FINITE = "an input is empty or not finite"


def features(study: DijetStudy, file: AnyFile) -> Iterator[Columns]:
    """The paper's variables and, if the study has the method best, ours."""
    if isinstance(file, TableFile):
        check_layout(file)
        check_weight_is_found(file)
    return (nulled(columns) for columns, _ in _rows_of(study, file, PAPER_VARIABLES, "best" in study.methods))


def scorer(study: DijetStudy, directory: Path, model: str | None) -> Callable[[AnyFile], Iterator[Columns]]:
    from yukawalab.analyses.couplings.trained import trained_method  # imports torch, which `features` can spare

    method = trained_method(study, directory, model)

    def scores(file: AnyFile) -> Iterator[Columns]:
        if isinstance(file, TableFile) and method.needs_particles:
            raise InputError(f"{file.path} is a flat table, and {method.name} needs each event's particles")
        rng = np.random.default_rng(derive_seed(study.seed, "b tag", fingerprint(file.path)))
        for columns, events in _rows_of(study, file, method.inputs, method.needs_shapes, method.needs_particles):
            yield scored(method, columns, events, rng)

    return scores


def measured_variables(events: Events, energy: float, with_shapes: bool) -> Columns:
    columns = event_variables(events, energy, with_shapes)
    measured = {name: values for name, values in columns.items() if not name.startswith("true_")}
    return measured | {"status": statuses({TOO_EMPTY: columns["n_particles"] < 2})}


def with_status(columns: Columns, names: Sequence[str], energy: float) -> Columns:
    """Of variables that the user gives."""
    numbers = [name for name in columns if name != "status"]
    reasons = {
        TOO_EMPTY: without_particles(columns, names),
        NOT_FINITE: ~np.all([np.isfinite(columns[name]) for name in numbers], axis=0),
    }
    reasons |= {f"no event can have this {name}": rows for name, rows in impossible(columns, numbers, energy).items()}
    return columns | {"status": statuses(reasons)}


def nulled(columns: Columns) -> Columns:
    """NaN in the rows whose status is not ok."""
    is_ok = columns["status"] == OK
    return {name: np.where(is_ok, values, np.nan) if is_measured(name) else values for name, values in columns.items()}


def scored(
    method: "TrainedMethod | TrainedTagger", columns: Columns, events: Events, rng: np.random.Generator
) -> Columns:
    inputs = {name: np.where(columns["status"] == OK, columns[name], 0) for name in method.inputs}
    return nulled(method.score(inputs, events, rng) | {"status": columns["status"]})


def _rows_of(
    study: DijetStudy, file: AnyFile, names: Sequence[str], with_shapes: bool, truth: bool = False
) -> Iterator[tuple[Columns, Events]]:
    """Batches of variables with their `status`, and their events, which a table does not have."""
    check_beams(file, study.energy_gev)
    if isinstance(file, TableFile):
        check_layout(file)
        for columns, first_row, _ in file.rows(dimensions([*names, *filter(file.has, ["weight", "status"])])):
            if first_row == 1:
                check_unit(file.path, columns, study.energy_gev)
            yield {"weight": np.ones(len(columns[names[0]]))} | with_status(columns, names, study.energy_gev), None
        return
    seed = derive_seed(study.seed, "file", fingerprint(file.path))
    for events in measured_events(file, Chain.of(study), seed, truth):
        yield measured_variables(events, study.energy_gev, with_shapes), events
