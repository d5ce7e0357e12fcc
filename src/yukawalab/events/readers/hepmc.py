"""HepMC 2 and 3."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyhepmc

from yukawalab.events.model import offsets_from
from yukawalab.events.readers.base import Batch, EventFile, decompressed, plausible_cross_section
from yukawalab.events.record import Record, batch_rows
from yukawalab.silence import silenced

FOOTER = b"END_EVENT_LISTING"


class HepMCFile(EventFile):
    format = "HepMC"
    level = "generator"

    def _read(self, truth: bool) -> Iterator[Batch]:
        for events in self._in_batches(self._events()):
            weights, particles, mothers, positions = zip(*events, strict=True)
            offsets = offsets_from(np.array([len(part) for part in particles]))
            joined = {
                name: np.concatenate([part[name] for part in particles])
                for name in ("pid", "status", "e", "px", "py", "pz")
            }
            record = Record(
                offsets,
                joined["pid"],
                joined["status"],
                batch_rows(np.concatenate(mothers), offsets),
                [joined[name] for name in ("e", "px", "py", "pz")],
                list(np.concatenate(positions).T),
            )
            yield Batch(np.array(weights), record)

    def _events(self) -> Iterator[tuple[Any, ...]]:
        with decompressed(self.path) as file, pyhepmc.open(file) as reader:
            while True:
                with silenced():
                    event = reader.read()
                if event is None:
                    break
                self.units = f"{event.momentum_unit.name.replace('EV', 'eV')}, {event.length_unit.name.lower()}"
                event.set_units(pyhepmc.Units.GEV, pyhepmc.Units.MM)
                if event.cross_section is not None:  # a running estimate: the last is the best
                    self.cross_section_fb = plausible_cross_section(event.cross_section.xsec())
                yield _arrays(event)
        # The library stops without a word at an event that it cannot read.
        listed, has_footer = 0, False
        with decompressed(self.path) as file:
            for line in file:
                listed += line.startswith(b"E ")
                has_footer = FOOTER in line or (has_footer and not line.strip())
        if listed != self._done[0] or not has_footer:
            self._done[0] = min(self._done[0], max(listed - 1, 0))
            raise EOFError("that event cannot be read" if has_footer else "the closing line is missing")


def _arrays(event: Any) -> tuple[Any, ...]:
    """The weight, the particles, and each one's first mother and (t, x, y, z) of production."""
    data = pyhepmc.GenEventData()
    event.write_data(data)
    particles, source, target = data.particles.copy(), np.asarray(data.links1), np.asarray(data.links2)
    # A link goes from a particle (numbered from 1) into a vertex (from −1), or out of a vertex.
    entering = source > 0
    first_in = np.full(len(data.vertices) + 1, -1)
    first_in[-target[entering][::-1]] = source[entering][::-1] - 1
    origin = np.zeros(len(particles), int)
    origin[target[~entering] - 1] = -source[~entering]
    positions = np.zeros((len(first_in), 4))
    positions[1:] = np.stack([data.vertices[name] for name in "txyz"], axis=1)
    # A vertex without a position is where its mother was made.
    parent = np.append(origin, 0)[first_in]
    holder = np.where(positions.any(axis=1), np.arange(len(parent)), parent)
    for _ in range(len(holder).bit_length()):
        holder = holder[holder]
    return (
        event.weights[0] if len(event.weights) else 1.0,
        particles,
        first_in[origin],
        positions[holder][origin],
    )
