"""The user's files in the event model: showered and detected as far as each one needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from yukawalab.analyses.couplings.productions import shared_settings
from yukawalab.config.detector import Detector
from yukawalab.config.dijet import DijetStudy
from yukawalab.detector.file_identification import identify
from yukawalab.detector.response import detect
from yukawalab.errors import InputError
from yukawalab.events.checks import check_multiplicity, refuse_events
from yukawalab.events.schema import Events, Particles, event_of_each, flat, offsets_of, transformed
from yukawalab.events.species import is_quark_or_gluon
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.base import Batch, EventFile
from yukawalab.formats.readers.lhe import LHEFile
from yukawalab.generation.file_shower import shower_file

ENERGY_TOLERANCE = 0.01  # room for the beams' own spread


@dataclass(frozen=True)
class Chain:
    """What a study does to a file. `settings` are Pythia's, for an LHE file."""

    energy_gev: float
    card: Detector
    settings: tuple[str, ...]

    @classmethod
    def of(cls, study: DijetStudy) -> Self:
        return cls(study.energy_gev, study.detector, shared_settings(study))


def check_beams(file: AnyFile, energy: float) -> None:
    if file.format == "TUPLE":
        raise InputError(f"{file.path} holds only the decays of a tau pair: use it with a tau study")
    beams = file.beams if isinstance(file, EventFile) else None
    if beams is None:
        return
    if sorted(beams.pdg) != [-11, 11]:
        raise InputError(f"{file.path} has the beams {beams}, and a dijet study needs e+ e-")
    if abs(beams.energy_gev / energy - 1) > ENERGY_TOLERANCE:
        raise InputError(
            f"{file.path} has the beams {beams}, and the study {energy:g} GeV: "
            f"use files of that energy, or set energy_gev = {beams.energy_gev:.0f} in a new study and run it"
        )


def measured_events(file: EventFile, chain: Chain, seed: int, truth: bool = True) -> Iterator[Events]:
    """Each of the file's events, in order and in the collision's frame. One that Pythia fails on has no particles."""
    rng, first = np.random.default_rng(seed), 0
    for batch in _in_collision_frame(file, chain, seed, truth):
        particles = batch.measured
        if particles is None:
            assert batch.record is not None
            generated = batch.record.stable_particles()
            _check_generated(file, first, generated, chain.energy_gev)
            particles = detect(generated, chain.card, rng)
        check_multiplicity(file.path, first, particles)
        yield batch.events(particles)
        first += len(batch.weight)


def _in_collision_frame(file: EventFile, chain: Chain, seed: int, truth: bool) -> Iterator[Batch]:
    if isinstance(file, LHEFile):
        yield from shower_file(file, chain.settings, seed)
        return
    matrix = file.beams.to_collision if file.beams else None
    for batch in file.batches(truth):
        record, measured = batch.record, batch.measured
        if batch.readings is not None:  # they were taken in the laboratory
            measured = identify(measured, batch.readings, chain.card)
        if matrix is not None:
            record = None if record is None else record.transformed(matrix)
            measured = None if measured is None else transformed(measured, matrix)
        yield replace(batch, record=record, measured=measured)


def _check_generated(file: EventFile, first: int, particles: Particles, energy: float) -> None:
    check_multiplicity(file.path, first, particles)
    is_parton = is_quark_or_gluon(flat(particles, "pdg"))
    is_too_hard = flat(particles, "E") > energy
    problems = {
        "ends in quarks or gluons: hadronise the events, or give them as an LHE file": is_parton,
        f"has a particle above the collision's {energy:g} GeV: check the file's units and energy": is_too_hard,
    }
    refuse_events(file.path, first, event_of_each(offsets_of(particles)), problems)
