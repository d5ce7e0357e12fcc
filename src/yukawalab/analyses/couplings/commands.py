"""`features` and `apply` for a dijet study."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.catalogue import channel_of, needed_variables
from yukawalab.analyses.couplings.channels.variable_set import VariableSet, variables_of
from yukawalab.analyses.couplings.features import event_variables
from yukawalab.analyses.couplings.files.samples import beams_of, chain_of, known_columns
from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.events.schema import Events
from yukawalab.events.shards import Columns
from yukawalab.events.variables import WEIGHT, Variable, names_of
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.tables import TableFile
from yukawalab.formats.rows import OK, STATUS, statuses
from yukawalab.samples.beams import check_beams
from yukawalab.samples.checks import check_file, check_mapping
from yukawalab.samples.files import file_seed
from yukawalab.samples.measurement import measured_events
from yukawalab.samples.table_rows import TOO_EMPTY, rows_with_status

if TYPE_CHECKING:
    from yukawalab.analyses.couplings.methods.trained import TrainedModel


def features(study: DijetStudy, file: AnyFile) -> Iterator[Columns]:
    """The channel's basic variables, and its further ones if a method needs them. A table gives only the baseline."""
    variables: Sequence[Variable]
    if isinstance(file, TableFile):
        check_file(file, beams_of(study), known_columns(study))
        variables = channel_of(study).baseline
    else:
        variables = needed_variables(study)
    return (nulled(columns) for columns, _ in _rows_of(study, file, variables))


def scorer(study: DijetStudy, directory: Path, name: str | None) -> Callable[[AnyFile], Iterator[Columns]]:
    from yukawalab.analyses.couplings.methods.trained import trained_model  # imports torch, which `features` can spare

    model = trained_model(study, directory, name)

    def scores(file: AnyFile) -> Iterator[Columns]:
        if isinstance(file, TableFile) and model.needs_particles:
            raise InputError(f"{file.path} is a flat table, and {model.name} needs each event's particles")
        rng = np.random.default_rng(file_seed(study.seed, "b tag", file.path))
        for columns, events in _rows_of(study, file, model.inputs, truth=model.needs_particles):
            yield scored(model, columns, events, rng)

    return scores


def measured_variables(events: Events, energy_gev: float, sets: Sequence[VariableSet]) -> Columns:
    """With each event's weight and status."""
    columns = event_variables(events, energy_gev, sets)
    kept = {name: columns[name] for name in names_of([*variables_of(sets), WEIGHT])}
    is_too_empty = ak.to_numpy(ak.num(events["particles"])) < 2
    return kept | {STATUS: statuses({TOO_EMPTY: is_too_empty})}


def nulled(columns: Columns) -> Columns:
    """A row whose status is not ok keeps its weight, and has NaN for all else."""
    is_ok = columns[STATUS] == OK
    return {
        name: values if name in (WEIGHT.name, STATUS) else np.where(is_ok, values, np.nan)
        for name, values in columns.items()
    }


def scored(model: TrainedModel, columns: Columns, events: Events, rng: np.random.Generator) -> Columns:
    inputs = {name: np.where(columns[STATUS] == OK, columns[name], 0) for name in names_of(model.inputs)}
    return nulled(model.score(inputs, events, rng) | {STATUS: columns[STATUS]})


def _rows_of(
    study: DijetStudy, file: AnyFile, variables: Sequence[Variable], truth: bool = False
) -> Iterator[tuple[Columns, Events]]:
    """Batches with at least these variables and a `status`, and their events, which a table does not have."""
    check_beams(file, beams_of(study))
    if isinstance(file, TableFile):
        check_mapping(file.layout, known_columns(study))
        for columns in rows_with_status(file, variables, study.energy_gev):
            yield columns, None
        return
    sets = channel_of(study).sets_for(variables)
    for events in measured_events(file, chain_of(study), file_seed(study.seed, "file", file.path), truth):
        yield measured_variables(events, study.energy_gev, sets), events
