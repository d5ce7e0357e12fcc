"""Which events a study makes or reads, as tasks."""

import math
from functools import cache
from itertools import pairwise
from typing import Literal

import numpy as np

from yukawalab.analyses.tau_cp.colliders.pp import simulation
from yukawalab.analyses.tau_cp.files import samples as file_samples
from yukawalab.config.base import TableLayout
from yukawalab.config.tau import PionLevel, TauFiles, TauStudy
from yukawalab.formats.files import FileVersion, find_files
from yukawalab.samples.files import files_by_shard
from yukawalab.seeds import derive_seed
from yukawalab.tau.modes import channel_modes
from yukawalab.workflow.directory import safe_name
from yukawalab.workflow.task import Task

Split = Literal["training", "validation", "test"]
SPLITS: tuple[Split, ...] = ("training", "validation", "test")
EVENTS_IN_A_SHARD = 250_000
HIGGS_IN_A_SHARD = 50_000


def _shards(events: int, size: int) -> list[tuple[int, int]]:
    return [(first, min(size, events - first)) for first in range(0, events, size)]


def higgs_tasks(study: TauStudy, split: Split) -> list[Task]:
    """Each split has its own momenta, so that no model is judged on a Higgs boson that it has seen."""
    return [
        Task(
            f"events/higgs/{split}-{shard}.parquet",
            simulation.write_higgs,
            study.production,
            events,
            derive_seed(study.seed, "higgs", split, shard),
        )
        for shard, (_, events) in enumerate(_shards(study.sizes.higgs_momenta, HIGGS_IN_A_SHARD))
    ]


def reweighted_currents(study: TauStudy, channel: str) -> tuple[str, ...]:
    """Only three-pion decays depend on the current, and reweighting needs their true momenta."""
    has_a1 = any(mode.size == 3 for mode in channel_modes(channel))
    return tuple(study.alternative_currents) if has_a1 and not study.is_reconstructed(channel) else ()


def _asked_events(study: TauStudy, split: Split) -> int:
    return int(getattr(study.sizes, f"{split}_events"))


def split_span(study: TauStudy, split: Split) -> tuple[float, float]:
    """The part of a file sample that goes to a split, within the range from 0 to 1."""
    edges = np.cumsum([0, *(_asked_events(study, each) for each in SPLITS)])
    low, high = edges[SPLITS.index(split) :][:2] / edges[-1]
    return float(low), float(high)


@cache
def _events_in(source: FileVersion, tree: str | None) -> float:
    return source.open(TableLayout(tree=tree)).estimate_events()


def expected_events(study: TauStudy, channel: str, split: Split) -> int:
    """Before the cuts. For files, a rough estimate."""
    named = study.sample_of(channel)
    if named is None:
        return _asked_events(study, split)
    total = sum(_events_in(FileVersion.of(path), study.tables.tree) for path in find_files(named[1].files))
    low, high = split_span(study, split)
    return math.ceil(total * (high - low) / len(named[1].channels or study.channels))


def _reading(study: TauStudy, sample: TauFiles) -> file_samples.Reading:
    inputs = study.all_inputs
    description = sample.model_copy(update={"files": [], "sum_weights": {}})  # another file redoes no other
    return file_samples.Reading(
        description,
        list(sample.channels or study.channels),
        inputs,
        study.current,
        study.production.energy,
        study.production.higgs_mass,
        study.tables,
    )


def file_tasks(study: TauStudy, name: str) -> list[Task]:
    sample = study.samples[name]
    return [
        Task(
            f"events/files/{safe_name(name)}/{shard}.parquet",
            file_samples.write_file_events,
            source,
            _reading(study, sample),
            derive_seed(study.seed, "flights"),
        )
        for shard, source in files_by_shard(sample.files).items()
    ]


def source_tasks(study: TauStudy, channel: str, split: Split) -> list[Task]:
    """The events before the cuts: true decays, or the pions of a reconstructed sample."""
    others = reweighted_currents(study, channel) if split == "test" else ()
    shards = _shards(expected_events(study, channel, split), EVENTS_IN_A_SHARD)
    if named := study.sample_of(channel):
        files, reading = file_tasks(study, named[0]), _reading(study, named[1])
        spans = pairwise(np.linspace(*split_span(study, split), len(shards) + 1).tolist())
        return [
            Task(
                f"events/{channel}/read/{split}-{shard}.parquet",
                file_samples.write_share,
                files,
                reading,
                channel,
                span,
                others,
            )
            for shard, span in enumerate(spans)
        ]
    settings = simulation.DecaySettings(
        channel, study.production.higgs_mass, study.both_charge_orders, study.current, others
    )
    higgs = higgs_tasks(study, split)
    return [
        Task(
            f"events/{channel}/truth/{split}-{shard}.parquet",
            simulation.write_decays,
            higgs,
            settings,
            first,
            events,
            derive_seed(study.seed, "decays", channel, split, shard),
        )
        for shard, (first, events) in enumerate(shards)
    ]


def measured_tasks(
    study: TauStudy, channel: str, detector: PionLevel, split: Split, worsening: float = 0.0
) -> list[Task]:
    """`worsening` widens every resolution by that fraction, with the same random numbers."""
    folder = f"{detector}-worse" if worsening else detector
    card = study.detector.scaled(1 + worsening)

    def measured(shard: int, source: Task) -> Task:
        output = f"events/{channel}/{folder}/{split}-{shard}.parquet"
        if study.is_reconstructed(channel):
            return Task(output, simulation.write_selected, source, channel, study.selection)
        seed = derive_seed(study.seed, "detector", channel, split, shard)
        return Task(output, simulation.write_measured, source, channel, card, detector, study.selection, seed)

    return [measured(shard, source) for shard, source in enumerate(source_tasks(study, channel, split))]
