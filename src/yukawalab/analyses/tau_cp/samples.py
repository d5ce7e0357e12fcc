"""Which events a study makes or reads, as tasks."""

import math
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from yukawalab.analyses.tau_cp.colliders.pp import simulation
from yukawalab.analyses.tau_cp.files import samples as file_samples
from yukawalab.config.base import TableLayout
from yukawalab.config.tau import NamedSample, PionLevel, TauFiles, TauStudy
from yukawalab.formats.files import FileVersion, find_files
from yukawalab.samples.files import files_by_shard
from yukawalab.seeds import derive_seed
from yukawalab.tau.modes import channel_modes
from yukawalab.workflow.directory import safe_name
from yukawalab.workflow.task import Task, files_of

Split = Literal["training", "validation", "test"]
SPLITS: tuple[Split, ...] = ("training", "validation", "test")
EVENTS_IN_A_SHARD = 250_000
HIGGS_IN_A_SHARD = 50_000


class _Shard(NamedTuple):
    first: int  # the index of its first event
    events: int


def _shards(events: int, size: int) -> list[_Shard]:
    return [_Shard(first, min(size, events - first)) for first in range(0, events, size)]


def higgs_tasks(study: TauStudy, split: Split) -> list[Task[Path]]:
    """Each split has its own momenta, so that no model is evaluated on a Higgs boson that it has seen."""
    return [
        Task(
            f"events/higgs/{split}-{index}.parquet",
            simulation.write_higgs,
            study.production,
            shard.events,
            derive_seed(study.seed, "higgs", split, index),
        )
        for index, shard in enumerate(_shards(study.sizes.higgs_momenta, HIGGS_IN_A_SHARD))
    ]


def reweighted_currents(study: TauStudy, channel: str) -> tuple[str, ...]:
    """Only three-pion decays depend on the current, and reweighting needs their true momenta."""
    has_a1 = any(mode.is_a1 for mode in channel_modes(channel))
    return tuple(study.alternative_currents) if has_a1 and not study.is_reconstructed(channel) else ()


def _asked_events(study: TauStudy, split: Split) -> int:
    sizes = study.sizes
    return {"training": sizes.training_events, "validation": sizes.validation_events, "test": sizes.test_events}[split]


def split_span(study: TauStudy, split: Split) -> tuple[float, float]:
    """The part of a file sample that goes to a split, within the range from 0 to 1."""
    edges = np.cumsum([0, *(_asked_events(study, each) for each in SPLITS)])
    index = SPLITS.index(split)
    return float(edges[index] / edges[-1]), float(edges[index + 1] / edges[-1])


@cache
def _events_in(source: FileVersion, tree: str | None) -> float:
    return source.open(TableLayout(tree=tree)).estimate_events()


def expected_events(study: TauStudy, channel: str, split: Split) -> int:
    """Before the cuts. For files, a rough estimate."""
    named = study.sample_of(channel)
    if named is None:
        return _asked_events(study, split)
    total = sum(_events_in(FileVersion.of(path), study.tables.tree) for path in find_files(named.sample.files))
    low, high = split_span(study, split)
    return math.ceil(total * (high - low) / len(study.channels_of(named.sample)))


def _reading(study: TauStudy, sample: TauFiles) -> file_samples.Reading:
    description = sample.model_copy(update={"files": [], "sum_weights": {}})  # another file redoes no other
    return file_samples.Reading(
        description,
        study.channels_of(sample),
        study.all_inputs,
        study.current,
        study.production.energy,
        study.production.higgs_mass,
        study.tables,
    )


def file_tasks(study: TauStudy, name: str) -> list[Task[Path]]:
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


def source_tasks(study: TauStudy, channel: str, split: Split) -> list[Task[Path]]:
    """The events before the cuts: true decays, or the pions of a reconstructed sample."""
    other_currents = reweighted_currents(study, channel) if split == "test" else ()
    if named := study.sample_of(channel):
        return _read_tasks(study, named, channel, split, other_currents)
    return _decay_tasks(study, channel, split, other_currents)


def _read_tasks(
    study: TauStudy, named: NamedSample, channel: str, split: Split, other_currents: tuple[str, ...]
) -> list[Task[Path]]:
    files = files_of(file_tasks(study, named.name))
    shards = math.ceil(expected_events(study, channel, split) / EVENTS_IN_A_SHARD)
    edges = np.linspace(*split_span(study, split), shards + 1).tolist()
    return [
        Task(
            f"events/{channel}/read/{split}-{index}.parquet",
            file_samples.write_span,
            files,
            _reading(study, named.sample),
            channel,
            span,
            other_currents,
        )
        for index, span in enumerate(pairwise(edges))
    ]


def _decay_tasks(study: TauStudy, channel: str, split: Split, other_currents: tuple[str, ...]) -> list[Task[Path]]:
    settings = simulation.DecaySettings(
        channel, study.production.higgs_mass, study.both_charge_orders, study.current, other_currents
    )
    higgs = files_of(higgs_tasks(study, split))
    return [
        Task(
            f"events/{channel}/truth/{split}-{index}.parquet",
            simulation.write_decays,
            higgs,
            settings,
            shard.first,
            shard.events,
            derive_seed(study.seed, "decays", channel, split, index),
        )
        for index, shard in enumerate(_shards(_asked_events(study, split), EVENTS_IN_A_SHARD))
    ]


def measured_tasks(
    study: TauStudy, channel: str, detector: PionLevel, split: Split, worsening: float = 0.0
) -> list[Task[Path]]:
    """`worsening` widens every resolution by that fraction, with the same random numbers."""
    folder = f"{detector}-worse" if worsening else detector
    card = study.detector.scaled(1 + worsening)

    def measured(index: int, source: Path) -> Task[Path]:
        output = f"events/{channel}/{folder}/{split}-{index}.parquet"
        if study.is_reconstructed(channel):
            return Task(output, simulation.write_selected, source, channel, study.selection)
        seed = derive_seed(study.seed, "detector", channel, split, index)
        return Task(output, simulation.write_measured, source, channel, card, detector, study.selection, seed)

    return [measured(index, source.file) for index, source in enumerate(source_tasks(study, channel, split))]


def twisted_tasks(study: TauStudy, channel: str) -> list[Task[Path]]:
    """The smeared test events, with the tracker's twist at +1σ."""
    return [
        Task(
            f"events/{channel}/smeared-twisted/test-{index}.parquet",
            simulation.write_twisted,
            events.file,
            channel,
            study.main_measurement.inputs,
            simulation.TRACKER_TWIST,
        )
        for index, events in enumerate(measured_tasks(study, channel, "smeared", "test"))
    ]
