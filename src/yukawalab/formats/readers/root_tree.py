"""What the readers of Delphes and EDM4hep trees share."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot
from numpy.typing import NDArray

from yukawalab.arrays import Floats, Ints
from yukawalab.errors import InputError
from yukawalab.events.beams import Beams
from yukawalab.events.record import Record
from yukawalab.events.schema import (
    MOMENTUM,
    TRACK,
    Kind,
    Particles,
    event_of_each,
    flat,
    jagged,
    named,
    offsets_of,
)
from yukawalab.formats.readers.base import Batch, EventFile, naming_failures

TREE_BATCH_EVENTS = 4000
BEAM_EVENTS = 200  # enough to see past the beams' spread
NOTHING = (1e-9, 1e-9, 0, 0)  # in place of an object without energy, which has no direction
MM_PER_SECOND = 299_792_458e3


def open_root(path: Path) -> Any:
    return uproot.open({path: None}, array_cache=None)  # in a dict, a colon in the name stays a colon


@lru_cache(maxsize=1)
def _open_tree(path: Path, name: str, version: tuple[int, int]) -> tuple[dict[str, Any], int]:
    """The branches and the entries of its last cycle. Parsing them takes as long as reading 2,000 events."""
    tree = open_root(path)[name]
    return {branch.name: branch for branch in reversed(tree.values(recursive=True))}, tree.num_entries


class Slice:
    """Some events of a tree, read a named branch at a time: reading by pattern is slower, and can fail."""

    def __init__(self, branches: dict[str, Any], start: int, stop: int) -> None:
        self._branches, self._range = branches, {"entry_start": start, "entry_stop": stop}
        self.events = stop - start
        self._arrays: dict[str, Any] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._branches

    def __getitem__(self, name: str) -> NDArray[Any]:
        """The values of all the events, joined."""
        return np.asarray(ak.to_numpy(ak.flatten(self._array(name))))

    def offsets(self, name: str) -> Ints:
        return offsets_of(self._array(name))

    def _array(self, name: str) -> Any:
        if name not in self._arrays:
            self._arrays[name] = self._branches[name].array(**self._range)
        return self._arrays[name]

    def first_of(self, *names: str) -> str:
        return next((name for name in names if name in self), names[0])


class TreeFile(EventFile):
    """One without measured particles is read at generator level."""

    tree: str
    measured_branch: str  # one that is there if measured particles are

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.level = "detector" if self.measured_branch in self._tree()[0] else "generator"

    @cached_property
    def beams(self) -> Beams | None:
        with naming_failures(self.path):
            for first in self._slices(BEAM_EVENTS):
                record = self._record(first)
                return record.beams() if record else None
        return None

    def _read(self, truth: bool) -> Iterator[Batch]:
        for part in self._slices(TREE_BATCH_EVENTS):
            try:
                record = self._record(part) if truth or self.level == "generator" else None
                if record and self.level == "generator":
                    yield Batch(self._weights(part), record)
                    continue
                measured, readings = self._measured(part, details=truth)
                if record:
                    measured = _from_collision(measured, record.collision_points())
                yield Batch(self._weights(part), record, measured, readings)
            except KeyError as error:
                raise InputError(f"{self.path} lacks the branch {error}, which a {self.format} file needs") from None

    def _tree(self) -> tuple[dict[str, Any], int]:
        status = self.path.stat()
        return _open_tree(self.path.resolve(), self.tree, (status.st_size, status.st_mtime_ns))

    def _slices(self, size: int) -> Iterator[Slice]:
        branches, entries = self._tree()
        for start in range(0, entries, size):
            yield Slice(branches, start, min(start + size, entries))

    @abstractmethod
    def _weights(self, part: Slice) -> Floats: ...

    @abstractmethod
    def _record(self, part: Slice) -> Record | None:
        """None if the file does not hold the generator's record."""

    @abstractmethod
    def _measured(self, part: Slice, details: bool) -> tuple[Particles, Floats]:
        """The particles and their readings. Without `details`, impact parameters may be left out."""


def _from_collision(particles: Particles, points: list[Floats]) -> Particles:
    """Impact parameters that count from the collision, which is taken as known, and not from the origin."""
    offsets = offsets_of(particles)
    x, y, z = (values[event_of_each(offsets)] * (flat(particles, "impact_error") > 0) for values in points[1:])
    columns = {name: flat(particles, name) for name in particles.fields}
    px, py, pz = (columns[name] for name in MOMENTUM[1:])
    pt = np.maximum(np.hypot(px, py), 1e-9)
    shifts = {"d0": (x * py - y * px) / pt, "z0": z - (x * px + y * py) * pz / pt**2}
    return jagged(
        offsets,
        columns | {name: (columns[name] - shift).astype(np.float32) for name, shift in shifts.items()},
    )


def track_kinds(pdg: Ints) -> Ints:
    return np.select([np.abs(pdg) == 11, np.abs(pdg) == 13], [Kind.ELECTRON, Kind.MUON], Kind.CHARGED_HADRON)


def measured_particles(offsets: Ints, kind: Ints, charge: Ints, momenta: Floats, impact: Floats) -> Particles:
    """`impact` has d0, z0 and their error. Where the error is 0 they are unsmeared truth, and are dropped."""
    track = np.zeros((len(kind), len(TRACK)), np.float32)
    track[:, :3] = np.where(impact[:, 2:] > 0, impact, 0)
    momenta = np.where(momenta[:, :1] == 0, NOTHING, momenta)
    labels = {"kind": kind.astype(np.int8), "charge": charge.astype(np.int8)}
    return jagged(offsets, labels | named(MOMENTUM, momenta.astype(np.float32)) | named(TRACK, track))
