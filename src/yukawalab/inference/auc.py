"""The area under the ROC curve for weighted events, and its bootstrap."""

import numpy as np
from numpy.typing import ArrayLike

from yukawalab.arrays import Floats, Ints, Mask, compiled
from yukawalab.errors import InputError


@compiled()
def _area(positive: Floats, negative: Floats, ends_tie: Mask, group: Ints, copies: Floats) -> float:
    """One pass over events in order of score, each counted `copies[group]` times."""
    area = positives = negatives = tied_positives = tied_negatives = 0.0
    for event in range(len(positive)):
        tied_positives += copies[group[event]] * positive[event]
        tied_negatives += copies[group[event]] * negative[event]
        if ends_tie[event]:
            area += tied_positives * (negatives + tied_negatives / 2)
            positives += tied_positives
            negatives += tied_negatives
            tied_positives = tied_negatives = 0.0
    return area / (positives * negatives)


def _sorted(score: ArrayLike, positive: ArrayLike, negative: ArrayLike) -> tuple[Floats, Floats, Mask, Ints]:
    scores, positives, negatives = (np.asarray(values, dtype=float) for values in (score, positive, negative))
    if scores.ndim != 1 or not scores.shape == positives.shape == negatives.shape:
        raise InputError("an AUC needs one score, one positive weight and one negative weight for each event")
    if np.isnan(scores).any() or not (0 < positives.sum() < np.inf and 0 < negatives.sum() < np.inf):
        raise InputError("an AUC needs scores without NaN, and a positive, finite total weight in each class")
    order = np.argsort(scores)
    ordered = scores[order]
    return positives[order], negatives[order], np.append(ordered[1:] != ordered[:-1], True), order


def weighted_auc(score: ArrayLike, positive: ArrayLike, negative: ArrayLike) -> float:
    """The chance that a positive outscores a negative, with ties counting half.

    Each event has a weight in each class. For labelled events pass `weight * label` and `weight * ~label`.
    """
    positives, negatives, ends_tie, order = _sorted(score, positive, negative)
    return _area(positives, negatives, ends_tie, np.zeros_like(order), np.ones(1))


def bootstrap_auc(
    score: ArrayLike,
    positive: ArrayLike,
    negative: ArrayLike,
    replicas: int,
    seed: int,
    groups: ArrayLike | None = None,
) -> Floats:
    """The AUC of each resampling of the events. Events with the same label in `groups` are drawn together."""
    positives, negatives, ends_tie, order = _sorted(score, positive, negative)
    group = np.arange(len(order)) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1][order]
    count, rng = int(group.max()) + 1, np.random.default_rng(seed)
    resamplings = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(replicas))
    return np.array([_area(positives, negatives, ends_tie, group, copies.astype(float)) for copies in resamplings])
