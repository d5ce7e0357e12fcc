"""A generator's record of a batch of events, whatever wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.events.beams import Beams, typical_beams
from yukawalab.events.schema import MOMENTUM, VERTEX, Events, Particles, event_of_each, jagged, make_events
from yukawalab.events.species import charges

STABLE, DECAYED, BEAM = 1, 2, 4  # HepMC's status codes; the larger ones below are Pythia's
MATRIX_ELEMENT = 3  # in Sherpa and Pythia 6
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

    def beams(self) -> Beams | None:
        """From each event's marked beams, or else two opposite particles near the z axis at its start."""
        event, is_marked = event_of_each(self.offsets), self.status == BEAM
        has_marks = np.bincount(event, is_marked, len(self.offsets) - 1) == 2
        is_at_start = (np.arange(len(event)) - self.offsets[event] < 2) & (np.diff(self.offsets) >= 2)[event]
        rows = np.flatnonzero(is_marked & has_marks[event] if has_marks.any() else is_at_start).reshape(-1, 2)
        pairs = np.stack([values[rows] for values in self.momentum], axis=-1, dtype=float)
        is_along_z = (np.hypot(pairs[..., 1], pairs[..., 2]) <= 0.05 * pairs[..., 0]).all(axis=1)
        are_beams = is_along_z & (pairs[:, 0, 3] * pairs[:, 1, 3] < 0)
        if 2 * are_beams.sum() <= len(rows):
            return None
        rows, pairs = rows[are_beams], pairs[are_beams]
        is_exchanged = pairs[:, 0, 3] * pairs[0, 0, 3] < 0
        pairs[is_exchanged] = pairs[is_exchanged, ::-1]
        return Beams.of((int(self.pdg[rows[0, 0]]), int(self.pdg[rows[0, 1]])), typical_beams(pairs))

    def transformed(self, matrix: Floats) -> Record:
        """By a Lorentz transformation."""
        return replace(
            self, momentum=list(matrix @ np.array(self.momentum)), vertex=list(matrix @ np.array(self.vertex))
        )

    @cached_property
    def _mother_species(self) -> Ints:
        return np.append(np.abs(self.pdg), 0)[self.mother]

    @cached_property
    def _is_hard(self) -> Mask:
        """The quarks, gluons and taus that the hard process gives."""
        species, mother = np.abs(self.pdg), self._mother_species
        is_parton = ((species >= 1) & (species <= 5)) | (species == 15) | (species == 21)
        from_boson = (mother >= HEAVY_BOSONS[0]) & (mother <= HEAVY_BOSONS[-1])
        is_hard = self.status == HARD_OUTGOING
        # Each generator has its own mark. Herwig has none, and its partons come straight from the leptons or a γ*.
        for next_best in (self.status == MATRIX_ELEMENT, (mother == 11) | (mother == 22)):
            is_unmarked = np.diff(np.searchsorted(np.flatnonzero(is_hard), self.offsets)) == 0
            is_hard |= next_best & np.repeat(is_unmarked, np.diff(self.offsets))
        return np.asarray(is_parton & (from_boson | is_hard))

    def _first_of(self, values: Floats | Ints, chosen: Mask) -> Floats:
        """For each event, the value of its first chosen row, or 0."""
        rows = np.flatnonzero(chosen)
        starts = np.searchsorted(rows, self.offsets)
        return np.where(np.diff(starts) > 0, np.append(values[rows], 0)[starts[:-1]], 0)

    def _select(self, rows: Ints, **columns: Any) -> Particles:
        momentum = {name: values[rows] for name, values in zip(MOMENTUM, self.momentum, strict=True)}
        return jagged(np.searchsorted(rows, self.offsets), {"pdg": self.pdg[rows]} | momentum | columns)


def batch_rows(local: Ints, offsets: Ints) -> Ints:
    """Rows in a batch, from indices within each event. A negative index stays −1."""
    return np.where(local >= 0, local + np.repeat(offsets[:-1], np.diff(offsets)), -1)
