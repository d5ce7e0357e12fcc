"""Deciding from the hard process whether Pythia showers an event."""

import random
from typing import Any

from yukawalab.errors import InputError
from yukawalab.generation.importance import Outgoing, keep_probability
from yukawalab.generation.pythia import UserHooks

FIRST_OUTGOING = 5  # after the whole event, the beams and the incoming particles
NEUTRINOS = (12, 14, 16)
VISIBLE = {1, 2, 3, 4, 5, 11, 13, 15, 21, 22}
PATIENCE = 100_000  # hard events without one of the wanted Z decays


class HardProcessFilter(UserHooks):  # type: ignore[misc]
    """Keeps the wanted Z decays and, given the beams' `energy`, samples events by their importance."""

    def __init__(self, key: str, z_decays: str, energy: float | None, seed: int) -> None:
        super().__init__()
        self._key = key
        self._z_decays = z_decays
        self._energy = energy
        self._uniform = random.Random(seed).random
        self._unwanted = 0
        self.tried = 0  # events of the process, before sampling
        self.kept = 0

    def canVetoProcessLevel(self) -> bool:
        return True

    def doVetoProcessLevel(self, process: Any) -> bool:
        if self._z_decays != "all" and _z_decay(process) != self._z_decays:
            self._unwanted += 1
            if self._unwanted > PATIENCE and not self.tried:
                raise InputError(f"{self._key}.z_decays: the process has no {self._z_decays} Z; remove the key")
            return True
        self.tried += 1
        probability = 1.0 if self._energy is None else keep_probability(self._energy, _outgoing(process))
        if self._uniform() >= probability:
            return True
        self.kept += 1
        # The probability travels with the event, so that one that fails later cannot shift the weights.
        process[0].pol(probability)
        return False


def _outgoing(process: Any) -> list[Outgoing]:
    return [
        (species, particle.e(), particle.px(), particle.py(), particle.pz())
        for particle in map(process.at, range(FIRST_OUTGOING, process.size()))
        if (species := particle.idAbs()) in VISIBLE
    ]


def _z_decay(process: Any) -> str | None:
    """How the first Z among the two particles that the collision made decays."""
    for index in (FIRST_OUTGOING, FIRST_OUTGOING + 1):
        boson = process[index]
        if boson.id() == 23:
            return "invisible" if process[boson.daughter1()].idAbs() in NEUTRINOS else "visible"
    return None
