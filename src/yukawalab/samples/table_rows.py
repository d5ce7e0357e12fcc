"""From a user's flat table to a row of variables for each event.

A command marks a bad row in its `status` and goes on. A study stops at it, since leaving an event out would change
the yields.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yukawalab.arrays import Mask
from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns, stream_columns
from yukawalab.events.variables import WEIGHT, Variable
from yukawalab.formats.files import FileVersion
from yukawalab.formats.readers.tables import TableBatch, TableFile
from yukawalab.formats.rows import STATUS, statuses
from yukawalab.samples.normalisation import Tally
from yukawalab.samples.table_values import check_momentum_unit, dimensions, is_outside

TOO_EMPTY = "fewer than two measured particles"
NOT_FINITE = "an input is empty or not finite"


@dataclass(frozen=True)
class TableReading:
    """What a study takes from a table, beside the weights."""

    measured: tuple[Variable, ...]  # the table must have them
    pdg_codes: tuple[Variable, ...]  # truth that it may have. They are stored without their sign, or as 0
    energy_gev: float


def rows_with_status(file: TableFile, variables: Sequence[Variable], energy: float) -> Iterator[Columns]:
    """Every row in its place, with its weight, its variables and its status."""
    given = [*variables, WEIGHT] if file.has(WEIGHT.name) else variables
    for batch in _batches(file, given, energy):
        equal_weights = {WEIGHT.name: np.ones(len(batch.is_blank))}
        yield equal_weights | with_status(batch.columns, given, energy)


def with_status(columns: Columns, variables: Sequence[Variable], energy: float) -> Columns:
    """The columns that a user gives, and for each row whether an event can have these values."""
    is_finite = np.all([np.isfinite(columns[variable.name]) for variable in variables], axis=0)
    reasons = {TOO_EMPTY: _has_no_particles(columns, variables), NOT_FINITE: ~is_finite}
    for variable in variables:
        is_impossible = is_outside(columns[variable.name], variable.allowed.at(energy))
        reasons[f"no event can have this {variable.name}"] = is_impossible
    return columns | {STATUS: statuses(reasons)}


def sample_rows(file: TableFile, reading: TableReading) -> Iterator[Columns]:
    """Batches of a sample's events, with the weight and the truth filled in where the table has none."""
    optional = [WEIGHT, *reading.pdg_codes]
    present = [variable for variable in optional if file.has(variable.name)]
    for batch in _batches(file, [*reading.measured, *present], reading.energy_gev):
        rows = len(batch.is_blank)
        columns: Columns = {WEIGHT.name: batch.columns.get(WEIGHT.name, np.ones(rows))}
        for variable in reading.pdg_codes:
            columns[variable.name] = batch.columns.get(variable.name, np.zeros(rows))
        has_no_particles = _has_no_particles(batch.columns, reading.measured)
        for variable in reading.measured:
            columns[variable.name] = np.where(has_no_particles, 0, batch.columns[variable.name])
        _refuse_bad_rows(file.path, batch._replace(columns=columns), reading)
        yield {name: values[~batch.is_blank] for name, values in columns.items()}


def variables_from_table(path: Path, source: FileVersion, layout: TableLayout, reading: TableReading) -> None:
    """Writes the shard of one table's variables."""
    file = source.open(layout)
    assert isinstance(file, TableFile)
    tally = Tally()
    stored = [WEIGHT, *reading.pdg_codes, *reading.measured]

    def batches() -> Iterator[Columns]:
        for columns in sample_rows(file, reading):
            tally.add(columns[WEIGHT.name])
            for code in reading.pdg_codes:
                columns[code.name] = np.abs(columns[code.name])
            yield {variable.name: columns[variable.name].astype(variable.dtype) for variable in stored}

    stream_columns(path, batches(), lambda: tally.normalisation(reading.energy_gev, None))


def _batches(file: TableFile, variables: Sequence[Variable], energy: float) -> Iterator[TableBatch]:
    """With the status, if the table has one."""
    wanted = dimensions(variables)
    if file.has(STATUS):
        wanted[STATUS] = "text"
    for batch in file.rows(wanted):
        if batch.first_row == 1:
            check_momentum_unit(file.path, batch.columns, variables, energy)
        yield batch


def _has_no_particles(columns: Columns, variables: Sequence[Variable]) -> Mask:
    """The events that `features` wrote with no variables. Only their status tells them from a row of totals."""
    measured = [columns[variable.name] for variable in variables if variable.is_measured]
    is_empty = np.isnan(measured).all(axis=0)
    return np.asarray(is_empty & (columns.get(STATUS, "") == TOO_EMPTY))


def _refuse_bad_rows(path: Path, batch: TableBatch, reading: TableReading) -> None:
    """Names the first bad row, and its first bad cell."""
    is_bad: dict[Variable, Mask] = {}
    for variable in (WEIGHT, *reading.pdg_codes, *reading.measured):
        values = batch.columns[variable.name]
        is_bad[variable] = ~np.isfinite(values) | is_outside(values, variable.allowed.at(reading.energy_gev))
    bad_rows = np.flatnonzero(np.any(list(is_bad.values()), axis=0) & ~batch.is_blank)
    if not len(bad_rows):
        return

    row = bad_rows[0]
    if all(np.isnan(batch.columns[variable.name][row]) for variable in reading.measured):
        complaint = "has no variables; remove it if it holds totals, or write 0 in each for an event without particles"
    else:
        culprit = next(variable for variable, rows in is_bad.items() if rows[row])
        complaint = _complaint(culprit, float(batch.columns[culprit.name][row]), reading.energy_gev)
    raise InputError(f"{path}: row {batch.first_row + row} {complaint}")


def _complaint(variable: Variable, value: float, energy: float) -> str:
    name = variable.name
    if np.isnan(value):
        return f"has no finite {name}; fill it in, or remove the row"
    if np.isinf(value):
        return f"has a placeholder for {name}, such as -999 or a number beyond 1e30; fill it in, or remove the row"
    return f"has {name} = {value:g}, which should be {variable.allowed.at(energy)}; correct it, or remove the row"
