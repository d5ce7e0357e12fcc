"""Couplings from counting events in one bin: with the paper's tag rates, or with a cut on our tagger."""

import numpy as np

from yukawalab.analyses.couplings.fit.yields import TOO_FEW, Yields, columns_of
from yukawalab.analyses.couplings.productions import DECAYS, DIJET_DECAYS
from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.config.dijet import TagRates
from yukawalab.inference.counting import Estimate, Formula, paper_upper_limit, precision, propagate, total, upper_limit
from yukawalab.inference.support import Origins, judge_selection
from yukawalab.inference.thresholds import select_for_significance
from yukawalab.report.content import Row

FIGURES: dict[str, Formula] = {"bb": precision, "cc": precision, "ss": upper_limit, "gg": precision}
PAPER_FIGURES: dict[str, Formula] = {"bb": precision, "cc": precision, "ss": paper_upper_limit}
NO_DECAYS = "a signal's files do not say how the Higgs boson decays"
NO_FLAVOURS = "a sample's files do not give the true flavours of its jets"
NO_SIGNAL = "no signal event has this decay"


def pass_rate(rates: TagRates, decay: str, true_class: Ints, flavours: Ints) -> Floats:
    """The chance of each event to be tagged as `decay`. `flavours` has the PDG codes of its two jets."""
    if decay == "ss":
        kinds = [true_class == DECAYS.index("ss"), true_class < len(DIJET_DECAYS)]
        return np.select(kinds, [rates.strange.ss, rates.strange.other_dijets], rates.strange.rest)
    tag = rates.bottom if decay == "bb" else rates.charm
    return np.asarray(np.select([flavours == 5, flavours == 4], [tag.b, tag.c], tag.light).prod(axis=1))


def count(figure: Formula, signal: Floats, background: Floats, origins: Origins, selected: Mask) -> Estimate | None:
    s, b = signal[selected], background[selected]
    enough, unseen = judge_selection(background, origins, selected)
    return propagate(figure, s, b, unseen) if enough and s.sum() > 0 and b.sum() > 0 else None


def coupling_row(method: str, decay: str, estimate: Estimate | None, reason: str = TOO_FEW) -> Row:
    row: Row = {"method": method, "decay": decay} | columns_of("value", estimate, "error")
    return row | {"with_systematics": None, "status": "ok" if estimate else reason}


def paper_rate_rows(yields: Yields) -> list[Row]:
    counts = [_TaggedEvents(yields, decay) for decay in PAPER_FIGURES]
    return [tagged.row(method) for tagged in counts for method in yields.selected]


class _TaggedEvents:
    """The study's events, weighted by their chance of the paper's tag for one decay."""

    def __init__(self, yields: Yields, decay: str) -> None:
        self._yields, self._decay = yields, decay
        flavours, self._has_flavours = yields.data.true_flavours()
        tagged = yields.weight * pass_rate(yields.study.tag_rates, decay, yields.data.true_class, flavours)
        self._signal = tagged * (yields.data.true_class == DECAYS.index(decay))
        self._background = tagged - self._signal

    def row(self, method: str) -> Row:
        """`value` is at the best threshold for the coupling. The last two are at the threshold for significance."""
        yields, decay, weights = self._yields, self._decay, (self._signal, self._background)
        for_significance, for_coupling = yields.selected[method], yields.select(method, *weights)
        gap = self._gap(for_significance | for_coupling)
        origins, figure = yields.origins[method], FIGURES[decay]
        estimate = at_significance = as_paper = None
        if not gap:
            estimate = count(figure, *weights, origins, for_coupling)
            at_significance = count(figure, *weights, origins, for_significance)
            as_paper = count(PAPER_FIGURES[decay], *self._as_paper(), origins, for_significance)
        background = total(
            self._background[for_coupling], judge_selection(self._background, origins, for_coupling).unseen
        )
        return (
            coupling_row("best+paper-rates" if method == "best" else method, decay, estimate, gap or TOO_FEW)
            | columns_of("tagged_signal", total(self._signal[for_coupling]) if estimate else None)
            | columns_of("tagged_background", background if estimate else None)
            | columns_of("at_significance_threshold", at_significance)
            | columns_of("paper_counting", as_paper)
        )

    def _gap(self, selected: Mask) -> str | None:
        """What the samples lack for this count."""
        if not self._yields.data.has_true_class.all():
            return NO_DECAYS
        if self._decay != "ss" and not self._has_flavours[selected].all():
            return NO_FLAVOURS
        return None if self._signal.any() else NO_SIGNAL

    def _as_paper(self) -> tuple[Floats, Floats]:
        """Signal and background if every Higgs event is a dijet, shared out by the branching ratios."""
        study, higgs = self._yields.study, self._yields.signal
        ratios = np.array([study.branching_ratios.by_decay()[decay] for decay in DIJET_DECAYS])
        flavours = np.array([(code, code) for code in DIJET_DECAYS.values()])
        shares = ratios / ratios.sum() * pass_rate(study.tag_rates, self._decay, np.arange(len(ratios)), flavours)
        own = shares[DECAYS.index(self._decay)]
        return own * higgs, (shares.sum() - own) * higgs + self._background * ~self._yields.data.is_signal


def tagger_cut_row(yields: Yields, decay: str, tag: Floats) -> Row:
    """One bin, above a threshold on the preselection and one on `tag`."""
    signal = yields.weight * (yields.data.true_class == DECAYS.index(decay))
    background = yields.weight - signal
    origins = yields.origins["best"]
    selected = select_for_significance([yields.scores["best"], tag], signal, background, yields.group, origins)
    return coupling_row("best+tagger-cut", decay, count(FIGURES[decay], signal, background, origins, selected))
