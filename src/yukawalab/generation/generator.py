"""e+e- collisions from Pythia's own processes, as events of our schema."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.events.record import BEAM, STABLE, Record, batch_rows
from yukawalab.events.schema import Events, offsets_of
from yukawalab.events.shards import Normalisation
from yukawalab.generation.bias import LearntBias
from yukawalab.generation.hard_filter import HardProcessFilter
from yukawalab.generation.pythia import FB_PER_MB, start_pythia
from yukawalab.kinematics.constants import HIGGS_MASS

BATCH = 250  # events; their whole records stay in the processor's cache
PYTHIA_BEAM = -12  # status
PYTHIA_FIELDS = ("e", "px", "py", "pz")


@dataclass(frozen=True)
class Collisions:
    """What to generate. `key` names it in an error."""

    key: str
    energy_gev: float
    isr: bool
    settings: tuple[str, ...]
    z_decays: str = "all"
    beam_spread: float = 0.0  # as a fraction of each beam's energy
    bias: Path | None = None  # the pilot's file, for importance sampling
    all_higgs_decays: bool = False  # quote the cross section as if no Higgs decay were switched off

    def all_settings(self) -> list[str]:
        beams = ["Beams:idA = 11", "Beams:idB = -11", f"Beams:eCM = {self.energy_gev}"]
        if self.beam_spread:
            width = self.beam_spread * self.energy_gev / 2
            beams += ["Beams:allowMomentumSpread = on", f"Beams:sigmaPzA = {width}", f"Beams:sigmaPzB = {width}"]
        return [
            *beams,
            f"PDF:lepton = {'on' if self.isr else 'off'}",
            f"25:m0 = {HIGGS_MASS}",
            *self.settings,
        ]

    def generate(self, count: int, seed: int) -> tuple[Events, Normalisation]:
        generator = Generator(self, seed)
        return generator.generate(count), generator.normalisation()

    def with_higgs_decays(self, settings: Sequence[str]) -> Collisions:
        """The cross section stays that of all decays."""
        return replace(self, settings=(*self.settings, *settings), all_higgs_decays=True)


class Generator:
    def __init__(self, collisions: Collisions, seed: int) -> None:
        self._collisions = collisions
        self._filter = None
        if collisions.bias or collisions.z_decays != "all":
            bias = LearntBias.load(collisions.bias) if collisions.bias else None
            self._filter = HardProcessFilter(collisions.key, collisions.z_decays, bias, seed)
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
            cross_section_error_fb=info.sigmaGen() * to_fb * self._relative_error(),
            sum_weights=generated * self._sum_weights / self._sum_inverse_probabilities,
            generated=round(generated),
        )

    def _relative_error(self) -> float:
        """Of the cross section.

        Pythia's error holds the binomial one of the filter's vetoes. But the share that the importance sampling
        keeps is divided out again exactly, so only the choice of the Z decay adds to the error of the integration.
        """
        info = self._pythia.infoPython()
        if not self._filter:
            return float(info.sigmaErr() / info.sigmaGen())
        total = variance = 0.0
        for code in info.codesHard():
            if accepted := info.nAccepted(code):
                of_vetoes = info.sigmaGen(code) ** 2 * (1 / accepted - 1 / info.nSelected(code))
                before_vetoes = info.nSelected(code) / accepted
                total += info.sigmaGen(code) * before_vetoes
                variance += max(info.sigmaErr(code) ** 2 - of_vetoes, 0.0) * before_vetoes**2
        return math.sqrt(variance / total**2 + max(1 / self._filter.tried - 1 / info.nSelected(), 0.0))

    def _batch(self, size: int) -> Events:
        record, weights, marks = read_batch(self._pythia.nextBatch(size, "none"))
        if not len(record.pdg):
            raise InputError(f"{self._collisions.key}: Pythia makes no events; check the process's settings")
        probability = marks if self._filter else np.ones(len(weights))  # see `HardProcessFilter`
        self._showered += len(weights)
        self._sum_weights += float(np.sum(weights / probability))
        self._sum_inverse_probabilities += float(np.sum(1 / probability))
        return record.events(weights / probability, record.stable_particles())


def read_batch(batch: Any) -> tuple[Record, Floats, Floats]:
    """The record, weights and first entries' polarisations of a `nextBatch`, without the events that failed.

    It is read through its flat buffers: slicing it as an array costs ten times more.
    """
    events = batch.layout.project()
    offsets = offsets_of(ak.Array(events["prt"]))
    entries = ak.flatten(ak.Array(events["prt"])).layout
    status, vertices = entries["status"].data, entries["vProd"]
    record = Record(
        offsets,
        pdg=entries["id"].data,
        status=np.where(status > 0, STABLE, np.where(status == PYTHIA_BEAM, BEAM, -status)),
        mother=batch_rows(entries["mother1"].data, offsets),
        momentum=tuple(entries["p"][field].data for field in PYTHIA_FIELDS),
        # The index is −1 for a particle from the origin.
        vertex=tuple(np.append(vertices.content[field].data, 0.0)[vertices.index.data] for field in PYTHIA_FIELDS),
    )
    return record, ak.to_numpy(ak.Array(events["info"]["weights"])[:, 0]), entries["pol"].data[offsets[:-1]]
