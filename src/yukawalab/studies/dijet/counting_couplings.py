"""Couplings from counting events in one bin: with the paper's tag rates, or with a cut on our tagger."""

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.config.dijet import TagRates
from yukawalab.inference.counting import Estimate, Formula, precision, propagate, total, upper_limit
from yukawalab.inference.thresholds import select_for_significance
from yukawalab.report.content import Row
from yukawalab.studies.dijet.samples import DECAYS, DIJET_DECAYS
from yukawalab.studies.dijet.yields import TOO_FEW, Yields, columns_of, has_enough

FIGURES: dict[str, Formula] = {"bb": precision, "cc": precision, "ss": upper_limit, "gg": precision}
PAPER_DECAYS = ("bb", "cc", "ss")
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


def count(decay: str, signal: Floats, background: Floats, selected: Mask) -> Estimate | None:
    s, b = signal[selected], background[selected]
    return propagate(FIGURES[decay], s, b) if has_enough(b) and s.sum() > 0 else None


def coupling_row(method: str, decay: str, estimate: Estimate | None, reason: str = TOO_FEW) -> Row:
    row: Row = {"method": method, "decay": decay} | columns_of("value", estimate, "error")
    return row | {"with_systematics": None, "status": "ok" if estimate else reason}


def paper_rate_rows(yields: Yields) -> list[Row]:
    """`value` is at the best threshold for the coupling. The other two are at the threshold for significance."""
    data, study = yields.data, yields.study
    flavours, has_flavours = data.true_flavours()
    ratios = np.array([study.branching_ratios.by_decay()[decay] for decay in DIJET_DECAYS])
    pure = np.repeat(np.array(list(DIJET_DECAYS.values()))[:, None], 2, axis=1)
    rows = []
    for decay in PAPER_DECAYS:
        tagged = yields.weight * pass_rate(study.tag_rates, decay, data.true_class, flavours)
        signal = tagged * (data.true_class == DECAYS.index(decay))
        # The paper takes every selected Higgs event for a dijet, shared out by the branching ratios.
        shares = ratios / ratios.sum() * pass_rate(study.tag_rates, decay, np.arange(len(ratios)), pure)
        own = shares[DECAYS.index(decay)]
        as_paper = (own * yields.signal, (shares.sum() - own) * yields.signal + tagged * ~data.is_signal)
        for method, selected in yields.selected.items():
            best_for_decay = yields.select(method, signal, tagged - signal)
            gaps = {
                NO_DECAYS: not data.has_true_class.all(),
                NO_FLAVOURS: decay != "ss" and not has_flavours[selected | best_for_decay].all(),
                NO_SIGNAL: not signal.any(),
            }
            gap = next((reason for reason, holds in gaps.items() if holds), None)
            at_best = None if gap else count(decay, signal, tagged - signal, best_for_decay)
            row = coupling_row("best+paper-rates" if method == "best" else method, decay, at_best, gap or TOO_FEW)
            for name, weights in (("tagged_signal", signal), ("tagged_background", tagged - signal)):
                row |= columns_of(name, total(weights[best_for_decay]) if at_best else None)
            is_known = not gap and has_enough(yields.background[selected])
            for name, parts in (
                ("at_significance_threshold", (signal, tagged - signal)),
                ("paper_counting", as_paper),
            ):
                row |= columns_of(name, count(decay, *parts, selected) if is_known else None)
            rows.append(row)
    return rows


def tagger_cut_row(yields: Yields, decay: str, tag: Floats) -> Row:
    """One bin, above a threshold on the preselection and one on `tag`."""
    signal = yields.weight * (yields.data.true_class == DECAYS.index(decay))
    background = yields.weight - signal
    selected = select_for_significance([yields.scores["best"], tag], signal, background, yields.group)
    return coupling_row("best+tagger-cut", decay, count(decay, signal, background, selected))
