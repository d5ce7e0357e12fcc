"""e+e- collisions from Pythia, in the event model."""

from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.errors import InputError
from yukawalab.events.model import (
    MOMENTUM,
    VERTEX,
    Events,
    Particles,
    jagged,
    make_events,
    offsets_of,
)
from yukawalab.events.shards import Normalisation
from yukawalab.events.species import charges
from yukawalab.simulation.hard_filter import HardProcessFilter
from yukawalab.simulation.importance import HIGGS_MASS
from yukawalab.simulation.pythia import FB_PER_MB, start_pythia

BATCH = 250  # events; their whole records stay in the processor's cache
HARD_OUTGOING = 23  # Pythia's status codes
BEFORE_HADRONS = range(71, 80)
PYTHIA_FIELDS = ("e", "px", "py", "pz")


@dataclass(frozen=True)
class Collisions:
    """What to generate. `key` names it in an error."""

    key: str
    energy_gev: float
    isr: bool
    settings: tuple[str, ...]
    z_decays: str = "all"
    importance_sampling: bool = False
    all_higgs_decays: bool = False  # quote the cross section as if no Higgs decay were switched off

    def all_settings(self) -> list[str]:
        beams = ["Beams:idA = 11", "Beams:idB = -11", f"Beams:eCM = {self.energy_gev}"]
        return [
            *beams,
            f"PDF:lepton = {'on' if self.isr else 'off'}",
            f"25:m0 = {HIGGS_MASS}",
            *self.settings,
        ]


class Generator:
    def __init__(self, collisions: Collisions, seed: int) -> None:
        self._collisions = collisions
        self._filter = None
        if collisions.importance_sampling or collisions.z_decays != "all":
            energy = collisions.energy_gev if collisions.importance_sampling else None
            self._filter = HardProcessFilter(collisions.key, collisions.z_decays, energy, seed)
        self._pythia = start_pythia(collisions.all_settings(), seed, collisions.key, self._filter)
        self._showered = 0
        self._sum_weights = 0.0  # of the showered events, each over its probability
        self._sum_inverse_probabilities = 0.0

    def generate(self, count: int) -> Events:
        """`count` attempts; the few events that Pythia gives up on are left out."""
        sizes = [min(BATCH, count - start) for start in range(0, count, BATCH)]
        return ak.concatenate([self._batch(size) for size in sizes])

    def normalisation(self) -> Normalisation:
        """Of all the events so far."""
        info = self._pythia.infoPython()
        # sigmaGen covers only the events that the filter kept.
        tried_per_kept = self._filter.tried / self._filter.kept if self._filter else 1.0
        open_share = self._pythia.particleData.resOpenFrac(25) if self._collisions.all_higgs_decays else 1.0
        to_fb = FB_PER_MB * tried_per_kept / open_share
        generated = self._showered * tried_per_kept
        return Normalisation(
            energy_gev=self._collisions.energy_gev,
            cross_section_fb=info.sigmaGen() * to_fb,
            cross_section_error_fb=info.sigmaErr() * to_fb,
            sum_weights=generated * self._sum_weights / self._sum_inverse_probabilities,
            generated=round(generated),
        )

    def _batch(self, size: int) -> Events:
        record = PythiaRecord(self._pythia.nextBatch(size, "none"))
        if not record.stable.any():
            raise InputError(f"{self._collisions.key}: Pythia makes no events; check the process's settings")
        probability = record.keep_probability() if self._filter else np.ones(len(record.weights))
        self._showered += len(probability)
        self._sum_weights += float(np.sum(record.weights / probability))
        self._sum_inverse_probabilities += float(np.sum(1 / probability))
        return record.events(record.weights / probability)


class PythiaRecord:
    """The result of `nextBatch`, read through its flat buffers: slicing it as an array costs ten times more."""

    def __init__(self, batch: Any) -> None:
        events = batch.layout.project()  # without the failed ones
        self._offsets = offsets_of(ak.Array(events["prt"]))
        self._entries = ak.flatten(ak.Array(events["prt"])).layout
        self.weights: Floats = ak.to_numpy(ak.Array(events["info"]["weights"])[:, 0])
        self._pdg: Ints = self._entries["id"].data
        self._status: Ints = self._entries["status"].data
        self.stable: Mask = self._status > 0

    def keep_probability(self) -> Floats:
        """`HardProcessFilter` leaves it in the polarisation of the entry for the whole event."""
        return np.asarray(self._entries["pol"].data[self._offsets[:-1]])

    def events(self, weights: Floats) -> Events:
        return make_events(weights, self._particles(), self._partons(), self._higgs_decay())

    def _higgs_decay(self) -> Ints:
        rows = np.flatnonzero(self._pdg == 25)
        event = np.searchsorted(self._offsets, rows, side="right") - 1
        daughter = np.abs(self._pdg[self._offsets[event] + self._entries["daughter1"].data[rows]])
        decay = np.zeros(len(self.weights), np.int32)
        decay[event[daughter != 25]] = daughter[daughter != 25]
        return decay

    def _particles(self) -> Particles:
        rows = np.flatnonzero(self.stable)
        vertices = self._entries["vProd"]
        position = vertices.index.data[rows]  # negative at the origin
        vertex = [np.append(vertices.content[field].data, 0.0)[position] for field in PYTHIA_FIELDS]
        return self._select(rows, charge=charges(self._pdg[rows]), **dict(zip(VERTEX, vertex, strict=True)))

    def _partons(self) -> Particles:
        species, status = np.abs(self._pdg), np.abs(self._status)
        hard = (status == HARD_OUTGOING) & ((species <= 5) | (species == 15) | (species == 21))
        showered = (status >= BEFORE_HADRONS.start) & (status < BEFORE_HADRONS.stop)
        rows = np.flatnonzero(hard | (showered & ((species == 4) | (species == 5))))
        return self._select(rows, hard=hard[rows])

    def _select(self, rows: Ints, **columns: Any) -> Particles:
        momentum = [self._entries["p"][field].data[rows] for field in PYTHIA_FIELDS]
        shared = {"pdg": self._pdg[rows]} | dict(zip(MOMENTUM, momentum, strict=True))
        return jagged(np.searchsorted(rows, self._offsets), shared | columns)
