"""`features` and `apply` for a dijet study."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES
from yukawalab.analyses.couplings.features import event_variables, is_measured
from yukawalab.analyses.couplings.files.samples import beams_of, chain_of
from yukawalab.analyses.couplings.files.table_values import known_columns, variables_named
from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.events.schema import Events
from yukawalab.events.shards import Columns
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.tables import TableFile
from yukawalab.formats.rows import OK, statuses
from yukawalab.samples.beams import check_beams
from yukawalab.samples.checks import check_file, check_mapping
from yukawalab.samples.files import file_seed
from yukawalab.samples.measurement import measured_events
from yukawalab.samples.table_rows import TOO_EMPTY, rows_with_status

if TYPE_CHECKING:
    from yukawalab.analyses.couplings.trained import TrainedMethod, TrainedTagger


def features(study: DijetStudy, file: AnyFile) -> Iterator[Columns]:
    """The paper's variables and, if the study has the method best, ours."""
    if isinstance(file, TableFile):
        check_file(file, beams_of(study), known_columns())
    return (nulled(columns) for columns, _ in _rows_of(study, file, PAPER_VARIABLES, "best" in study.methods))


def scorer(study: DijetStudy, directory: Path, model: str | None) -> Callable[[AnyFile], Iterator[Columns]]:
    from yukawalab.analyses.couplings.trained import trained_method  # imports torch, which `features` can spare

    method = trained_method(study, directory, model)

    def scores(file: AnyFile) -> Iterator[Columns]:
        if isinstance(file, TableFile) and method.needs_particles:
            raise InputError(f"{file.path} is a flat table, and {method.name} needs each event's particles")
        rng = np.random.default_rng(file_seed(study.seed, "b tag", file.path))
        for columns, events in _rows_of(study, file, method.inputs, method.needs_shapes, method.needs_particles):
            yield scored(method, columns, events, rng)

    return scores


def measured_variables(events: Events, energy: float, with_shapes: bool) -> Columns:
    columns = event_variables(events, energy, with_shapes)
    measured = {name: values for name, values in columns.items() if not name.startswith("true_")}
    return measured | {"status": statuses({TOO_EMPTY: columns["n_particles"] < 2})}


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
    check_beams(file, beams_of(study))
    if isinstance(file, TableFile):
        check_mapping(file.layout, known_columns())
        for columns in rows_with_status(file, variables_named(names), study.energy_gev):
            yield columns, None
        return
    for events in measured_events(file, chain_of(study), file_seed(study.seed, "file", file.path), truth):
        yield measured_variables(events, study.energy_gev, with_shapes), events
