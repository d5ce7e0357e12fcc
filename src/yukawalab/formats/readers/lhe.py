"""Les Houches event files, read line by line: their banners are not XML, and users join them with cat."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.events.beams import Beams, typical_beams
from yukawalab.events.checks import refuse_events
from yukawalab.events.hard_events import BEAM_LINE, INCOMING, HardEvents
from yukawalab.events.record import batch_rows
from yukawalab.events.schema import event_of_each, offsets_from
from yukawalab.formats.readers.base import (
    Batch,
    EventFile,
    StatedRate,
    decompressed,
    joint_cross_section,
    naming_failures,
)

TAG = re.compile(rb"\s*<(init|event|/LesHouchesEvents|LesHouchesEvents)(\s[^>]*)?>(.*)")
TRIALS = re.compile(rb"""\btrials\s*=\s*["']([^"']+)""")
PARTICLE_FIELDS = 13
PLACEHOLDER = (1.0, 1.0)  # pb: Sherpa writes the header before it knows the cross section and its error


@dataclass
class GeneratorRun:
    """An <init> block, and sums over the events read under it. Joined files have several."""

    beam_pdg: tuple[int, int]
    beam_energies: tuple[float, float]
    weighting: int  # IDWTUP
    picobarns: float
    error: float
    is_placeholder: bool
    events: int = 0
    sum_weights: float = 0.0
    trials: float = 0.0

    def estimate(self) -> StatedRate:
        if not self.is_placeholder:
            return StatedRate(self.picobarns, self.error, self.events)
        picobarns = self.sum_weights / self.trials if self.trials else 0.0
        return StatedRate(picobarns, picobarns / max(self.events, 1) ** 0.5, self.events)


class _Event(NamedTuple):
    weight: float
    scale: float
    lines: list[bytes]


class LHEFile(EventFile):
    format = "LHE"
    level = "hard process"
    typical_event_bytes = 1000
    runs: list[GeneratorRun]  # those read so far

    @cached_property
    def beams(self) -> Beams:
        """The header has their energies, and only the events have their directions."""
        events = next(self.hard_events())
        run, pairs = self.runs[0], events.pairs(BEAM_LINE)
        momenta = events.momenta[pairs if len(pairs) else events.pairs(INCOMING)]
        momenta = momenta[(momenta[:, 0, 3] > 0) & (momenta[:, 1, 3] < 0)]
        if not len(momenta):
            momenta = np.array([[[1.0, 0, 0, 1], [1, 0, 0, -1]]])
        return Beams.of(run.beam_pdg, typical_beams(momenta, np.array(run.beam_energies)))

    def hard_events(self) -> Iterator[HardEvents]:
        return (batch.hard for batch in self.batches() if batch.hard)

    def _read(self, truth: bool) -> Iterator[Batch]:
        first = 0
        for events in self._in_batches(self._events()):
            hard = self._columns(events, first)
            yield Batch(hard.weight, hard.record(), hard=hard)
            first += len(events)
        self.cross_section_fb = joint_cross_section([run.estimate() for run in self.runs])

    def _events(self) -> Iterator[_Event]:
        runs: list[GeneratorRun] = []
        self.runs, is_open, has_init = runs, False, False
        with decompressed(self.path) as file:
            for line in file:
                if not (tag := TAG.match(line)):
                    continue
                name, attributes, rest = tag.groups(b"")
                if name == b"LesHouchesEvents":
                    if is_open:
                        raise EOFError("the next file starts before the closing line of this one")
                    is_open, has_init = True, False
                elif name == b"/LesHouchesEvents":
                    is_open, has_init = b"<LesHouchesEvents" in rest, False  # a file may end without a newline
                elif name == b"init":
                    runs.append(_run(_block(rest, file, b"</init>")))
                    is_open = has_init = True
                    if (runs[-1].beam_pdg, runs[-1].beam_energies) != (runs[0].beam_pdg, runs[0].beam_energies):
                        raise InputError(f"{self.path} joins files with different beams: keep them as separate files")
                elif has_init:
                    event = _event(_block(rest, file, b"</event>"))
                    runs[-1].events += 1
                    runs[-1].sum_weights += event.weight
                    runs[-1].trials += float(trials[1]) if (trials := TRIALS.search(attributes)) else 0.0
                    yield event
                elif not is_open:
                    raise ValueError("it follows the file's closing line")
        if is_open:
            raise EOFError("the closing line is missing")

    def _columns(self, events: list[_Event], first: int) -> HardEvents:
        counts = np.array([len(event.lines) for event in events])
        refuse_events(self.path, first, np.arange(len(events)), {"has no particles: remove that event": counts == 0})
        offsets = offsets_from(counts)
        try:
            table = _numbers([line for event in events for line in event.lines])
        except ValueError:
            for number, event in enumerate(events, first):
                with naming_failures(self.path, [number]):
                    _numbers(event.lines)
            raise
        codes, event_of_row = table[:, :6].astype(np.int32), event_of_each(offsets)
        mothers = codes[:, 2:4]
        is_outside = (mothers.min(axis=1) < 0) | (mothers.max(axis=1) > counts[event_of_row])
        problem = "has a particle whose mother is not in the event: correct or remove that event"
        refuse_events(self.path, first, event_of_row, {problem: is_outside})
        hard = HardEvents(
            offsets,
            weight=np.array([event.weight for event in events]),
            scale=np.array([event.scale for event in events]),
            pdg=codes[:, 0],
            status=codes[:, 1],
            mothers=np.stack([batch_rows(column - 1, offsets) for column in mothers.T], axis=1),
            colours=codes[:, 4:6],
            momenta=table[:, [9, 6, 7, 8]],
            mass=table[:, 10],
            lifetime=table[:, 11],
            spin=table[:, 12],
        )
        never_ends = hard.ancestors(np.zeros(len(table), bool)) >= 0
        problem = "has a particle that is its own mother or ancestor: correct or remove that event"
        refuse_events(
            self.path, first, event_of_row, {problem: never_ends | (hard.mothers[:, 1] == np.arange(len(table)))}
        )
        return hard


def _numbers(lines: list[bytes]) -> Floats:
    return np.loadtxt(lines, usecols=range(PARTICLE_FIELDS), ndmin=2)


def _block(start: bytes, file: IO[bytes], closing: bytes) -> list[bytes]:
    """The lines of numbers that open a block. The tags and comments after them are passed over."""
    lines: list[bytes] = []
    in_numbers = True
    for line in chain([start], file):
        numbers, bracket, _ = line.partition(b"<")
        if in_numbers and numbers.strip() and not numbers.lstrip().startswith(b"#"):
            lines.append(numbers)
        if bracket:
            if closing in line:
                return lines
            if TAG.match(line):
                break
            in_numbers = not lines
    raise EOFError(f"{closing.decode()} is missing")


def _run(lines: list[bytes]) -> GeneratorRun:
    beams = [float(field) for field in lines[0].split()]
    processes = [tuple(map(float, line.split()[:2])) for line in lines[1 : 1 + abs(int(beams[9]))]]
    return GeneratorRun(
        beam_pdg=(int(beams[0]), int(beams[1])),
        beam_energies=(beams[2], beams[3]),
        weighting=int(beams[8]),
        picobarns=sum(picobarns for picobarns, _ in processes),
        error=sum(error**2 for _, error in processes) ** 0.5,
        is_placeholder=PLACEHOLDER in processes,
    )


def _event(lines: list[bytes]) -> _Event:
    if not lines:
        return _Event(0.0, 0.0, [])
    announced, _, weight, scale = lines[0].split()[:4]
    particles, further = lines[1 : 1 + int(announced)], lines[1 + int(announced) :]
    if len(particles) < int(announced) or (further and len(further[0].split()) == PARTICLE_FIELDS):
        raise ValueError("it has fewer or more particles than it announces")
    return _Event(float(weight), float(scale), particles)
