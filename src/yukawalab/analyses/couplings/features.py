"""The second stage: from measured particles to a row of variables for each event."""

from collections.abc import Sequence
from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.channels.variable_set import MeasuredEvents, VariableSet, variables_of
from yukawalab.events.checks import check_multiplicity
from yukawalab.events.polarisation import UNPOLARISED, Polarisation, polarised_events, polarised_normalisation
from yukawalab.events.schema import Events
from yukawalab.events.shards import Columns, event_batches, read_normalisation, stream_columns
from yukawalab.events.variables import WEIGHT, Range, truth
from yukawalab.reconstruction.clustering import Durham
from yukawalab.reconstruction.flavour import exclusive_flavours

BATCH = 1000  # events; FastJet keeps the history of each
TRUE_HIGGS_DECAY = truth("true_higgs_decay", "PDG code of a Higgs daughter", Range(-1e9, 1e9, is_whole=True), "int32")
TRUE_FLAVOURS = tuple(
    truth(f"true_flavour_{jet}", f"PDG code of jet {jet}", Range(-100, 100, is_whole=True), "int8") for jet in (1, 2)
)
TRUTH = (WEIGHT, TRUE_HIGGS_DECAY, *TRUE_FLAVOURS)  # only labels and yields may use them


def event_variables(events: Events, energy_gev: float, sets: Sequence[VariableSet]) -> Columns:
    """The variables of the sets in the order in which they are declared, and then `TRUTH`."""
    check_multiplicity("particles", 0, events["particles"])
    batches = [_batch(events[start : start + BATCH], energy_gev, sets) for start in range(0, len(events), BATCH)]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def variables_shard(
    path: Path, source: Path, sets: Sequence[VariableSet], polarisation: Polarisation = UNPOLARISED
) -> None:
    normalisation = polarised_normalisation(read_normalisation(source), polarisation)
    polarised = (polarised_events(events, polarisation) for events in event_batches(source))
    batches = (event_variables(events, normalisation.energy_gev, sets) for events in polarised)
    stream_columns(path, batches, lambda: normalisation)


def _batch(events: Events, energy_gev: float, sets: Sequence[VariableSet]) -> Columns:
    particles = events["particles"]
    durham = Durham(particles, max(variable_set.most_jets for variable_set in sets))
    measured = MeasuredEvents(particles, durham, energy_gev)
    values: Columns = {}
    for variable_set in sets:
        values |= variable_set.measure(measured, values)

    values[WEIGHT.name] = ak.to_numpy(events["weight"])
    values[TRUE_HIGGS_DECAY.name] = ak.to_numpy(events["higgs_decay"])
    flavours = exclusive_flavours(durham.jets(2), events["partons"])
    for jet, variable in enumerate(TRUE_FLAVOURS):
        values[variable.name] = flavours[:, jet]

    return {variable.name: values[variable.name].astype(variable.dtype) for variable in (*variables_of(sets), *TRUTH)}
