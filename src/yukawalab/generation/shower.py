"""Showering events of the hard process with Pythia, one for one."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints
from yukawalab.errors import InputError
from yukawalab.events.beams import Beams
from yukawalab.events.hard_events import INCOMING, OUTGOING, RESONANCE, HardEvents
from yukawalab.events.record import STABLE, Record
from yukawalab.events.schema import offsets_from
from yukawalab.formats.readers.base import Batch
from yukawalab.generation.generator import BATCH, read_batch
from yukawalab.generation.pythia import start_pythia

LARGEST_LOSS = 0.01  # share of events that Pythia may fail on
LARGEST_SHARE = 1 - 1e-7  # of a beam's energy: Pythia's electron density vanishes at 1
# Pythia would otherwise demand events that add up to its own fixed beams.
AS_GIVEN = ("Beams:frameType = 4", "LesHouches:matchInOut = off", "Check:event = off")
WITH_ISR = ("PDF:lepton = on",)
# Nothing may then take recoil from the beams, so the outgoing particles keep their total momentum.
WITHOUT_ISR = (
    "PDF:lepton = off",
    "PartonLevel:ISR = off",
    "PartonLevel:Remnants = off",
    "TimeShower:allowBeamRecoil = off",
)
# Pythia would otherwise look to the taus' mother, and leave them unpolarised if they have none.
GIVEN_HELICITIES = ("TauDecays:externalMode = 0",)
PARTICLE_LINE = "%d %d %d %d %d %d %.12g %.12g %.12g %.12g %.12g %g %g\n"


class Spectators(NamedTuple):
    """Final particles that go past Pythia, in the order of their events."""

    event: Ints
    pdg: Ints
    momenta: Floats


NO_SPECTATORS = Spectators(np.empty(0, int), np.empty(0, int), np.empty((0, 4)))


def shower(
    batches: Iterable[HardEvents], beams: Beams, add_isr: bool, settings: Sequence[str], seed: int, key: str
) -> Iterator[Batch]:
    """Every event in its place and with its weight. One that Pythia fails on has an empty record.

    The events are in the collision's frame, and each has two incoming particles. With `add_isr`, Pythia radiates
    the energy that these lack of the beams'. Without it the final state keeps its four-momentum, whatever that is,
    and what came from the beams stays as it is. `key` names the events in an error.
    """
    with TemporaryDirectory() as folder:
        path = Path(folder, "events.lhe")
        weights, spectators, has_helicities = _write(path, batches, beams, add_isr)
        reading = list(WITH_ISR if add_isr else WITHOUT_ISR)
        reading += GIVEN_HELICITIES if has_helicities else ()
        yield from shower_numbered(path, weights, spectators, [*reading, *settings], seed, key)


def shower_numbered(
    path: Path, weights: Floats, spectators: Spectators, settings: Sequence[str], seed: int, key: str
) -> Iterator[Batch]:
    """The events of an LHE file in which each one's weight is its number, from 1. They get their `weights` back."""
    pythia = start_pythia([*AS_GIVEN, f"Beams:LHEF = {path}", *settings], seed, key)
    done, failed = 0, list[int]()
    while done < len(weights):
        record, numbers = _next_events(pythia, min(BATCH, len(weights) - done))
        stop = numbers[-1] + 1 if len(numbers) else len(weights)
        failed += np.setdiff1d(np.arange(done, stop), numbers).tolist()
        if len(failed) > max(LARGEST_LOSS * len(weights), 1) or len(failed) == len(weights):
            raise InputError(
                f"{key}: Pythia cannot shower event {failed[0] + 1} and over {LARGEST_LOSS:.0%} of all; "
                "check their colours, masses and beams"
            )
        yield Batch(weights[done:stop], _in_place(record, numbers, range(done, stop), spectators))
        done = stop


def _write(path: Path, batches: Iterable[HardEvents], beams: Beams, add_isr: bool) -> tuple[Floats, Spectators, bool]:
    """The file for Pythia. Returns the weights, the spectators, and whether any tau has a helicity."""
    weights, spectators, first, has_helicities = [], [], 0, False
    beam_energy = beams.energy_gev / 2
    with path.open("w") as file:
        file.write('<LesHouchesEvents version="1.0">\n<init>\n')
        file.write(f"{beams.pdg[0]} {beams.pdg[1]} {beam_energy} {beam_energy} 0 0 0 0 4 1\n1 0 1 1\n</init>\n")
        for events in batches:
            file.writelines(_event_texts(events, first, beam_energy if add_isr else None))
            rows = events.from_beams & (events.status == OUTGOING)
            spectators.append(Spectators(first + events.event[rows], events.pdg[rows], events.momenta[rows]))
            weights.append(events.weight)
            has_helicities |= bool((np.abs(events.spin[np.abs(events.pdg) == 15]) == 1).any())
            first += len(events.weight)
        file.write("</LesHouchesEvents>\n")
    return np.concatenate(weights), Spectators(*map(np.concatenate, zip(*spectators, strict=True))), has_helicities


def _event_texts(events: HardEvents, first: int, radiating_energy: float | None) -> Iterator[str]:
    """The incoming pair, then what it gives. Pythia skips events silently, so the weight is the event's number."""
    incoming = events.pairs(INCOMING)
    is_produced = np.isin(events.status, (OUTGOING, RESONANCE)) & ~events.from_beams
    rows = np.concatenate([incoming.ravel(), np.flatnonzero(is_produced)])
    rows = rows[np.argsort(events.event[rows], kind="stable")]
    offsets = offsets_from(np.bincount(events.event[rows]))
    line_of = np.zeros(len(events.pdg), int)
    line_of[rows] = np.arange(len(rows)) - offsets[events.event[rows]] + 1

    resonance = events.ancestors(is_produced & (events.status == RESONANCE))
    mothers = np.where(resonance[:, None] >= 0, line_of[resonance, None], (1, 2))
    mothers[incoming] = 0
    momenta, mass = events.momenta.copy(), events.mass.copy()
    if radiating_energy:
        # The beams' spread can lift a particle above the nominal energy. The outgoing ones keep that excess.
        energy = np.minimum(momenta[incoming, 0], LARGEST_SHARE * radiating_energy)
        momenta[incoming] = energy[..., None] * [[1, 0, 0, 1], [1, 0, 0, -1]]
        mass[incoming] = 0
    columns = [events.pdg, events.status, *mothers.T, *events.colours.T, *momenta.T[[1, 2, 3, 0]], mass]
    columns += [events.lifetime, events.spin]
    lines = [PARTICLE_LINE % row for row in zip(*(column[rows].tolist() for column in columns), strict=True)]
    for number, (start, stop, scale) in enumerate(zip(offsets[:-1], offsets[1:], events.scale, strict=True), first):
        yield f"<event>\n{stop - start} 1 {number + 1} {scale} -1 -1\n{''.join(lines[start:stop])}</event>\n"


def _next_events(pythia: Any, attempts: int) -> tuple[Record, Ints]:
    """The record of those that succeed, and their numbers, from 0."""
    showered = pythia.nextBatch(attempts, "none")
    if showered.layout.mask_as_bool(valid_when=False).all():
        nothing = np.empty(0, np.int32)
        return Record(np.zeros(1, int), nothing, nothing, nothing, [np.empty(0)] * 4, [np.empty(0)] * 4), nothing
    record, labels, _ = read_batch(showered)
    return record, np.rint(labels).astype(int) - 1


def _in_place(record: Record, numbers: Ints, wanted: range, spectators: Spectators) -> Record:
    """A record of the `wanted` events from one of the events `numbers`, each of which gets its spectators back."""
    if len(numbers) == len(wanted) and not len(spectators.event):
        return record
    start, stop = np.searchsorted(spectators.event, (wanted.start, wanted.stop))
    own = start + np.flatnonzero(np.isin(spectators.event[start:stop], numbers))
    counts = np.bincount(spectators.event[own] - wanted.start, minlength=len(wanted))
    counts[numbers - wanted.start] += np.diff(record.offsets)
    ends = record.offsets[np.searchsorted(numbers, spectators.event[own]) + 1]
    mother = record.mother + np.searchsorted(ends, record.mother, side="right")
    momenta = zip(record.momentum, spectators.momenta[own].T, strict=True)
    return Record(
        offsets_from(counts),
        pdg=np.insert(record.pdg, ends, spectators.pdg[own]),
        status=np.insert(record.status, ends, STABLE),
        mother=np.insert(mother, ends, -1),
        momentum=[np.insert(values, ends, added) for values, added in momenta],
        vertex=[np.insert(values, ends, 0.0) for values in record.vertex],
    )
