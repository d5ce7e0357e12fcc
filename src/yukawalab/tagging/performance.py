"""How well the tagger works, and how its rates may be wrong."""

from pathlib import Path

import numpy as np

from yukawalab.arrays import Floats, Ints
from yukawalab.events.shards import read_columns
from yukawalab.inference.counting import LEAST_EFFECTIVE_EVENTS, Estimate
from yukawalab.inference.thresholds import GROUPS, select_for_efficiency
from yukawalab.tagging.flavours import FLAVOURS

CONFIDENCE_EDGES = np.log([0.6, 0.9])
LEVELS = len(CONFIDENCE_EDGES) + 1


def tag_cell(log_probabilities: Floats) -> Ints:
    """The likeliest flavour × LEVELS + how sure the tagger is."""
    return np.asarray(
        log_probabilities.argmax(axis=1) * LEVELS + np.digitize(log_probabilities.max(axis=1), CONFIDENCE_EDGES)
    )


class TaggedJets:
    """Jets of known flavour that the tagger did not learn from."""

    def __init__(self, path: Path) -> None:
        columns = read_columns([path])
        self.flavour = columns["true_flavour"]
        self.tags = np.stack([columns[flavour] for flavour in FLAVOURS], axis=1)
        cells = self.flavour * len(FLAVOURS) * LEVELS + tag_cell(self.tags)
        counts = np.bincount(cells, minlength=len(FLAVOURS) ** 2 * LEVELS).reshape(len(FLAVOURS), -1)
        self.rates = counts / counts.sum(axis=1, keepdims=True)  # by true flavour and cell
        self.variances = (counts + 1) / counts.sum(axis=1, keepdims=True) ** 2

    def separation(self, flavour: str, against: str) -> tuple[Floats, Floats]:
        """The log-likelihood ratios of the jets of the one flavour, and of the other."""
        wanted = FLAVOURS.index(flavour)
        unwanted = FLAVOURS.index(against)
        score = self.tags[:, wanted] - self.tags[:, unwanted]
        return score[self.flavour == wanted], score[self.flavour == unwanted]

    def efficiency(self, flavour: str, against: str, mistag: float) -> Estimate | None:
        """Its error includes that of the threshold."""
        wanted, unwanted = self.separation(flavour, against)
        if mistag * len(unwanted) < LEAST_EFFECTIVE_EVENTS:
            return None
        score = np.concatenate([wanted, unwanted])
        is_unwanted = np.arange(len(score)) >= len(wanted)
        group = np.arange(len(score)) // 2 % GROUPS  # an event's two jets stay together
        spread = np.sqrt(mistag / len(unwanted))
        low, central, high = (
            float(select_for_efficiency(score, is_unwanted.astype(float), rate, group)[~is_unwanted].mean())
            for rate in (mistag - spread, mistag, mistag + spread)
        )
        binomial = np.sqrt((central * (1 - central) + 1 / len(wanted)) / len(wanted))
        return Estimate(central, float(np.hypot(binomial, (high - low) / 2)))

    def right_tag_change(self, flavour: str, size: float) -> Floats:
        """Relative changes of `rates` if more of one flavour's jets get the right tag, and fewer a wrong one."""
        index = FLAVOURS.index(flavour)
        is_right = np.arange(self.rates.shape[1]) // LEVELS == index
        right = self.rates[index, is_right].sum()
        change = np.zeros_like(self.rates)
        change[index] = np.where(is_right, size, -min(size * right / max(1 - right, 1e-9), 1.0))
        return np.asarray(change)

    def change_to(self, other: TaggedJets) -> Floats:
        """Relative changes of `rates`, each shrunk by the fraction of it that is statistical noise."""
        difference = other.rates - self.rates
        real = np.maximum(1 - (self.variances + other.variances) / np.maximum(difference**2, 1e-300), 0)
        return np.asarray(np.clip(real * difference / np.maximum(self.rates, 1e-9), -1, 1))
