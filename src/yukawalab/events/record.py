"""A generator's record of a batch of events, whatever wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.events.model import MOMENTUM, VERTEX, Events, Particles, event_of_each, jagged, make_events
from yukawalab.events.species import charges

STABLE, DECAYED, BEAM = 1, 2, 4  # HepMC's status codes; the larger ones below are Pythia's
HARD_OUTGOING = 23
BEFORE_HADRONS = range(71, 80)
HEAVY_BOSONS = (23, 24, 25)


@dataclass(frozen=True)
class Record:
    """Flat columns: event i has the rows offsets[i]:offsets[i + 1]."""

    offsets: Ints
    pdg: Ints
    status: Ints
    mother: Ints  # the row of the first mother, or −1
    momentum: Sequence[Floats]  # E, px, py, pz
    vertex: Sequence[Floats]  # c t, x, y, z

    def events(self, weights: Floats, particles: Particles) -> Events:
        """The events of `particles`, with this record's truth."""
        species = np.abs(self.pdg)
        showered = (self.status >= BEFORE_HADRONS.start) & (self.status < BEFORE_HADRONS.stop)
        rows = np.flatnonzero(self._is_hard | (showered & ((species == 4) | (species == 5))))
        higgs_decay = self._first_of(species, (self._mother_species == 25) & (species != 25)).astype(np.int32)
        return make_events(weights, particles, self._select(rows, hard=self._is_hard[rows]), higgs_decay)

    def stable_particles(self) -> Particles:
        """Their vertices count from the collision."""
        rows = np.flatnonzero(self.status == STABLE)
        event = event_of_each(np.searchsorted(rows, self.offsets))
        vertex = zip(VERTEX, self.vertex, self.collision_points(), strict=True)
        relative = {name: values[rows] - origin[event] for name, values, origin in vertex}
        return self._select(rows, charge=charges(self.pdg[rows]), **relative)

    def collision_points(self) -> list[Floats]:
        """c t, x, y and z of each event's hard process, which a beam spot moves away from the origin."""
        return [self._first_of(values, self._is_hard) for values in self.vertex]

    def beams(self) -> "Beams | None":
        """Those of the first event: its marked beams, or else two opposite particles along z at its start."""
        rows = np.flatnonzero(self.status[: self.offsets[1]] == BEAM)
        if len(rows) != 2:
            rows = np.arange(min(2, self.offsets[1]))
        energy, px, py, pz = (values[rows].astype(float) for values in self.momentum)
        if len(rows) < 2 or pz[0] * pz[1] >= 0 or (np.hypot(px, py) > 0.05 * energy).any():
            return None
        return Beams((int(self.pdg[rows[0]]), int(self.pdg[rows[1]])), float(2 * np.sqrt(energy.prod())))

    @cached_property
    def _mother_species(self) -> Ints:
        return np.append(np.abs(self.pdg), 0)[self.mother]

    @cached_property
    def _is_hard(self) -> Mask:
        """The quarks, gluons and taus that the hard process gives."""
        species, mother = np.abs(self.pdg), self._mother_species
        is_parton = ((species >= 1) & (species <= 5)) | (species == 15) | (species == 21)
        from_boson = (mother >= HEAVY_BOSONS[0]) & (mother <= HEAVY_BOSONS[-1])
        return np.asarray(is_parton & (from_boson | (self.status == HARD_OUTGOING)))

    def _first_of(self, values: Floats | Ints, chosen: Mask) -> Floats:
        """For each event, the value of its first chosen row, or 0."""
        rows = np.flatnonzero(chosen)
        starts = np.searchsorted(rows, self.offsets)
        return np.where(np.diff(starts) > 0, np.append(values[rows], 0)[starts[:-1]], 0)

    def _select(self, rows: Ints, **columns: Any) -> Particles:
        momentum = {name: values[rows] for name, values in zip(MOMENTUM, self.momentum, strict=True)}
        return jagged(np.searchsorted(rows, self.offsets), {"pdg": self.pdg[rows]} | momentum | columns)


@dataclass(frozen=True)
class Beams:
    pdg: tuple[int, int]
    energy_gev: float  # of the collision

    def __str__(self) -> str:
        names = {11: "e-", -11: "e+", 13: "mu-", -13: "mu+", 2212: "p", -2212: "anti-p"}
        return f"{' '.join(names.get(code, str(code)) for code in self.pdg)} at {self.energy_gev:.5g} GeV"


def batch_rows(local: Ints, offsets: Ints) -> Ints:
    """Rows in a batch, from indices within each event. A negative index stays −1."""
    return np.where(local >= 0, local + np.repeat(offsets[:-1], np.diff(offsets)), -1)
