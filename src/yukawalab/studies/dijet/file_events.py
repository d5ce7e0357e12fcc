"""The user's files in the event model: showered and detected as far as each one needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import awkward as ak
import numpy as np

from yukawalab.config.detector import Detector
from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.events.files import AnyFile
from yukawalab.events.model import Events
from yukawalab.events.readers.base import EventFile
from yukawalab.events.readers.lhe import LHEFile
from yukawalab.simulation.detector import detect
from yukawalab.simulation.file_identification import identify
from yukawalab.simulation.shower import shower
from yukawalab.studies.dijet.samples import shared_settings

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
            f"set energy_gev = {beams.energy_gev:.0f}, or use other files"
        )


def measured_events(file: EventFile, chain: Chain, seed: int, truth: bool = True) -> Iterator[Events]:
    """A record for each of the file's events, in order. One that Pythia cannot shower has no particles."""
    rng = np.random.default_rng(seed)
    for batch in shower(file, chain.settings, seed) if isinstance(file, LHEFile) else file.batches(truth):
        if batch.measured is None:
            assert batch.record is not None
            particles = detect(batch.record.stable_particles(), chain.card, rng)
        elif batch.readings is None:
            particles = batch.measured
        else:
            particles = identify(batch.measured, batch.readings, chain.card)
        if not all(ak.all(np.isfinite(particles[name])) for name in particles.fields):
            raise InputError(f"{file.path} holds a particle whose momentum or impact parameter is not finite")
        yield batch.events(particles)
