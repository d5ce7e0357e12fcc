"""HepMC 2 and 3."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO, Any, NamedTuple

import numpy as np
import pyhepmc

from yukawalab.arrays import Ints
from yukawalab.events.record import Record, batch_rows
from yukawalab.events.schema import offsets_from
from yukawalab.formats.readers.base import Batch, EventFile, StatedRate, decompressed, joint_cross_section
from yukawalab.silence import silenced

HEADER, FOOTER = b"START_EVENT_LISTING", b"END_EVENT_LISTING"
CHUNK_EVENTS = 100
# HepMC 2 lists named weights in the alphabet's order, so the nominal one need not come first.
NOMINAL_WEIGHTS = ("weight", "default", "nominal", "0")


class Chunk(NamedTuple):
    """Some events as a file of their own. `listing` counts the files that were joined before theirs."""

    text: bytes
    events: int
    listing: int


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
        estimates: dict[int, StatedRate] = {}
        with decompressed(self.path) as file:
            for chunk in _chunks(file):
                with silenced(), pyhepmc.open(BytesIO(chunk.text)) as reader:
                    events = list(reader)
                for event in events:
                    self.units = f"{event.momentum_unit.name.replace('EV', 'eV')}, {event.length_unit.name.lower()}"
                    event.set_units(pyhepmc.Units.GEV, pyhepmc.Units.MM)
                    picobarns, error, count = estimates.get(chunk.listing, (0.0, 0.0, 0))
                    if event.cross_section is not None:  # a running estimate: the last is the best
                        picobarns, error = event.cross_section.xsec(), event.cross_section.xsec_err()
                    estimates[chunk.listing] = StatedRate(picobarns, error, count + 1)
                    yield _arrays(event)
                if len(events) != chunk.events:  # the library stops without a word
                    raise EOFError("that event cannot be read")
        self.cross_section_fb = joint_cross_section(list(estimates.values()))


def _chunks(file: IO[bytes]) -> Iterator[Chunk]:
    """Files that were joined each keep their header, which names their weights."""
    header, lines, starts = list[bytes](), list[bytes](), list[int]()
    listing, is_open = 0, False

    def chunk(events: int) -> Iterator[Chunk]:
        if events:
            footer = next(line for line in header if HEADER in line).replace(HEADER, FOOTER)
            body = lines[: starts[events]] if events < len(starts) else lines
            yield Chunk(b"".join([*header, *body, footer]), events, listing)

    for line in file:
        if line.startswith(b"E "):
            if not is_open:
                raise ValueError("no line opens its listing")
            if len(starts) == CHUNK_EVENTS:
                yield from chunk(len(starts))
                lines, starts = [], []
            starts.append(len(lines))
        elif line.startswith(b"HepMC::") and FOOTER in line:
            yield from chunk(len(starts))
            header, lines, starts, listing, is_open = [], [], [], listing + 1, False
            continue
        elif line.startswith(b"HepMC::"):
            if starts:
                break
            is_open |= HEADER in line
        if starts:
            lines.append(line)
        elif is_open or line.startswith(b"HepMC::"):
            header.append(line)
    if is_open:
        yield from chunk(max(len(starts) - 1, 0))  # the last event may be cut short
        raise EOFError("the closing line is missing")


def _nominal_weight(event: Any) -> float:
    names = [name.lower() for name in event.run_info.weight_names] if event.run_info else []
    index = next((names.index(name) for name in NOMINAL_WEIGHTS if name in names), 0)
    return float(event.weights[index]) if len(event.weights) else 1.0


def _arrays(event: Any) -> tuple[Any, ...]:
    """The weight, the particles, and each one's mother and (t, x, y, z) of production."""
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
    end = np.zeros(len(particles), int)
    end[source[entering] - 1] = -target[entering]
    mothers = _earlier_copies(particles, origin, end, first_in[origin])
    return _nominal_weight(event), particles, mothers, positions[holder][origin]


def _earlier_copies(particles: Any, origin: Ints, end: Ints, first_mothers: Ints) -> Ints:
    """A particle's mother is the nearest of its own species that enters its vertex, or else the first that does.

    Sherpa has one vertex for a whole shower, which all the particles of the hard process pass through.
    """
    mothers, pdg = first_mothers.copy(), particles["pid"].astype(np.int64)
    is_shared = np.bincount(end, minlength=origin.max(initial=0) + 1) > 1
    is_shared[0] = False  # no vertex
    born, ending = (origin << 33) + pdg, (end << 33) + pdg  # one number for a vertex and a species
    for row in np.flatnonzero(is_shared[origin] & np.isin(born, ending)):
        copies = np.flatnonzero(ending == born[row])
        distance = sum((particles[axis][copies] - particles[axis][row]) ** 2 for axis in ("px", "py", "pz"))
        mothers[row] = copies[np.argmin(distance)]
    return mothers
