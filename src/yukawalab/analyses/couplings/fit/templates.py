"""The template of the fit of the couplings: a histogram for each Higgs decay and each background."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.couplings.categories import SCALE_STEP
from yukawalab.analyses.couplings.decays import HIGGS_DECAYS, TO_JETS
from yukawalab.analyses.couplings.fit import systematics
from yukawalab.analyses.couplings.fit.binning import CategoryBins
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.arrays import Floats, Ints
from yukawalab.events.shards import Columns
from yukawalab.inference.sums import Sums, fill_bins
from yukawalab.inference.templates import Parameter, Template, Term
from yukawalab.seeds import derive_seed
from yukawalab.tagging.flavours import FLAVOURS, flavour_indices, tag_name
from yukawalab.tagging.performance import TaggedJets, tag_cell
from yukawalab.workflow.directory import safe_name

STRENGTHS = {decay.template: (Parameter(decay.strength),) for decay in TO_JETS}  # the factors, by term


class Simulation(NamedTuple):
    """What the size of our simulation does to the template, by term and bin."""

    variances: Mapping[str, Floats]
    unseen: Mapping[str, Floats]  # one event in each empty cell that the process can reach
    bin_categories: Sequence[str]
    halves: tuple[Mapping[str, Floats], Mapping[str, Floats]]  # the counts, as each half of the events gives them


class Histograms:
    """`classified` and `tags` have a row for each event of the skim."""

    def __init__(self, yields: Yields, classified: Columns, tags: Columns) -> None:
        self._study = yields.study
        self._data = yields.data
        self._rows = classified["row"]
        self._tags = tags
        self._weight = yields.weight[self._rows]
        self._bins = CategoryBins(yields, classified)
        self._index = self._bins.index()
        self.bin_categories = self._bins.categories
        self.processes = {
            f"background_{safe_name(name)}": name
            for name, process in self._study.active_processes.items()
            if process.role == "background"
        }
        true_class = self._data.true_class[self._rows]
        self._members = {decay.template: true_class == index for index, decay in enumerate(HIGGS_DECAYS)}
        self._members |= {term: self._data.of_process(name)[self._rows] for term, name in self.processes.items()}

        sums = self._sums(self._weight, self._index)
        self.yields = {term: each.values for term, each in sums.items()}
        variances = {term: each.variances for term, each in sums.items()}
        self.simulation = Simulation(variances, self._unseen(), self.bin_categories, self._halves())

    def templates(self, nominal: TaggedJets, other_tune: TaggedJets) -> Template:
        """`nominal` and `other_tune` are the tagger's test jets, under each tune of hadronisation."""
        sizes = self._study.systematics
        normalisations = systematics.normalisations(sizes, list(self.processes))
        shifts = {"energy_scale": self._energy_scale_shifts(sizes.energy_scale)}
        jets = [self._jet_tags(jet) for jet in range(2)]
        for nuisance, rate_change in systematics.tag_rate_changes(sizes, nominal, other_tune).items():
            shifts[nuisance] = self._fill(self._weight * systematics.weight_change(jets, rate_change), self._index)

        terms = []
        for name, counts in self.yields.items():
            own_shifts = {nuisance: systematics.clipped(by_term[name], counts) for nuisance, by_term in shifts.items()}
            terms.append(Term(name, counts, STRENGTHS.get(name, ()), normalisations[name], own_shifts))
        return Template(terms)

    def _energy_scale_shifts(self, uncertainty: float) -> dict[str, Floats]:
        up = self._fill(self._weight, self._bins.index("_up"))
        down = self._fill(self._weight, self._bins.index("_down"))
        return {name: (up[name] - down[name]) * uncertainty / (2 * SCALE_STEP) for name in up}

    def _jet_tags(self, jet: int) -> systematics.JetTags:
        true_flavour = self._data.columns[f"true_flavour_{jet + 1}"][self._rows]
        log_probabilities = np.stack([self._tags[tag_name(flavour, jet)] for flavour in FLAVOURS], axis=1)
        return systematics.JetTags(flavour_indices(true_flavour), tag_cell(log_probabilities))

    def _unseen(self) -> dict[str, Floats]:
        unseen: dict[str, Floats] = {term: np.zeros(len(self._bins)) for term in self._members}
        for term, process in self.processes.items():
            own = [index for index, sample in enumerate(self._data.samples) if sample.process == process]
            unseen[term] = np.array([by_sample[own].sum() for by_sample in self._bins.unseen])
        return unseen

    def _halves(self) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """Drawn at random, so that the two have the same mixture of folds, and so of trained classifiers."""
        rng = np.random.default_rng(derive_seed(self._study.seed, "injection halves"))
        is_first = rng.random(len(self._weight)) < 0.5
        first = self._fill(np.where(is_first, 2 * self._weight, 0), self._index)
        second = self._fill(np.where(is_first, 0, 2 * self._weight), self._index)
        return first, second

    def _fill(self, weights: Floats, index: Ints) -> dict[str, Floats]:
        return {term: sums.values for term, sums in self._sums(weights, index).items()}

    def _sums(self, weights: Floats, index: Ints) -> dict[str, Sums]:
        return {term: fill_bins(index[own], weights[own], len(self._bins)) for term, own in self._members.items()}
