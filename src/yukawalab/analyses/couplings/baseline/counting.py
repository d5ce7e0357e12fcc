"""Couplings from counting events in one bin: with the paper's tag rates, or with a cut on our tagger."""

import numpy as np

from yukawalab.analyses.couplings.decays import BB, CC, HIGGS_DECAYS, SS, TO_JETS, HiggsDecay
from yukawalab.analyses.couplings.fit.yields import TOO_FEW, Yields
from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.config.dijet import TagRates
from yukawalab.config.dijet_catalogue import PRESELECTION
from yukawalab.inference.counting import Estimate, Formula, paper_upper_limit, precision, propagate, total, upper_limit
from yukawalab.inference.support import Origins, judge_selection
from yukawalab.inference.thresholds import select_for_significance
from yukawalab.report.content import Row
from yukawalab.report.result_table import value_and_error

PAPER_FORMULAS: dict[HiggsDecay, Formula] = {BB: precision, CC: precision, SS: paper_upper_limit}
WITH_PAPER_RATES = f"{PRESELECTION}+paper-rates"  # the rows of the preselection's own name are those of the full fit
WITH_TAGGER_CUT = f"{PRESELECTION}+tagger-cut"
NO_DECAYS = "a signal's files do not say how the Higgs boson decays"
NO_FLAVOURS = "a sample's files do not give the true flavours of its jets"
NO_SIGNAL = "no signal event has this decay"


def formula_of(decay: HiggsDecay) -> Formula:
    return upper_limit if decay.has_limit else precision


def pass_rate(rates: TagRates, decay: HiggsDecay, true_class: Ints, flavours: Ints) -> Floats:
    """The chance of each event to be tagged as `decay`. `flavours` has the PDG codes of its two jets."""
    if decay == SS:
        kinds = [true_class == HIGGS_DECAYS.index(SS), true_class < len(TO_JETS)]
        return np.select(kinds, [rates.strange.ss, rates.strange.other_dijets], rates.strange.rest)
    tag = rates.bottom if decay == BB else rates.charm
    return np.asarray(np.select([flavours == BB.pdg, flavours == CC.pdg], [tag.b, tag.c], tag.light).prod(axis=1))


def count(formula: Formula, signal: Floats, background: Floats, origins: Origins, selected: Mask) -> Estimate | None:
    s, b = signal[selected], background[selected]
    enough, unseen = judge_selection(background, origins, selected)
    return propagate(formula, s, b, unseen) if enough and s.sum() > 0 and b.sum() > 0 else None


def coupling_row(method: str, decay: str, estimate: Estimate | None, reason: str = TOO_FEW) -> Row:
    row: Row = {"method": method, "decay": decay} | value_and_error("value", estimate, "error")
    return row | {"with_systematics": None, "status": "ok" if estimate else reason}


def paper_rate_rows(yields: Yields) -> list[Row]:
    counts = [_TaggedEvents(yields, decay) for decay in PAPER_FORMULAS]
    return [tagged.row(method) for tagged in counts for method in yields.selected]


class _TaggedEvents:
    """The study's events, weighted by their chance of the paper's tag for one decay."""

    def __init__(self, yields: Yields, decay: HiggsDecay) -> None:
        self._yields = yields
        self._decay = decay
        flavours, self._has_flavours = yields.data.true_flavours()
        tagged = yields.weight * pass_rate(yields.study.tag_rates, decay, yields.data.true_class, flavours)
        self._signal = tagged * (yields.data.true_class == HIGGS_DECAYS.index(decay))
        self._background = tagged - self._signal

    def row(self, method: str) -> Row:
        """`value` is at the best threshold for the coupling. The last two are at the threshold for significance."""
        yields = self._yields
        decay = self._decay
        weights = (self._signal, self._background)
        origins = yields.origins[method]
        for_significance = yields.selected[method]
        for_coupling = yields.select(method, *weights)
        gap = self._gap(for_significance | for_coupling)
        estimate = at_significance = as_paper = None
        if not gap:
            estimate = count(formula_of(decay), *weights, origins, for_coupling)
            at_significance = count(formula_of(decay), *weights, origins, for_significance)
            as_paper = count(PAPER_FORMULAS[decay], *self._as_paper(), origins, for_significance)
        unseen = judge_selection(self._background, origins, for_coupling).unseen
        return (
            coupling_row(WITH_PAPER_RATES if method == PRESELECTION else method, decay.name, estimate, gap or TOO_FEW)
            | value_and_error("tagged_signal", total(self._signal[for_coupling]) if estimate else None)
            | value_and_error("tagged_background", total(self._background[for_coupling], unseen) if estimate else None)
            | value_and_error("at_significance_threshold", at_significance)
            | value_and_error("paper_counting", as_paper)
        )

    def _gap(self, selected: Mask) -> str | None:
        """What the samples lack for this count."""
        if not self._yields.data.has_true_class.all():
            return NO_DECAYS
        if self._decay != SS and not self._has_flavours[selected].all():
            return NO_FLAVOURS
        return None if self._signal.any() else NO_SIGNAL

    def _as_paper(self) -> tuple[Floats, Floats]:
        """Signal and background if every Higgs event is a dijet, shared out by the branching ratios."""
        study = self._yields.study
        higgs = self._yields.signal
        ratios = np.array([study.branching_ratios.by_decay()[decay.name] for decay in TO_JETS])
        flavours = np.array([(decay.pdg, decay.pdg) for decay in TO_JETS])
        fractions = ratios / ratios.sum() * pass_rate(study.tag_rates, self._decay, np.arange(len(ratios)), flavours)
        own = fractions[HIGGS_DECAYS.index(self._decay)]
        return own * higgs, (fractions.sum() - own) * higgs + self._background * ~self._yields.data.is_signal


def tagger_cut_row(yields: Yields, decay: HiggsDecay, tag: Floats) -> Row:
    """One bin, above a threshold on the preselection and one on `tag`."""
    signal = yields.weight * (yields.data.true_class == HIGGS_DECAYS.index(decay))
    background = yields.weight - signal
    origins = yields.origins[PRESELECTION]
    selected = select_for_significance([yields.scores[PRESELECTION], tag], signal, background, yields.group, origins)
    return coupling_row(WITH_TAGGER_CUT, decay.name, count(formula_of(decay), signal, background, origins, selected))
