"""All the events of a study as one table, weighted by their cross sections."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from yukawalab.analyses.couplings.files.identity import identities_in_files
from yukawalab.analyses.couplings.files.totals import SampleTotals
from yukawalab.analyses.couplings.productions import DECAYS, DIJET_DECAYS, Sample
from yukawalab.arrays import Ints, Mask
from yukawalab.events.shards import Columns, count_rows, read_columns

Shards = Sequence[Sequence[Path]]  # the files of each sample
CLASSES = (*DECAYS, "background")
BACKGROUND = CLASSES.index("background")


class Dataset:
    """Rows run through the samples, and through each sample's shards, in order."""

    def __init__(self, samples: Sequence[Sample], shards: Shards, names: Sequence[str] = ()) -> None:
        self.samples = samples
        self.paths = [path for paths in shards for path in paths]
        self.shard_sizes = [count_rows(path) for path in self.paths]
        self.columns: Columns = read_columns(self.paths, ["weight", "true_higgs_decay", *names])
        self.totals = [SampleTotals(sample, paths) for sample, paths in zip(samples, shards, strict=True)]
        self.sample: Ints = np.repeat(np.arange(len(samples)), [total.stored for total in self.totals])
        per_weight = np.array([total.cross_section_fb / total.sum_weights for total in self.totals])
        self.weight_fb = self.columns["weight"] * per_weight[self.sample]
        self.is_signal: Mask = np.array([sample.is_signal for sample in samples])[self.sample]
        is_decay = [self.columns["true_higgs_decay"] == code for code in DIJET_DECAYS.values()]
        decay = np.select(is_decay, range(len(DIJET_DECAYS)), DECAYS.index("other"))
        declared = np.array([DECAYS.index(s.higgs_decay) if s.higgs_decay else -1 for s in samples])[self.sample]
        decay = np.where(declared >= 0, declared, decay)
        self.has_true_class: Mask = ~self.is_signal | (declared >= 0) | (self.columns["true_higgs_decay"] > 0)
        self.true_class: Ints = np.where(self.is_signal, decay, BACKGROUND)
        self.identity: Ints = np.concatenate([np.arange(total.stored) for total in self.totals])
        for number, sample in enumerate(samples):
            if sample.from_files:
                self._identify(np.flatnonzero(self.sample == number), shards[number])

    def _identify(self, rows: Ints, paths: Sequence[Path]) -> None:
        """The first copy of an event takes the weight of all, so that they count as one in any Σw²."""
        self.identity[rows] = identities_in_files(paths)
        _, first, event = np.unique(self.identity[rows], return_index=True, return_inverse=True)
        self.weight_fb[rows] = np.bincount(first[event], self.weight_fb[rows], len(rows))

    def __len__(self) -> int:
        return len(self.sample)

    def fold(self, folds: int) -> Ints:
        return self.identity % folds

    def group(self, folds: int, groups: int) -> Ints:
        """A second way to split the events, which gives each group the same share of every fold."""
        return self.identity // folds % groups

    def true_processes(self) -> tuple[Ints, Ints]:
        """Each event's Higgs decay or else its background sample, as a number; and each number's place in `CLASSES`."""
        backgrounds = np.cumsum([not sample.is_signal for sample in self.samples])
        processes = np.where(self.is_signal, self.true_class, BACKGROUND - 1 + backgrounds[self.sample])
        return processes, np.minimum(np.arange(BACKGROUND + backgrounds[-1]), BACKGROUND)

    def true_flavours(self) -> tuple[Ints, Mask]:
        """The |PDG codes| of each event's two jets, and whether they are known."""
        flavours = np.stack([self.columns[f"true_flavour_{jet}"] for jet in (1, 2)], axis=1)
        is_recorded = np.bincount(self.sample, flavours.any(axis=1))[self.sample] > 0
        is_recorded |= np.array([not sample.from_files for sample in self.samples])[self.sample]
        is_dijet = self.true_class < len(DIJET_DECAYS)
        flavours[is_dijet & ~is_recorded] = np.array([*DIJET_DECAYS.values()])[
            self.true_class[is_dijet & ~is_recorded], None
        ]
        return flavours, is_recorded | is_dijet

    def of_process(self, process: str) -> Mask:
        return np.asarray(np.array([sample.process == process for sample in self.samples])[self.sample])

    def blocks(self, rows: int = 200_000) -> Iterator[Mask]:
        """Masks that cover the events a part at a time, to bound the memory of their inputs."""
        block = np.arange(len(self)) // rows
        return (block == number for number in range(block[-1] + 1))

    def by_shard(self, chosen: Mask, paths: Sequence[Path]) -> list[tuple[Path, Mask]]:
        """Of `paths`, which has a file for each shard, those with chosen rows, and which rows they are."""
        parts = np.split(chosen, np.cumsum(self.shard_sizes)[:-1])
        return [(path, rows) for path, rows in zip(paths, parts, strict=True) if rows.any()]

    def read_rows(self, names: Sequence[str], chosen: Mask) -> Columns:
        """Only the chosen rows are held in memory."""
        parts = [
            {name: values[rows] for name, values in read_columns([path], names).items()}
            for path, rows in self.by_shard(chosen, self.paths)
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in names}
