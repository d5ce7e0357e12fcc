"""The simulation stage: Higgs momenta, tau decays, and the selected events as a detector sees them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from yukawalab.config.tau import Detector, PionDetector, Production, Selection, TauStudy
from yukawalab.simulation.higgs_production import generate_higgs
from yukawalab.simulation.pion_detector import measure, passes
from yukawalab.studies.tau_cp import columns as table
from yukawalab.studies.tau_cp.columns import Columns
from yukawalab.tau import decay_higgs, partial_width, spin_weights
from yukawalab.tau.modes import channel_modes
from yukawalab.workflow.seeds import derive_seed
from yukawalab.workflow.task import Task

Split = Literal["training", "validation", "test"]
SPLITS: tuple[Split, ...] = ("training", "validation", "test")
HIGGS_COLUMNS = ("e", "px", "py", "pz")
EVENTS_IN_A_SHARD = 250_000
HIGGS_IN_A_SHARD = 50_000


def write_higgs(path: Path, production: Production, events: int, seed: int) -> None:
    table.write_table(path, table.named(HIGGS_COLUMNS[1:], generate_higgs(production, events, seed)[:, 1:]))


def read_higgs(paths: list[Path], higgs_mass: float) -> np.ndarray:
    momenta = table.stacked(table.read_tables(paths), HIGGS_COLUMNS[1:])
    return np.column_stack([np.hypot(np.linalg.norm(momenta, axis=1), higgs_mass), momenta])


@dataclass(frozen=True)
class DecaySettings:
    channel: str
    higgs_mass: float
    both_charge_orders: bool
    current: str
    other_currents: tuple[str, ...]


def write_decays(
    path: Path, higgs: list[Path], settings: DecaySettings, first: int, events: int, seed: int
) -> None:
    """Events take the Higgs momenta in turn. The errors group those that share a `higgs_id`."""
    rng = np.random.default_rng(seed)
    pool = read_higgs(higgs, settings.higgs_mass)
    higgs_id = np.arange(first, first + events) % len(pool)
    charge = rng.choice([-1, 1], events) if settings.both_charge_orders else -1
    decays = decay_higgs(settings.channel, pool[higgs_id], charge, rng, settings.current)
    columns: Columns = {"higgs_id": higgs_id.astype(np.int32)}
    columns |= table.truth_columns(decays.taus, decays.vertices) | table.named(
        table.COEFFICIENTS, decays.coefficients
    )

    def weights_and_density(current: str) -> tuple[np.ndarray, np.ndarray]:
        weights = spin_weights(*decays.taus, current)
        return weights.coefficients, weights.omega / np.prod(
            [partial_width(tau.mode.name, current) for tau in decays.taus]
        )

    if settings.other_currents:
        generated = weights_and_density(settings.current)[1]
        for current in settings.other_currents:
            coefficients, density = weights_and_density(current)
            columns |= table.named(
                table.coefficient_names(current), coefficients * (density / generated)[:, None]
            )
    table.write_table(path, columns)


def observe(
    truth: Columns, channel: str, card: PionDetector, detector: Detector, selection: Selection, seed: int
) -> Columns:
    """The events that pass the cuts: their measured columns, and the weights that they came with."""
    pairs = measure(*table.true_taus(truth, channel), card, detector, np.random.default_rng(seed))
    kept = passes(pairs, selection)
    weights = {name: values[kept] for name, values in truth.items() if not name.startswith("true_")}
    return table.measured_columns(pairs.take(kept)) | weights


def write_measured(
    path: Path,
    decays: Path,
    channel: str,
    card: PionDetector,
    detector: Detector,
    selection: Selection,
    seed: int,
) -> None:
    table.write_table(path, observe(table.read_tables([decays]), channel, card, detector, selection, seed))


def _shards(events: int, size: int) -> list[tuple[int, int]]:
    return [(first, min(size, events - first)) for first in range(0, events, size)]


def higgs_tasks(study: TauStudy, split: Split) -> list[Task]:
    """Each split has its own momenta, so that no model is judged on a Higgs boson that it has seen."""
    return [
        Task(
            f"events/higgs/{split}-{shard}.parquet",
            write_higgs,
            study.production,
            events,
            derive_seed(study.seed, "higgs", split, shard),
        )
        for shard, (_, events) in enumerate(_shards(study.sizes.higgs_momenta, HIGGS_IN_A_SHARD))
    ]


def reweighted_currents(study: TauStudy, channel: str) -> tuple[str, ...]:
    """Only three-pion decays depend on the current."""
    has_a1 = any(mode.size == 3 for mode in channel_modes(channel))
    return tuple(study.alternative_currents) if has_a1 else ()


def generated_events(study: TauStudy, split: Split) -> int:
    return int(getattr(study.sizes, f"{split}_events"))


def decay_tasks(study: TauStudy, channel: str, split: Split) -> list[Task]:
    others = reweighted_currents(study, channel) if split == "test" else ()
    settings = DecaySettings(
        channel, study.production.higgs_mass, study.both_charge_orders, study.current, others
    )
    higgs = higgs_tasks(study, split)
    return [
        Task(
            f"events/{channel}/truth/{split}-{shard}.parquet",
            write_decays,
            higgs,
            settings,
            first,
            events,
            derive_seed(study.seed, "decays", channel, split, shard),
        )
        for shard, (first, events) in enumerate(_shards(generated_events(study, split), EVENTS_IN_A_SHARD))
    ]


def measured_tasks(
    study: TauStudy, channel: str, detector: Detector, split: Split, worsening: float = 0.0
) -> list[Task]:
    """`worsening` widens every resolution by that fraction, with the same random numbers."""
    folder = f"{detector}-worse" if worsening else detector
    card = study.detector.scaled(1 + worsening)
    return [
        Task(
            f"events/{channel}/{folder}/{split}-{shard}.parquet",
            write_measured,
            decays,
            channel,
            card,
            detector,
            study.selection,
            derive_seed(study.seed, "detector", channel, split, shard),
        )
        for shard, decays in enumerate(decay_tasks(study, channel, split))
    ]
