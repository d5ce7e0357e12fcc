"""Thresholds on scores, each chosen on other events than those that it selects."""

from collections.abc import Sequence

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.inference.counting import significance, weighted_quantiles
from yukawalab.inference.support import Cells, Origins, Support, fill_cells

GROUPS = 5
CANDIDATES = {1: 300, 2: 60}  # for each score, by the number of scores
MARGIN = 2.0  # on the least background, so that the selected events are very likely to have enough too


def select_for_significance(
    scores: Sequence[Floats], signal: Floats, background: Floats, group: Ints, origins: Origins
) -> Mask:
    """Events above the thresholds that maximise S/√(S+B) on the other groups, with enough background left.

    `signal` and `background` are each event's part in S and in B. A score of −∞ never passes.
    """
    usable = np.all([score > -np.inf for score in scores], axis=0)
    is_signal = usable & (signal > 0)
    if not is_signal.any():
        return np.zeros(len(signal), bool)
    levels = np.arange(1, CANDIDATES[len(scores)]) / CANDIDATES[len(scores)]
    steps = [
        np.searchsorted(weighted_quantiles(score[is_signal], signal[is_signal], levels), score, side="right")
        for score in scores
    ]
    shape = (GROUPS, *[len(levels) + 1] * len(scores))
    cell = np.ravel_multi_index((group, *steps), shape)

    def above_in_other_groups(sums: Floats) -> Floats:
        """The last axis, of groups and steps, becomes one of groups and one of thresholds."""
        leading = sums.shape[:-1]
        sums = sums.reshape(*leading, *shape)
        for axis in range(-len(scores), 0):
            sums = np.flip(np.cumsum(np.flip(sums, axis), axis), axis)
        sums = sums.reshape(*leading, GROUPS, -1)
        return np.asarray(sums.sum(axis=-2, keepdims=True) - sums)

    size = int(np.prod(shape))
    s = above_in_other_groups(np.bincount(cell, signal * usable, size).astype(float))
    b, b_squared = map(above_in_other_groups, fill_cells(background * usable, origins, cell, size))
    enough = [
        Support(background * (group != own), origins).is_enough(Cells(b[:, :, own], b_squared[:, :, own]), MARGIN)
        for own in range(GROUPS)
    ]
    merit = np.where(enough, significance(s, b.sum(axis=(0, 1))), 0)
    chosen = np.unravel_index(np.argmax(merit, axis=1), shape[1:])
    return np.asarray(usable & np.all([step >= cut[group] for step, cut in zip(steps, chosen, strict=True)], axis=0))


def select_for_efficiency(score: Floats, weights: Floats, efficiency: float, group: Ints) -> Mask:
    """Events above the threshold that keeps this fraction of `weights` in the other groups."""
    thresholds = []
    for number in range(GROUPS):
        others = (group != number) & (weights != 0)
        thresholds.append(weighted_quantiles(score[others], weights[others], np.array([1 - efficiency]))[0])
    return np.asarray(score > np.array(thresholds)[group])
