"""Deciding from the hard process whether an event of one of Pythia's own processes is showered."""

import random
from typing import Any

import numpy as np

from yukawalab.arrays import Floats, Ints
from yukawalab.errors import InputError
from yukawalab.generation.bias import LearntBias
from yukawalab.generation.pythia import UserHooks

FIRST_OUTGOING = 5  # after the whole event, the beams and the incoming particles
NEUTRINOS = (12, 14, 16)
PATIENCE = 100_000  # hard events without one of the wanted Z decays


class HardProcessFilter(UserHooks):  # type: ignore[misc]
    """Keeps the wanted Z decays and, given a `bias`, samples events by their importance."""

    def __init__(self, key: str, z_decays: str, bias: LearntBias | None, seed: int) -> None:
        super().__init__()
        self._key = key
        self._z_decays = z_decays
        self._bias = bias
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
        probability = self._bias.of_particles(*_outgoing(process)) if self._bias else 1.0
        if self._uniform() >= probability:
            return True
        self.kept += 1
        # The probability travels with the event, so that one that fails later cannot shift the weights.
        process[0].pol(probability)
        return False


def _outgoing(process: Any) -> tuple[Ints, Floats]:
    """The codes and momenta of the particles that the bosons have decayed to."""
    final = [particle for particle in map(process.at, range(FIRST_OUTGOING, process.size())) if particle.isFinal()]
    momenta = [(particle.e(), particle.px(), particle.py(), particle.pz()) for particle in final]
    return np.array([particle.id() for particle in final]), np.array(momenta)


def _z_decay(process: Any) -> str | None:
    """How the first Z among the two particles that the collision made decays."""
    for index in (FIRST_OUTGOING, FIRST_OUTGOING + 1):
        boson = process[index]
        if boson.id() == 23:
            return "invisible" if process[boson.daughter1()].idAbs() in NEUTRINOS else "visible"
    return None
