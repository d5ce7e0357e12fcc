"""The shards of measured particles in a run directory."""

from collections.abc import Iterator
from functools import cached_property

import awkward as ak
import pyarrow.parquet as pq

from yukawalab.events.readers.base import BATCH_EVENTS, Batch, EventFile
from yukawalab.events.record import Beams
from yukawalab.events.shards import read_normalisation


class ParticleShard(EventFile):
    format = "yukawalab particles"
    level = "detector"

    @cached_property
    def beams(self) -> Beams:
        return Beams((11, -11), read_normalisation(self.path).energy_gev)

    def _read(self, truth: bool) -> Iterator[Batch]:
        for rows in pq.ParquetFile(self.path).iter_batches(BATCH_EVENTS):
            events = ak.from_arrow(rows)
            yield Batch(ak.to_numpy(events["weight"]), measured=events["particles"], stored=events)
