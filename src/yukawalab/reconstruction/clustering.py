"""Jets from FastJet."""

import warnings

import awkward as ak
import fastjet
import numpy as np
from fastjet import _swig

from yukawalab.arrays import Floats, Ints
from yukawalab.events.schema import MOMENTUM, Particles, flat, jagged, named, offsets_from, offsets_of, stacked

_swig.ClusterSequence.set_fastjet_banner_stream(None)
warnings.filterwarnings("ignore", message="dcut and exclusive jets")  # wrongly raised for Durham


class Durham:
    """Exclusive Durham jets, up to `most_jets`. An event with fewer particles than jets has empty ones."""

    def __init__(self, particles: Particles, most_jets: int = 2) -> None:
        self.offsets = offsets_of(particles)
        self.momenta = stacked(particles)
        counts = np.diff(self.offsets)
        # One event with too few particles fails FastJet's whole batch. Ghosts fill those up, and change no jet.
        padded = offsets_from(np.maximum(counts, most_jets))
        self._is_real = np.arange(padded[-1]) < np.repeat(padded[:-1] + counts, np.diff(padded))
        self._starts = padded[:-1]
        momenta = np.tile([1e-12, 1e-12, 0, 0], (padded[-1], 1))
        momenta[self._is_real] = self.momenta
        self._counts = counts
        definition = fastjet.JetDefinition0Param(fastjet.ee_kt_algorithm)
        self._sequence = fastjet.ClusterSequence(jagged(padded, named(MOMENTUM, momenta)), definition)

    def merging_scale(self, jets: int) -> Floats:
        """y = 2 min(E²)(1 − cos θ)/E_vis², at which `jets` + 1 jets become `jets`; 0 if there are not so many."""
        return np.where(self._counts > jets, ak.to_numpy(self._sequence.exclusive_ymerge(jets)), 0.0)

    def jets(self, jets: int) -> Floats:
        """Four-momenta of shape (events, jets, 4), in falling order of energy."""
        momenta = self._unordered(jets)
        return np.take_along_axis(momenta, np.argsort(-momenta[..., :1], axis=1), axis=1)

    def membership(self, jets: int) -> Ints:
        """For each particle, the index of its jet in `jets()`."""
        jet_index = np.argsort(np.argsort(-self._unordered(jets)[..., 0], axis=1), axis=1)
        members = self._sequence.exclusive_jets_constituent_index(jets)
        sizes = ak.to_numpy(ak.flatten(ak.num(members, axis=2)))
        rows = ak.to_numpy(ak.flatten(members, axis=None)) + np.repeat(np.repeat(self._starts, jets), sizes)
        membership = np.empty(len(self._is_real), np.int8)
        membership[rows] = np.repeat(jet_index.ravel(), sizes)
        return membership[self._is_real]

    def _unordered(self, jets: int) -> Floats:
        return stacked(self._sequence.exclusive_jets(jets)).reshape(-1, jets, 4)


def anti_kt_jets(particles: Particles, radius: float, pt_min: float) -> Particles:
    momenta = jagged(offsets_of(particles), {name: flat(particles, name).astype(float) for name in MOMENTUM})
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, radius)
    return fastjet.ClusterSequence(momenta, definition).inclusive_jets(pt_min)
