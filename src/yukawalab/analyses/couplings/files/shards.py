"""A file sample's shards: one for each of its files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.features import variable_types
from yukawalab.analyses.couplings.files.events import Chain, measured_events
from yukawalab.analyses.couplings.files.table_values import (
    check_unit,
    dimensions,
    impossible,
    range_of,
    without_particles,
)
from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.events.schema import Events
from yukawalab.events.shards import Columns, Normalisation, stream_columns, stream_events
from yukawalab.formats.files import FileVersion, open_file
from yukawalab.formats.readers.base import EventFile
from yukawalab.formats.readers.tables import TableFile

OPTIONAL_COLUMNS = {"weight": 1.0, "true_higgs_decay": 0, "true_flavour_1": 0, "true_flavour_2": 0}


class Tally:
    events, sum_weights = 0, 0.0

    def add(self, weights: object) -> None:
        self.events += int(ak.count(weights))
        self.sum_weights += float(ak.sum(weights))

    def normalisation(self, energy: float, cross_section_fb: float | None) -> Normalisation:
        """A cross section of 0 is one that the file does not give."""
        return Normalisation(energy, cross_section_fb or 0.0, 0.0, self.sum_weights, self.events)


def particles_from_file(path: Path, source: FileVersion, chain: Chain, seed: int) -> None:
    file, tally = open_file(Path(source.name), TableLayout()), Tally()
    assert isinstance(file, EventFile)

    def batches() -> Iterator[Events]:
        for events in measured_events(file, chain, seed):
            tally.add(events["weight"])
            yield events

    stream_events(path, batches(), lambda: tally.normalisation(chain.energy_gev, file.cross_section_fb))


def variables_from_table(
    path: Path, source: FileVersion, layout: TableLayout, names: Sequence[str], energy: float
) -> None:
    file, tally = open_file(Path(source.name), layout), Tally()
    assert isinstance(file, TableFile)

    def batches() -> Iterator[Columns]:
        for columns in sample_rows(file, names, energy):
            tally.add(columns["weight"])
            columns |= {name: np.abs(values) for name, values in columns.items() if name.startswith("true_")}
            yield {name: values.astype(variable_types()[name]) for name, values in columns.items()}

    stream_columns(path, batches(), lambda: tally.normalisation(energy, None))


def sample_rows(file: TableFile, names: Sequence[str], energy: float) -> Iterator[Columns]:
    """Batches of events, with the optional columns. A bad row stops it: to leave one out would change the yields."""
    for batch in file.rows(dimensions([*names, *filter(file.has, [*OPTIONAL_COLUMNS, "status"])])):
        if batch.first_row == 1:
            check_unit(file.path, batch.columns, energy)
        has_no_particles = without_particles(batch.columns, names)
        columns = {name: np.full(len(batch.is_blank), value) for name, value in OPTIONAL_COLUMNS.items()}
        columns |= {name: values for name, values in batch.columns.items() if name in OPTIONAL_COLUMNS}
        columns |= {name: np.where(has_no_particles, 0, batch.columns[name]) for name in names}
        is_wrong = {
            name: (is_impossible | ~np.isfinite(columns[name])) & ~batch.is_blank
            for name, is_impossible in impossible(columns, list(columns), energy).items()
        }
        if len(wrong_rows := np.flatnonzero(np.any(list(is_wrong.values()), axis=0))):
            row = wrong_rows[0]
            cells = {name: float(columns[name][row]) for name in columns if is_wrong[name][row]}
            raise InputError(f"{file.path}: row {batch.first_row + row} {_complaint(cells, names, energy)}")
        yield {name: values[~batch.is_blank] for name, values in columns.items()}


def _complaint(wrong_cells: dict[str, float], variables: Sequence[str], energy: float) -> str:
    if all(np.isnan(wrong_cells.get(name, 0)) for name in variables):
        return "has no variables; remove it if it holds totals, or write 0 in each for an event without particles"
    name, value = next(iter(wrong_cells.items()))
    if np.isnan(value):
        return f"has no finite {name}; fill it in, or remove the row"
    if np.isinf(value):
        return f"has a placeholder for {name}, such as -999 or a number beyond 1e30; fill it in, or remove the row"
    return f"has {name} = {value:g}, which should be {range_of(name, energy)}; correct it, or remove the row"
