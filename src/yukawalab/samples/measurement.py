"""From a user's file to measured events: it is showered and sent through the detector as far as it needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from yukawalab.config.base import TableLayout
from yukawalab.config.detector import Detector
from yukawalab.detector.file_identification import identify
from yukawalab.detector.response import detect
from yukawalab.events.checks import check_multiplicity, refuse_events
from yukawalab.events.schema import Events, Particles, event_of_each, flat, offsets_of, transformed
from yukawalab.events.shards import stream_events
from yukawalab.events.species import is_quark_or_gluon
from yukawalab.formats.files import FileVersion
from yukawalab.formats.readers.base import Batch, EventFile
from yukawalab.formats.readers.lhe import LHEFile
from yukawalab.generation.file_shower import shower_file
from yukawalab.samples.normalisation import Tally


@dataclass(frozen=True)
class Chain:
    """What a study does to a file. `settings` are Pythia's, for an LHE file."""

    energy_gev: float
    card: Detector
    settings: tuple[str, ...]


def measured_events(file: EventFile, chain: Chain, seed: int, truth: bool = True) -> Iterator[Events]:
    """Each of the file's events, in order and in the collision's frame. One that Pythia fails on has no particles."""
    rng = np.random.default_rng(seed)
    events_before = 0
    for batch in _in_collision_frame(file, chain, seed, truth):
        particles = batch.measured
        if particles is None:
            assert batch.record is not None
            generated = batch.record.stable_particles()
            _check_generated(file, events_before, generated, chain.energy_gev)
            particles = detect(generated, chain.card, rng)
        check_multiplicity(file.path, events_before, particles)
        yield batch.events(particles)
        events_before += len(batch.weight)


def particles_from_file(path: Path, source: FileVersion, chain: Chain, seed: int) -> None:
    """Writes the shard of one file's measured events."""
    file = source.open(TableLayout())
    assert isinstance(file, EventFile)
    tally = Tally()

    def batches() -> Iterator[Events]:
        for events in measured_events(file, chain, seed):
            tally.add(events["weight"])
            yield events

    stream_events(path, batches(), lambda: tally.normalisation(chain.energy_gev, file.cross_section_fb))


def _in_collision_frame(file: EventFile, chain: Chain, seed: int, truth: bool) -> Iterator[Batch]:
    if isinstance(file, LHEFile):
        yield from shower_file(file, chain.settings, seed)
        return
    matrix = file.beams.to_collision if file.beams else None
    for batch in file.batches(truth):
        record = batch.record
        measured = batch.measured
        if batch.readings is not None:  # before the boost, since they were taken in the laboratory
            measured = identify(measured, batch.readings, chain.card)
        if matrix is not None and record is not None:
            record = record.transformed(matrix)
        if matrix is not None and measured is not None:
            measured = transformed(measured, matrix)
        yield replace(batch, record=record, measured=measured)


def _check_generated(file: EventFile, events_before: int, particles: Particles, energy: float) -> None:
    check_multiplicity(file.path, events_before, particles)
    is_parton = is_quark_or_gluon(flat(particles, "pdg"))
    is_too_hard = flat(particles, "E") > energy
    problems = {
        "ends in quarks or gluons: hadronise the events, or give them as an LHE file": is_parton,
        f"has a particle above the collision's {energy:g} GeV: check the file's units and energy": is_too_hard,
    }
    refuse_events(file.path, events_before, event_of_each(offsets_of(particles)), problems)
