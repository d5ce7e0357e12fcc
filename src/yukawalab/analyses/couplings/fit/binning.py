"""The fit's bins: each category of the event classifier is cut by purity, as finely as the simulation supports."""

import numpy as np

from yukawalab.analyses.couplings.files.dataset import BACKGROUND, CLASSES
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.arrays import Floats, Ints
from yukawalab.events.shards import Columns
from yukawalab.inference.binning import WithNeighbours, merge_sparse_bins
from yukawalab.inference.sums import LEFT_OUT
from yukawalab.inference.support import Origins, Support, fill_cells

LOG_ODDS_EDGES = np.arange(-9.0, 6.1, 0.75)  # fixed beforehand, and not fitted to any events
FINE_BINS = len(LOG_ODDS_EDGES) + 1


class CategoryBins:
    """`classified` has a row for each event of the skim."""

    def __init__(self, yields: Yields, classified: Columns) -> None:
        self._yields = yields
        self._classified = classified
        self._merged = np.full((len(CLASSES), FINE_BINS), LEFT_OUT)
        self.categories: list[str] = []  # of each bin
        self.unseen: list[Floats] = []  # for each bin, what each sample of the study may lack in it
        for category in range(len(CLASSES)):
            self._add_bins(category)

    def __len__(self) -> int:
        return len(self.categories)

    def index(self, suffix: str = "") -> Ints:
        """Each event's bin, or `LEFT_OUT`. `suffix` picks the classifier's output at another energy scale."""
        return np.asarray(self._merged[self._fine_bins(suffix)])

    def _fine_bins(self, suffix: str = "") -> tuple[Ints, Ints]:
        purity = np.digitize(self._classified[f"log_odds{suffix}"], LOG_ODDS_EDGES)
        return self._classified[f"category{suffix}"], purity

    def _add_bins(self, category: int) -> None:
        """Merges the fine bins of one category.

        A process comes near if it has events in any category of Higgs decays: what sets those apart is mostly the
        jets' flavour, and a small sample may have no jets of the right one.
        """
        yields = self._yields
        rows = self._classified["row"]
        categories, purity = self._fine_bins()
        is_own = categories == category
        background = yields.background[rows]
        origins = Origins(yields.data.sample[rows], yields.has_higgs[rows], nearby=is_own | (categories != BACKGROUND))
        support = Support(background, origins)
        cells = fill_cells(background * is_own, origins, purity, FINE_BINS)
        merged = merge_sparse_bins(FINE_BINS, WithNeighbours(cells, support))

        for index in range(merged.max() + 1):
            members = merged == index
            self._merged[category, members] = len(self.categories)
            self.categories.append(CLASSES[category])
            by_sample = support.unseen(cells.pooled(members)).sum(axis=(1, 2))
            self.unseen.append(np.pad(by_sample, (0, len(yields.data.samples) - len(by_sample))))
