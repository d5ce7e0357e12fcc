"""Events of the hard process, with all that the Les Houches accord (hep-ph/0109068) says of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.events.record import Record
from yukawalab.events.schema import event_of_each
from yukawalab.kinematics.momenta import transverse

BEAM_LINE, INCOMING, OUTGOING, RESONANCE = -9, -1, 1, 2  # status codes
PHOTON = 22
COLLINEAR_PT = 0.01  # GeV: a matrix element's photon has a cut far above this


@dataclass(frozen=True)
class HardEvents:
    """Flat columns: event i has the rows offsets[i]:offsets[i + 1]."""

    offsets: Ints
    weight: Floats
    scale: Floats  # of each event, in GeV: where its shower starts
    pdg: Ints
    status: Ints
    mothers: Ints  # (rows, 2): the rows of the first and the last mother, or −1
    colours: Ints  # (rows, 2): colour and anticolour
    momenta: Floats  # (rows, 4): E, px, py, pz
    mass: Floats
    lifetime: Floats  # c τ in mm
    spin: Floats  # the helicity, or 9 if it is not known

    @cached_property
    def event(self) -> Ints:
        """Of each row."""
        return event_of_each(self.offsets)

    def record(self) -> Record:
        origin = [np.zeros(len(self.pdg))] * 4
        return Record(self.offsets, self.pdg, self.status, self.mothers[:, 0], list(self.momenta.T), origin)

    def ancestors(self, wanted: Mask) -> Ints:
        """For each row, the nearest of the `wanted` rows along its first mothers, or −1."""
        rows = np.arange(len(self.pdg))
        reached = np.append(np.where(wanted, rows, self.mothers[:, 0]), -1)
        for _ in range(int(np.diff(self.offsets).max()).bit_length()):  # each pass doubles the steps taken
            reached = reached[reached]
        return np.asarray(reached[self.mothers[:, 0]])

    @cached_property
    def from_beams(self) -> Mask:
        """The rows that come from the beams and not from the hard process, such as initial-state photons."""
        first, last = self.mothers.T
        is_incoming = self.status == INCOMING
        beside_the_process = (first >= 0) & (self.ancestors(is_incoming) < 0) & ~is_incoming
        is_prompt_photon = (self.pdg == PHOTON) & (self.status == OUTGOING) & ((first < 0) | is_incoming[first])
        from_one_side = (last < 0) | (last == first)
        is_radiated = is_prompt_photon & (from_one_side | (transverse(self.momenta) < COLLINEAR_PT))
        return np.asarray(beside_the_process | is_radiated)

    def pairs(self, status: int) -> Ints:
        """The two rows of this status, the one along +z first, for each event that has just two."""
        chosen = self.status == status
        rows = np.flatnonzero(chosen & (np.bincount(self.event, chosen) == 2)[self.event]).reshape(-1, 2)
        return np.take_along_axis(rows, np.argsort(-self.momenta[rows, 3], axis=1), axis=1)
