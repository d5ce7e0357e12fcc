"""Merging the bins of a template until each has enough simulated events."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from yukawalab.arrays import Ints
from yukawalab.inference.counting import LEAST_EFFECTIVE_EVENTS
from yukawalab.inference.sums import LEFT_OUT, Sums
from yukawalab.inference.support import Cells, Support

Group = list[int]  # the indices of bins that are merged


class MergingRule(Protocol):
    pools_neighbours: ClassVar[bool]  # whether a sparse bin is first joined to the bins before it

    def is_enough(self, group: Group) -> bool: ...

    def host(self, groups: list[Group], left_over: Group) -> Group | None:
        """Which of the groups takes the bins that are left over. None leaves them out of the fit."""


def merge_sparse_bins(bins: int, rule: MergingRule) -> Ints:
    """For each bin, the index of its merged bin, or `LEFT_OUT`. Merging starts from the last bin."""
    groups: list[Group] = []
    left_over: Group = []
    for index in reversed(range(bins)):
        group = [index, *left_over] if rule.pools_neighbours else [index]
        if rule.is_enough(group):
            groups.insert(0, group)
            left_over = [other for other in left_over if other not in group]
        else:
            left_over.insert(0, index)
    if groups and (host := rule.host(groups, left_over)):
        host.extend(left_over)
    merged = np.full(bins, LEFT_OUT)
    for number, group in enumerate(groups):
        merged[group] = number
    return merged


@dataclass(frozen=True)
class WithNeighbours:
    """For bins in rising order of purity, each of which needs enough simulated background."""

    pools_neighbours: ClassVar[bool] = True
    cells: Cells
    support: Support

    def is_enough(self, group: Group) -> bool:
        return bool(self.support.is_enough(self.cells.pooled(group))[0])

    def host(self, groups: list[Group], left_over: Group) -> Group | None:
        """The least pure group, unless a heavy event among the left-over bins would leave it with too little."""
        return groups[0] if self.is_enough(left_over + groups[0]) else None


@dataclass(frozen=True)
class IntoFullest:
    """For bins in no order, such as the sectors of rings. The fullest bin is the one that sparse ones disturb least."""

    pools_neighbours: ClassVar[bool] = False
    sums: Sums

    def is_enough(self, group: Group) -> bool:
        return bool(self.sums.values[group].sum() > np.sqrt(LEAST_EFFECTIVE_EVENTS * self.sums.variances[group].sum()))

    def host(self, groups: list[Group], left_over: Group) -> Group | None:
        return max(groups, key=lambda group: float(self.sums.values[group].sum()))
