"""What all readers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

import fsspec
import numpy as np

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.events.beams import Beams
from yukawalab.events.checks import check_measured, check_record
from yukawalab.events.hard_events import HardEvents
from yukawalab.events.record import Record
from yukawalab.events.schema import Events, Particles, make_events

BATCH_EVENTS = 1000
FB_PER_PB = 1000.0
Level = Literal["hard process", "generator", "detector", "table"]


@dataclass(frozen=True)
class Batch:
    """`readings` has, for each of `measured`, what identifies a track: ionisation, c × time and path, or NaN."""

    weight: Floats
    record: Record | None = None
    measured: Particles | None = None
    readings: Floats | None = None
    spin_weight: Floats | None = None  # of a TUPLE file; it is no event weight
    stored: Events | None = None  # of our own shards, which keep the truth but not the record
    hard: HardEvents | None = None  # of an LHE file

    def events(self, particles: Particles) -> Events:
        if self.stored is not None:
            return self.stored
        return self.record.events(self.weight, particles) if self.record else make_events(self.weight, particles)


class InputFile(ABC):
    """Each reader says what its format holds, so that no caller has to know the formats."""

    format: str  # its name, for people
    level: Level
    units = "GeV, mm"
    holds_only_tau_decays = False
    has_uncorrelated_taus = False  # true if the format allows no spin correlations
    names_parents = False  # whether it says which particle the taus came from

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def beams(self) -> Beams | None:
        """None if the file does not tell them."""
        return None

    @abstractmethod
    def estimate_events(self) -> float:
        """Roughly how many it holds, without reading them all where that is slow."""


class EventFile(InputFile):
    """A file with a list of particles for each event."""

    cross_section_fb: float | None = None  # known once every batch has been read
    names_parents = True
    typical_event_bytes = 10_000  # of a whole record

    def estimate_events(self) -> float:
        return self.path.stat().st_size / self.typical_event_bytes

    def batches(self, truth: bool = True) -> Iterator[Batch]:
        """`truth` false lets a reader of measured events skip the generator's record."""
        self._done = [0]
        with naming_failures(self.path, self._done):
            total = 0
            for batch in self._read(truth):
                if not np.isfinite(batch.weight).all():
                    raise InputError(
                        f"{self.path}: event {total + np.argmin(np.isfinite(batch.weight)) + 1} has no finite weight"
                    )
                if batch.record is not None:
                    check_record(self.path, total, batch.record)
                if batch.measured is not None:
                    check_measured(self.path, total, batch.measured)
                total += len(batch.weight)
                self._done[0] = total
                yield batch
        if not total:
            raise InputError(f"{self.path} holds no events")

    @cached_property
    def beams(self) -> Beams | None:
        record = next(self.batches()).record
        return record.beams() if record else None

    @abstractmethod
    def _read(self, truth: bool) -> Iterator[Batch]: ...

    def _in_batches[Item](self, events: Iterator[Item]) -> Iterator[list[Item]]:
        """Counts the events as they come, so that a failure can say where it was."""
        batch: list[Item] = []
        for event in events:
            batch.append(event)
            self._done[0] += 1
            if len(batch) == BATCH_EVENTS:
                yield batch
                batch = []
        if batch:
            yield batch


def decompressed(path: Path) -> AbstractContextManager[IO[bytes]]:
    """By its suffix: .gz, .bz2, .xz or .zst."""
    file: Any = fsspec.core.OpenFile(fsspec.filesystem("file"), str(path), "rb", compression="infer")
    return file  # type: ignore[no-any-return]


def plausible_cross_section(picobarns: float) -> float | None:
    """In fb. Programs that do not know the cross section leave 0, −1 or uninitialised memory."""
    return picobarns * FB_PER_PB if 1e-12 < picobarns < 1e13 else None


class StatedRate(NamedTuple):
    """The cross section that one run of a generator gives."""

    picobarns: float
    error: float
    events: int


def joint_cross_section(runs: Sequence[StatedRate]) -> float | None:
    """In fb, of files joined into one. It is None if they disagree, as different processes do."""
    runs = [run for run in runs if run.events]
    if not runs or not all(plausible_cross_section(run.picobarns) for run in runs):
        return None
    mean = float(np.average([run.picobarns for run in runs], weights=[run.events for run in runs]))
    disagree = any(abs(run.picobarns - mean) > 0.05 * mean + 4 * abs(run.error) for run in runs)
    return None if disagree else plausible_cross_section(mean)


@contextmanager
def naming_failures(path: Path, done: Sequence[int] = (0,)) -> Iterator[None]:
    """Each library has errors of its own for a damaged file. `done` holds the number of whole events read."""
    try:
        yield
    except InputError, MemoryError, PermissionError:
        raise
    except Exception as error:
        reason = (str(error).splitlines() or [type(error).__name__])[0]
        raise InputError(f"{path} is truncated or damaged at event {done[0] + 1}: {reason}") from None
