"""The study's events at its luminosity, and the tables of what each selection keeps."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from yukawalab.analyses.couplings.baseline.variables import CUTS, PAPER_VARIABLES, passes_cuts
from yukawalab.analyses.couplings.files.dataset import Dataset
from yukawalab.analyses.couplings.productions import DECAYS, DIJET_DECAYS
from yukawalab.arrays import Floats, Mask
from yukawalab.config.dijet import DijetStudy
from yukawalab.events.shards import read_columns
from yukawalab.inference.counting import (
    LEAST_EFFECTIVE_EVENTS,
    POISSON_95,
    Estimate,
    propagate,
    significance,
    total,
    weighted_fraction,
)
from yukawalab.inference.support import Origins, judge_selection
from yukawalab.inference.thresholds import GROUPS, select_for_efficiency, select_for_significance
from yukawalab.report.content import Row

NO_CUT = "none"
NEARBY_BACKGROUND = 5.0  # times a selection's: what the looser threshold keeps that shows which processes come near
NEARBY_FACTORS = (0.8, 1.0, 1.25)  # an event comes near a cut if its variable passes when multiplied by one of these
TOO_FEW = f"fewer than {LEAST_EFFECTIVE_EVENTS} effective simulated background events"


def columns_of(name: str, estimate: Estimate | None, error_name: str | None = None) -> Row:
    value, error = estimate or (None, None)
    return {name: value, error_name or f"{name}_error": error}


class Yields:
    def __init__(self, study: DijetStudy, data: Dataset, score_files: Mapping[str, Path]) -> None:
        self.study, self.data = study, data
        self.weight = data.weight_fb * study.luminosity_inv_fb
        self.signal, self.background = self.weight * data.is_signal, self.weight * ~data.is_signal
        self.is_dijet = data.true_class < len(DIJET_DECAYS)
        self.group = data.group(study.sizes.folds, GROUPS)
        self.score_files = score_files
        self.scores = {method: read_columns([path], ["score"])["score"] for method, path in score_files.items()}
        self.has_higgs: Mask = data.is_signal | (data.columns["true_higgs_decay"] > 0)
        self.origins: dict[str, Origins] = {
            method: Origins(data.sample, self.has_higgs, self._nearby(method)) for method in study.methods
        }
        self.selected: dict[str, Mask] = {
            method: self.select(method, self.signal, self.background) for method in study.methods
        }

    def select(self, method: str, signal: Floats, background: Floats) -> Mask:
        if method == "cuts":
            return passes_cuts(self.data.columns)
        return select_for_significance([self.scores[method]], signal, background, self.group, self.origins[method])

    def _nearby(self, method: str) -> Mask:
        """The events that pass a looser form of the method's selection."""
        if method.startswith("cuts"):
            scaled = [{name: factor * self.data.columns[name] for name in PAPER_VARIABLES} for factor in NEARBY_FACTORS]
            return np.asarray(np.all([np.any([cut(each) for each in scaled], axis=0) for cut in CUTS.values()], axis=0))
        score = self.scores[method]
        nothing_nearby = Origins(self.data.sample, self.has_higgs, np.zeros(len(score), bool))
        rough = select_for_significance([score], self.signal, self.background, self.group, nothing_nearby)
        order = np.argsort(-score)
        weights, nearby = np.abs(self.background[order]), np.zeros(len(score), bool)
        nearby[order] = np.cumsum(weights) <= NEARBY_BACKGROUND * (np.abs(self.background) @ rough)
        return nearby & (score > -np.inf)

    def samples_table(self) -> list[Row]:
        rows: list[Row] = []
        for name, process in self.study.active_processes.items():
            totals = [t for s, t in zip(self.data.samples, self.data.totals, strict=True) if s.process == name]
            weights = self.data.weight_fb[self.data.of_process(name)]
            cross_section = Estimate(
                sum(t.cross_section_fb for t in totals),
                float(np.hypot.reduce([t.cross_section_error_fb for t in totals])),
            )
            rows.append(
                {
                    "process": name,
                    "role": process.role,
                    "isr": None if process.files else self.study.isr_of(process),
                }
                | columns_of("cross_section_fb", cross_section)
                | {"generated": sum(t.generated for t in totals), "simulated": len(weights)}
                # Of the whole sample, and of its most densely sampled part, where the selections are
                | {"effective_luminosity_inv_fb": cross_section.value / float(np.square(weights).sum())}
                | {"sampled_luminosity_inv_fb": sum(t.generated for t in totals) / cross_section.value}
            )
        return rows

    def cut_flow_table(self) -> list[Row]:
        rows: list[Row] = []
        luminosity = self.study.luminosity_inv_fb
        for sample in self.samples_table():
            name, expected = (
                sample["process"],
                [luminosity * float(sample[f"cross_section_fb{s}"] or 0) for s in ("", "_error")],
            )
            rows.append({"cut": NO_CUT, "process": name} | columns_of("events", Estimate(*expected)))
            rows[-1] |= {"simulated": sample["simulated"], "upper_limit": None, "status": "ok"}
            passing = last_filled = self.data.of_process(str(name))
            for label, cut in CUTS.items():
                passing = passing & cut(self.data.columns)
                rows.append({"cut": label, "process": name} | self._count(passing, last_filled))
                last_filled = passing if passing.any() else last_filled
        return rows

    def selections_table(self) -> list[Row]:
        return [self.selection_row(method, selected) for method, selected in self.selected.items()]

    def selection_row(self, method: str, selected: Mask) -> Row:
        """For H → jj alone, the other Higgs decays count as background."""
        weight, is_signal, is_dijet = (
            self.weight[selected],
            self.data.is_signal[selected],
            self.is_dijet[selected],
        )
        is_dijet = is_dijet & self.data.has_true_class.all()
        enough, unseen = judge_selection(self.background, self.origins[method], selected)
        merits = {
            name: propagate(significance, weight * counts, weight * ~counts, unseen)
            if enough and weight @ counts > 0
            else None
            for name, counts in (("significance", is_signal), ("dijet_significance", is_dijet))
        }
        row: Row = {"method": method} | columns_of("signal", total(weight[is_signal]))
        row |= columns_of("background", total(weight[~is_signal], unseen) if enough else None)
        for name, merit in merits.items():
            row |= columns_of(name, merit)
        return row | {"status": "ok" if enough else TOO_FEW}

    def composition_table(self) -> list[Row]:
        by_process = {name: self.data.of_process(name) for name in self.study.active_processes}
        return [
            {"method": method, "process": name} | self._count(selected & events, events)
            for method, selected in self.selected.items()
            for name, events in by_process.items()
        ]

    def efficiencies_table(self) -> list[Row]:
        by_decay = {decay: self.data.true_class == number for number, decay in enumerate(DECAYS)}
        return [
            {"method": method, "decay": decay}
            | columns_of("efficiency", weighted_fraction(self.weight[events], selected[events]), "error")
            for method, selected in self.selected.items()
            for decay, events in by_decay.items()
            if events.any() and self.data.has_true_class.all()
        ]

    def matched_table(self, baseline: str) -> list[Row]:
        """Each method's background at the signal yield of `baseline`."""
        efficiency = self.signal @ self.selected[baseline] / self.signal.sum()
        reference = self.background * self.selected[baseline]
        of_reference = judge_selection(self.background, self.origins[baseline], self.selected[baseline])
        rows = [self.selection_row(baseline, self.selected[baseline]) | columns_of("ratio", None)]
        for method, score in self.scores.items():
            if method != baseline and not method.startswith("cuts+"):
                selected = select_for_efficiency(score, self.signal, efficiency, self.group)
                row = self.selection_row(method, selected)
                own, ratio = judge_selection(self.background, self.origins[method], selected), None
                if own.is_enough and of_reference.is_enough:
                    value, error = propagate(np.divide, self.background * selected, reference, of_reference.unseen)
                    ratio = Estimate(value, float(np.hypot(error, own.unseen / reference.sum())))
                rows.append(row | columns_of("ratio", ratio))
        return rows

    def _count(self, passing: Mask, candidates: Mask) -> Row:
        """With no event left, the 95% limit supposes one as heavy as any of the `candidates`."""
        if passing.any():
            extras: Row = {"simulated": int(passing.sum()), "upper_limit": None, "status": "ok"}
            return columns_of("events", total(self.weight[passing])) | extras
        limit = POISSON_95 * float(self.weight[candidates].max())
        return columns_of("events", None) | {
            "simulated": 0,
            "upper_limit": limit,
            "status": "no simulated event passes",
        }
