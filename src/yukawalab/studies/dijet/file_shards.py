"""A file sample's shards: one for each of its files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.events.files import FileVersion, open_file
from yukawalab.events.model import Events
from yukawalab.events.readers.base import EventFile
from yukawalab.events.readers.tables import Dimension, TableFile
from yukawalab.events.shards import Columns, Normalisation, stream_columns, stream_events
from yukawalab.studies.dijet.features import variable_types
from yukawalab.studies.dijet.file_events import Chain, measured_events
from yukawalab.studies.dijet.shapes import is_in_gev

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
        for columns in file.read(dimensions([*names, *filter(file.has, OPTIONAL_COLUMNS)])):
            # `features` leaves all variables empty for an event without particles, which still has its weight.
            is_empty = np.all([np.isnan(columns[name]) for name in names], axis=0)
            columns |= {name: np.where(is_empty, 0, columns[name]) for name in names}
            for name, values in columns.items():
                if not np.isfinite(values).all():
                    event = tally.events + np.argmin(np.isfinite(values)) + 1
                    raise InputError(f"{file.path}: event {event} has no finite {name}")
            columns = {name: np.full(len(is_empty), value) for name, value in OPTIONAL_COLUMNS.items()} | columns
            tally.add(columns["weight"])
            columns |= {name: np.abs(values) for name, values in columns.items() if name.startswith("true_")}
            yield {name: values.astype(variable_types()[name]) for name, values in columns.items()}

    stream_columns(path, batches(), lambda: tally.normalisation(energy, None))


def dimensions(names: Sequence[str]) -> dict[str, Dimension]:
    return {name: "momentum" if is_in_gev(name) or name == "constrained_mass" else "none" for name in names}
