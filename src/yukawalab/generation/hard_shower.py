"""Our own hard events, showered by Pythia."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import awkward as ak
import numpy as np

from yukawalab.events.schema import HELICITY_WEIGHTS, Events
from yukawalab.generation.hard import lhe
from yukawalab.generation.hard.events import Events as HardEvents
from yukawalab.generation.hard.model import HIGGS, MASSES
from yukawalab.generation.hard.sampler import CrossSection
from yukawalab.generation.shower import GIVEN_HELICITIES, NO_SPECTATORS, WITHOUT_ISR, shower_numbered
from yukawalab.seeds import derive_seed

# With given helicities Pythia would drop the spin correlation of H → ττ. So beside a Higgs boson it finds the spins
# of all taus itself, from the boson that made them.
WITH_HIGGS = (f"{HIGGS}:m0 = {MASSES[HIGGS]}",)


def hand_over_settings(has_higgs: bool) -> tuple[str, ...]:
    return (*WITHOUT_ISR, *(WITH_HIGGS if has_higgs else GIVEN_HELICITIES))


def shower_hard(batches: Sequence[HardEvents], energy: float, settings: Sequence[str], seed: int, key: str) -> Events:
    """Every event, in the same order, with its weights. `key` names the events in an error."""
    parts: list[Events] = []
    for has_higgs, group in groupby(batches, lambda batch: HIGGS in batch.pdg):
        own_settings = (*hand_over_settings(has_higgs), *settings)
        parts += _showered(list(group), energy, own_settings, derive_seed(seed, len(parts)), key)
    events = ak.concatenate(parts)
    by_helicity = np.concatenate([batch.weight[:, None] * batch.helicity_weights for batch in batches])
    fields = {name: events[name] for name in events.fields} | dict(
        zip(HELICITY_WEIGHTS, by_helicity.T.copy(), strict=True)
    )
    return ak.zip(fields, depth_limit=1)


def _showered(
    batches: list[HardEvents], energy: float, settings: Sequence[str], seed: int, key: str
) -> Iterator[Events]:
    weights = np.concatenate([batch.weight for batch in batches])
    with TemporaryDirectory() as folder:
        path = Path(folder, "events.lhe")
        _write_numbered(path, batches, energy)
        for batch in shower_numbered(path, weights, NO_SPECTATORS, settings, seed, key):
            assert batch.record is not None
            yield batch.record.events(batch.weight, batch.record.stable_particles())


def _write_numbered(path: Path, batches: list[HardEvents], energy: float) -> None:
    with path.open("wb") as file:
        file.write(lhe.header(energy, CrossSection(1.0, 0.0), {}, unit_weights=False))
        first = 1
        for batch in batches:
            numbers = np.arange(first, first + len(batch), dtype=float)
            file.write(lhe.event_text(replace(batch, weight=numbers), 1 / lhe.PB_PER_FB))
            first += len(batch)
        file.write(lhe.FOOTER)
