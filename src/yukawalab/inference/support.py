"""Whether the simulation supports the background of a bin or a selection, process by process.

A process with no simulated event in a bin may still belong there. So its cell is uncertain by one event, as heavy as
its events nearby. A process that is rare nearby is unlikely to dominate the bin, which caps that allowance: one with
no event nearby gets none, and the allowances of dozens of processes cannot outgrow the bin.
"""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.inference.counting import LEAST_EFFECTIVE_EVENTS, effective_events, weighted_quantiles
from yukawalab.inference.sums import fill_bins

LARGEST_ENRICHMENT = 3.0  # of a process's fraction of a bin in which it was not seen, over its fraction nearby
WITHOUT_HIGGS = 0  # along the second axis of `Cells`


class Origins(NamedTuple):
    """What made each event, and whether it passes a looser selection than the one in question."""

    process: Ints
    has_higgs: Mask
    nearby: Mask


class Cells(NamedTuple):
    """Sums of weights and of their squares. The first two axes are the process and whether it has a Higgs boson."""

    sums: Floats
    squares: Floats

    def pooled(self, bins: Mask | list[int]) -> Cells:
        sums = self.sums[..., bins].sum(axis=-1, keepdims=True)
        squares = self.squares[..., bins].sum(axis=-1, keepdims=True)
        return Cells(sums, squares)


def fill_cells(background: Floats, origins: Origins, index: Ints, bins: int) -> Cells:
    """`background` is each event's part in B, and `index` its bin."""
    shape = (int(origins.process.max(initial=0)) + 1, 2, bins)
    cell = np.ravel_multi_index((origins.process, origins.has_higgs.astype(int), index), shape)
    sums = fill_bins(cell, background, math.prod(shape))
    return Cells(sums.values.reshape(shape), sums.variances.reshape(shape))


class Support:
    def __init__(self, background: Floats, origins: Origins) -> None:
        shape = (int(origins.process.max(initial=0)) + 1, 2, 1)
        self._one_event = np.zeros(shape)  # the typical weight of each kind of event nearby
        self._fraction = np.zeros(shape)  # of the background nearby
        rows = np.flatnonzero(origins.nearby & (background != 0))
        weights = np.abs(background[rows])
        kinds = np.ravel_multi_index((origins.process[rows], origins.has_higgs[rows].astype(int)), shape[:2])
        for kind in np.unique(kinds):
            own = np.sort(weights[kinds == kind])[:-1]  # one stray, heavy event must not decide for every bin
            if len(own):
                self._one_event.flat[kind] = weighted_quantiles(own, own, np.array([0.5]))[0]
                self._fraction.flat[kind] = own.sum()
        self._fraction /= self._fraction.sum() or 1.0

    def unseen(self, cells: Cells) -> Floats:
        """What each cell lacks of its allowance of one event."""
        in_bin = cells.sums.sum(axis=(0, 1))
        allowance = np.minimum(self._one_event, LARGEST_ENRICHMENT * self._fraction * in_bin)
        return np.asarray(np.maximum(allowance - np.maximum(cells.sums, 0), 0))

    def is_enough(self, cells: Cells, margin: float = 1.0) -> Mask:
        """For each bin. Events with a Higgs boson do not count: they are many and light, and would hide the rest."""
        sums = cells.sums[:, WITHOUT_HIGGS].sum(axis=0)
        seen_variance = cells.squares[:, WITHOUT_HIGGS].sum(axis=0)
        unseen_variance = np.square(self.unseen(cells)).sum(axis=(0, 1))
        return np.asarray(effective_events(sums, seen_variance + unseen_variance) >= margin * LEAST_EFFECTIVE_EVENTS)


class Verdict(NamedTuple):
    is_enough: bool
    unseen: float  # the background that one event in each empty cell would add


def judge_selection(background: Floats, origins: Origins, selected: Mask) -> Verdict:
    support = Support(background, origins._replace(nearby=origins.nearby | selected))
    cells = fill_cells(background * selected, origins, np.zeros(len(background), int), 1)
    return Verdict(bool(support.is_enough(cells)[0]), float(support.unseen(cells).sum()))
