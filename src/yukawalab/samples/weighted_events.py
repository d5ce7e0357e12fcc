"""All the events of a study as one table, weighted by their cross sections."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.events.shards import Columns, count_rows, read_columns
from yukawalab.samples.folds import fold_of, group_of, sample_identities
from yukawalab.samples.normalisation import SampleTotals
from yukawalab.samples.sample import Sample

Shards = Sequence[Sequence[Path]]  # the files of each sample
BLOCK_ROWS = 200_000


class WeightedEvents:
    """Rows run through the samples, and through each sample's shards, in order.

    The columns `names` are held in memory. The columns `identifying` tell the events of a user's files apart.
    """

    def __init__(
        self, samples: Sequence[Sample], shards: Shards, names: Sequence[str], identifying: Sequence[str]
    ) -> None:
        self.samples = samples
        self.paths = [path for paths in shards for path in paths]
        self.shard_sizes = [count_rows(path) for path in self.paths]
        self.columns: Columns = read_columns(self.paths, ["weight", *names])
        self.totals = [SampleTotals(sample, paths) for sample, paths in zip(samples, shards, strict=True)]

        sizes = [total.stored for total in self.totals]
        self.sample: Ints = np.repeat(np.arange(len(samples)), sizes)  # each event's index in `samples`
        self.is_signal: Mask = self.for_each_event([sample.is_signal for sample in samples])
        fb_per_weight = [total.cross_section_fb / total.sum_weights for total in self.totals]
        self.weight_fb: Floats = self.columns["weight"] * self.for_each_event(fb_per_weight)

        # Our own generator never repeats an event, so there the index within the sample serves as the identity.
        self.identity: Ints = np.concatenate([np.arange(size) for size in sizes])
        for index, sample in enumerate(samples):
            if sample.from_files:
                rows = np.flatnonzero(self.sample == index)
                columns = read_columns(shards[index], identifying)
                self.identity[rows] = sample_identities(list(columns.values()))
                self.weight_fb[rows] = _on_first_copies(self.weight_fb[rows], self.identity[rows])

    def __len__(self) -> int:
        return len(self.sample)

    def for_each_event(self, of_samples: Sequence[object]) -> NDArray[Any]:
        """From one value for each sample, the value of each event's sample."""
        return np.asarray(np.array(of_samples)[self.sample])

    def fold(self, folds: int) -> Ints:
        return fold_of(self.identity, folds)

    def group(self, folds: int, groups: int) -> Ints:
        return group_of(self.identity, folds, groups)

    def of_process(self, process: str) -> Mask:
        return self.for_each_event([sample.process == process for sample in self.samples])

    def blocks(self) -> Iterator[Mask]:
        """Masks that cover the events a part at a time, to bound the memory of their inputs."""
        block = np.arange(len(self)) // BLOCK_ROWS
        return (block == index for index in range(block[-1] + 1))

    def by_shard(self, chosen: Mask, paths: Sequence[Path]) -> list[tuple[Path, Mask]]:
        """Of `paths`, which has a file for each shard, those with chosen rows, and which rows they are."""
        boundaries = np.cumsum(self.shard_sizes)[:-1]
        parts = np.split(chosen, boundaries)
        return [(path, rows) for path, rows in zip(paths, parts, strict=True) if rows.any()]

    def read_rows(self, names: Sequence[str], chosen: Mask) -> Columns:
        """Only the chosen rows are held in memory."""
        parts = []
        for path, rows in self.by_shard(chosen, self.paths):
            columns = read_columns([path], names)
            parts.append({name: values[rows] for name, values in columns.items()})
        return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _on_first_copies(weights: Floats, identity: Ints) -> Floats:
    """The first copy of an event takes the weight of all, so that they count as one event in any Σw²."""
    _, first_rows, event = np.unique(identity, return_index=True, return_inverse=True)
    return np.bincount(first_rows[event], weights, minlength=len(weights)).astype(float)
