"""The shards of measured particles in a run directory."""

from collections.abc import Iterator
from functools import cached_property

import awkward as ak

from yukawalab.events.beams import Beams
from yukawalab.events.shards import event_batches, read_normalisation
from yukawalab.formats.readers.base import Batch, EventFile


class ParticleShard(EventFile):
    format = "yukawalab particles"
    level = "detector"

    @cached_property
    def beams(self) -> Beams:
        return Beams((11, -11), read_normalisation(self.path).energy_gev)

    def _read(self, truth: bool) -> Iterator[Batch]:
        for events in event_batches(self.path):
            yield Batch(ak.to_numpy(events["weight"]), measured=events["particles"], stored=events)
