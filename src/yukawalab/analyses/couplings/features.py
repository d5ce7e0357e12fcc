"""The second stage: from measured particles to a row of variables for each event."""

from functools import cache
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.baseline.variables import basic_variables
from yukawalab.analyses.couplings.channels.nunu.shapes import MOST_JETS, shape_variables
from yukawalab.events.checks import check_multiplicity
from yukawalab.events.schema import MEASURED, Events, jagged, make_events
from yukawalab.events.shards import Columns, event_batches, read_normalisation, stream_columns
from yukawalab.reconstruction.clustering import Durham
from yukawalab.reconstruction.flavour import exclusive_flavours

BATCH = 1000  # events; FastJet keeps the history of each


def event_variables(events: Events, energy: float, with_shapes: bool) -> Columns:
    """Columns that start with true_ are truth, which only labels and yields may use."""
    check_multiplicity("particles", 0, events["particles"])
    starts = range(0, len(events), BATCH)
    batches = [_batch(events[start : start + BATCH], energy, with_shapes) for start in starts]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def is_measured(name: str) -> bool:
    """Whether a model may see this column."""
    return name not in ("weight", "status") and not name.startswith("true_")


@cache
def variable_types() -> dict[str, np.dtype[Any]]:
    """Of all the columns that a shard of variables can have."""
    nothing = jagged(np.zeros(2, int), dict.fromkeys(MEASURED, np.empty(0, np.float32)))
    columns = _batch(make_events(np.ones(1), nothing), 1.0, with_shapes=True)
    return {name: values.dtype for name, values in columns.items()}


def measured_names() -> list[str]:
    return list(filter(is_measured, variable_types()))


def variables_shard(path: Path, source: Path, with_shapes: bool) -> None:
    normalisation = read_normalisation(source)
    batches = (event_variables(events, normalisation.energy_gev, with_shapes) for events in event_batches(source))
    stream_columns(path, batches, lambda: normalisation)


def _batch(events: Events, energy: float, with_shapes: bool) -> Columns:
    particles = events["particles"]
    durham = Durham(particles, MOST_JETS if with_shapes else 2)
    measured = basic_variables(particles, durham, energy)
    if with_shapes:
        measured |= shape_variables(particles, durham, measured, energy)
    flavours = exclusive_flavours(durham.jets(2), events["partons"])
    compact = {name: v.astype(np.float32 if v.dtype.kind == "f" else np.int32) for name, v in measured.items()}
    return compact | {
        "weight": ak.to_numpy(events["weight"]).astype(float),
        "true_higgs_decay": ak.to_numpy(events["higgs_decay"]).astype(np.int32),
        "true_flavour_1": flavours[:, 0],
        "true_flavour_2": flavours[:, 1],
    }
