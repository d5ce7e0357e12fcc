"""The second stage: from measured particles to a row of variables for each event."""

from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.events.model import Events
from yukawalab.events.shards import Columns, column_names, read_events, read_normalisation, write_columns
from yukawalab.jets.clustering import Durham
from yukawalab.jets.flavour import exclusive_flavours
from yukawalab.studies.dijet.shapes import MOST_JETS, shape_variables
from yukawalab.studies.dijet.variables import basic_variables

BATCH = 1000  # events; FastJet keeps the history of each


def event_variables(events: Events, energy: float, with_shapes: bool) -> Columns:
    """Columns that start with true_ are truth, which only labels and yields may use."""
    starts = range(0, len(events), BATCH)
    batches = [_batch(events[start : start + BATCH], energy, with_shapes) for start in starts]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def measured_names(path: Path) -> list[str]:
    """The columns of a shard of variables that a model may see."""
    return [name for name in column_names(path) if name != "weight" and not name.startswith("true_")]


def variables_shard(path: Path, source: Path, with_shapes: bool) -> None:
    normalisation = read_normalisation(source)
    write_columns(
        path, event_variables(read_events(source), normalisation.energy_gev, with_shapes), normalisation
    )


def _batch(events: Events, energy: float, with_shapes: bool) -> Columns:
    particles = events["particles"]
    durham = Durham(particles, MOST_JETS if with_shapes else 2)
    measured = basic_variables(particles, durham, energy)
    if with_shapes:
        measured |= shape_variables(particles, durham, energy)
    flavours = exclusive_flavours(durham.jets(2), events["partons"])
    compact = {
        name: v.astype(np.float32 if v.dtype.kind == "f" else np.int32) for name, v in measured.items()
    }
    return compact | {
        "weight": ak.to_numpy(events["weight"]).astype(float),
        "true_higgs_decay": ak.to_numpy(events["higgs_decay"]).astype(np.int32),
        "true_flavour_1": flavours[:, 0],
        "true_flavour_2": flavours[:, 1],
    }
