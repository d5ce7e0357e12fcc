"""Les Houches event files."""

import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

import numpy as np

from yukawalab.events.model import offsets_from
from yukawalab.events.readers.base import (
    Batch,
    EventFile,
    decompressed,
    naming_failures,
    plausible_cross_section,
)
from yukawalab.events.record import Beams, Record, batch_rows


def _parse(file: IO[bytes]) -> Any:
    import pylhe  # slow to load, which no other format should wait for

    return pylhe.LHEFile.frombuffer(file, with_attributes=False)


class LHEFile(EventFile):
    format = "LHE"
    level = "hard process"

    @cached_property
    def header(self) -> Any:
        with naming_failures(self.path), decompressed(self.path) as file:
            return _parse(file).init

    @cached_property
    def beams(self) -> Beams:
        beams = self.header.initInfo
        return Beams((beams.beamA, beams.beamB), 2 * (beams.energyA * beams.energyB) ** 0.5)

    def _read(self, truth: bool) -> Iterator[Batch]:
        self.cross_section_fb = plausible_cross_section(sum(process.xSection for process in self.header.procInfo))
        for events in self._in_batches(self._events()):
            offsets = offsets_from(np.array([len(event.particles) for event in events]))
            rows = [(p.id, p.status, p.mother1 - 1, p.e, p.px, p.py, p.pz) for event in events for p in event.particles]
            columns = np.array(rows).T
            pdg, status, mother = columns[:3].astype(np.int32)
            record = Record(
                offsets, pdg, status, batch_rows(mother, offsets), list(columns[3:]), [np.zeros(len(pdg))] * 4
            )
            yield Batch(np.array([event.eventinfo.weight for event in events]), record)

    def _events(self) -> Iterator[Any]:
        with decompressed(self.path) as file:
            events = iter(_parse(file).events)
            while True:
                with warnings.catch_warnings(action="error", category=RuntimeWarning):  # its only word on a cut file
                    event = next(events, None)
                if event is None:
                    return
                if len(event.particles) != event.eventinfo.nparticles:
                    raise ValueError("it has fewer or more particles than it announces")
                yield event
