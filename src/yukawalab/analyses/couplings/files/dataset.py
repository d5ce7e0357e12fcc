"""The study's weighted events, with what is true of each: its Higgs decay and the flavours of its jets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yukawalab.analyses.couplings.decays import HIGGS_DECAYS, OTHER, TO_JETS
from yukawalab.arrays import Ints, Mask
from yukawalab.samples.sample import Sample
from yukawalab.samples.weighted_events import Shards, WeightedEvents

CLASSES = (*(decay.name for decay in HIGGS_DECAYS), "background")
BACKGROUND = CLASSES.index("background")
UNKNOWN = 0  # in place of a PDG code


@dataclass(frozen=True)
class VariableFiles:
    """The shards of variables of all the study's samples."""

    samples: Sequence[Sample]
    shards: Shards
    identifying: Sequence[str]  # the columns that tell the events of a user's files apart


class Dataset(WeightedEvents):
    """`true_class` is each event's index in `CLASSES`. Where `has_true_class` is false, the files do not tell it."""

    def __init__(self, files: VariableFiles, names: Sequence[str] = ()) -> None:
        super().__init__(files.samples, files.shards, ["true_higgs_decay", *names], files.identifying)
        daughter = self.columns["true_higgs_decay"]
        self.true_class: Ints = np.full(len(self), CLASSES.index(OTHER.name))
        for decay in TO_JETS:
            self.true_class[daughter == decay.pdg] = CLASSES.index(decay.name)
        self.has_true_class: Mask = daughter != UNKNOWN

        # What the study says of a whole sample overrules its events' records.
        for index, sample in enumerate(self.samples):
            declared = sample.higgs_decay if sample.is_signal else CLASSES[BACKGROUND]
            if declared is not None:
                rows = self.sample == index
                self.true_class[rows] = CLASSES.index(declared)
                self.has_true_class[rows] = True

    def true_processes(self) -> tuple[Ints, Ints]:
        """Finer than the classes: each Higgs decay is a process, and so is each background sample.

        Returns each event's process as a number, and for each of those numbers its index in `CLASSES`.
        """
        process_of_event = self.true_class.copy()
        class_of_process = list(range(len(HIGGS_DECAYS)))
        for index, sample in enumerate(self.samples):
            if not sample.is_signal:
                process_of_event[self.sample == index] = len(class_of_process)
                class_of_process.append(BACKGROUND)
        return process_of_event, np.array(class_of_process)

    def true_flavours(self) -> tuple[Ints, Mask]:
        """The |PDG codes| of each event's two jets, and whether they are known."""
        flavours = np.column_stack([self.columns["true_flavour_1"], self.columns["true_flavour_2"]])
        is_known = np.zeros(len(self), bool)
        for index, sample in enumerate(self.samples):
            rows = self.sample == index
            is_known[rows] = not sample.from_files or flavours[rows].any()

        # Without a record, a Higgs decay to two jets still tells their flavour.
        for decay in TO_JETS:
            rows = ~is_known & (self.true_class == CLASSES.index(decay.name))
            flavours[rows] = decay.pdg
            is_known[rows] = True
        return flavours, is_known
