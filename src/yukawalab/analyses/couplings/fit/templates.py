"""The fit's templates: bins of the event model's output, and what each nuisance does to them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.couplings.categories import SCALE_STEP
from yukawalab.analyses.couplings.files.dataset import BACKGROUND, CLASSES
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.analyses.couplings.productions import DECAYS, DIJET_DECAYS
from yukawalab.arrays import Floats, Ints
from yukawalab.events.shards import Columns
from yukawalab.inference.binning import merge_sparse_bins
from yukawalab.inference.likelihood import Templates
from yukawalab.inference.support import Origins, Support, fill_cells
from yukawalab.tagging.flavours import FLAVOURS, flavour_places, tag_name
from yukawalab.tagging.performance import TaggedJets, tag_cell
from yukawalab.workflow.directory import safe_name

LOG_ODDS_EDGES = np.arange(-9.0, 6.1, 0.75)  # fixed beforehand, and not fitted to any events
LARGEST_SHIFT = 0.9


class Simulation(NamedTuple):
    """What the size of our simulation does to the templates, by sample and bin."""

    variances: Mapping[str, Floats]
    unseen: Mapping[str, Floats]  # one event in each empty cell that the process can reach
    bin_categories: Sequence[str]


class Histograms:
    """`classified` and `tags` have a row for each event of the skim."""

    def __init__(self, yields: Yields, classified: Columns, tags: Columns) -> None:
        self._yields, self._classified, self._tags = yields, classified, tags
        data, rows = yields.data, classified["row"]
        self._weight = yields.weight[rows]
        self.processes = {
            f"background_{safe_name(name)}": name
            for name, process in yields.study.active_processes.items()
            if process.role == "background"
        }
        self._members = {f"H_{decay}": data.true_class[rows] == number for number, decay in enumerate(DECAYS)}
        self._members |= {sample: data.of_process(name)[rows] for sample, name in self.processes.items()}

        self._merged = np.full((len(CLASSES), len(LOG_ODDS_EDGES) + 1), -1)
        self.bin_categories: list[str] = []
        unseen_by_bin = [unseen for number in range(len(CLASSES)) for unseen in self._add_bins(number)]
        self.yields = self._fill(self._weight)
        unseen = {name: np.zeros(len(self.bin_categories)) for name in self.yields}
        for sample, name in self.processes.items():
            own = [number for number, each in enumerate(data.samples) if each.process == name]
            unseen[sample] = np.array([by_sample[own].sum() for by_sample in unseen_by_bin])
        self.simulation = Simulation(self._fill(self._weight**2), unseen, self.bin_categories)

    def _add_bins(self, number: int) -> list[Floats]:
        """Merges the fine bins of one category. For each new bin, gives what each sample of the study may lack in it.

        A process comes near if it has events in any category of Higgs decays: what sets those apart is mostly the
        jets' flavour, and a small sample may have no jets of the right one.
        """
        yields, rows = self._yields, self._classified["row"]
        category, purity = self._fine_bins("")
        background, is_own = yields.background[rows], category == number
        origins = Origins(yields.data.sample[rows], yields.has_higgs[rows], is_own | (category != BACKGROUND))
        support, cells = (
            Support(background, origins),
            fill_cells(background * is_own, origins, purity, len(LOG_ODDS_EDGES) + 1),
        )
        merged = merge_sparse_bins(cells, support)
        self._merged[number] = np.where(merged >= 0, len(self.bin_categories) + merged.max() - merged, -1)
        self.bin_categories += [CLASSES[number]] * (merged.max() + 1)
        unseen = [
            support.unseen(cells.pooled(merged == place)).sum(axis=(1, 2)) for place in range(merged.max(), -1, -1)
        ]
        return [np.pad(by_sample, (0, len(yields.data.samples) - len(by_sample))) for by_sample in unseen]

    def templates(self, nominal: TaggedJets, other_tune: TaggedJets) -> Templates:
        sizes = self._yields.study.systematics
        up, down = (self._fill(self._weight, suffix) for suffix in ("_up", "_down"))
        per_step = sizes.energy_scale / (2 * SCALE_STEP)
        shapes = {"energy_scale": self._relative({name: (up[name] - down[name]) * per_step for name in up})}
        changes = {f"tag_{f}": nominal.right_tag_change(f, sizes.tagging) for f in FLAVOURS if f != "tau"}
        for name, change in (changes | {"hadronisation": nominal.change_to(other_tune)}).items():
            shapes[name] = self._relative(self._fill(self._weight * self._retagged(change)))
        return Templates(
            yields=self.yields,
            strengths={f"mu_{decay}": f"H_{decay}" for decay in DIJET_DECAYS},
            normalisations={
                "luminosity": dict.fromkeys(self.yields, sizes.luminosity),
                "other_higgs_decays": {"H_other": sizes.other_higgs_decays},
            }
            | {sample: {sample: sizes.background} for sample in self.processes},
            shapes=shapes,
        )

    def _fine_bins(self, suffix: str) -> tuple[Ints, Ints]:
        return self._classified[f"category{suffix}"], np.digitize(self._classified[f"log_odds{suffix}"], LOG_ODDS_EDGES)

    def _fill(self, weights: Floats, suffix: str = "") -> dict[str, Floats]:
        bins = self._merged[self._fine_bins(suffix)] + 1  # 0 is for events that no bin takes
        return {
            name: np.bincount(bins, weights * members, len(self.bin_categories) + 1)[1:].astype(float)
            for name, members in self._members.items()
        }

    def _relative(self, shifts: dict[str, Floats]) -> dict[str, Floats]:
        return {
            name: np.clip(shift / np.where(self.yields[name], self.yields[name], np.inf), -LARGEST_SHIFT, LARGEST_SHIFT)
            for name, shift in shifts.items()
        }

    def _retagged(self, change: Floats) -> Floats:
        """Each event's relative change of weight, to first order, from a change of the tag rates."""
        total = np.zeros(len(self._weight))
        for jet in range(2):
            flavour = flavour_places(self._yields.data.columns[f"true_flavour_{jet + 1}"][self._classified["row"]])
            cell = tag_cell(np.stack([self._tags[tag_name(name, jet)] for name in FLAVOURS], axis=1))
            total += np.where(flavour >= 0, change[flavour, cell], 0)
        return total
