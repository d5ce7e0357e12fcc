"""A batch of hard events of one final state."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.generation.hard.process import BeamSetup


@dataclass(frozen=True)
class Events:
    """Momenta are (E, px, py, pz) in the laboratory. Final particles and photons add up to the two beams."""

    pdg: tuple[int, ...]  # of the final particles
    masses: tuple[float, ...]
    weight: Floats
    momenta: Floats  # by event and final particle
    photons: Floats  # by event and beam; zero without ISR
    beam_energies: Floats  # by event and beam, before ISR
    helicity_weights: Floats  # by event: |M|² for LL, LR, RL and RR beams, over its mean for the beams that were used
    spins: Ints  # by event and final particle: a tau's helicity, and 0 for the others
    partners: Ints  # by event and final particle: the other fermion of its pair; the Higgs boson is its own
    mothers: Ints  # by event and final particle: the Z or W whose mass the shower must keep, or 0

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, rows: slice | Ints | Mask) -> Events:
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    @classmethod
    def joined(cls, batches: Sequence[Events]) -> Events:
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(batch, name) for batch in batches]) for name in _COLUMNS
        }
        return replace(batches[0], **columns)

    def weight_for(self, beams: BeamSetup) -> Floats:
        """The weights at another polarisation."""
        return np.asarray(self.weight * (self.helicity_weights @ beams.helicity_shares))

    def with_unit_weights(self, rng: np.random.Generator) -> Events:
        """Each event as many times as its weight on average, in a random order, and turned at random about the beam."""
        copies = (self.weight + rng.random(len(self))).astype(int)
        events = self[rng.permutation(np.repeat(np.arange(len(self)), copies))]
        turn = np.exp(2j * np.pi * rng.random((len(events), 1)))
        for momenta in (events.momenta, events.photons):
            transverse = turn * (momenta[..., 1] + 1j * momenta[..., 2])
            momenta[..., 1], momenta[..., 2] = transverse.real, transverse.imag
        return replace(events, weight=np.ones(len(events)))


_COLUMNS = [field.name for field in fields(Events)][2:]
