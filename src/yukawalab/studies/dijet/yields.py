"""The study's events at its luminosity, and the tables of what each selection keeps."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from yukawalab.arrays import Floats, Mask
from yukawalab.config.dijet import DijetStudy
from yukawalab.events.shards import read_columns
from yukawalab.inference.counting import (
    LEAST_EFFECTIVE_EVENTS,
    POISSON_95,
    Estimate,
    effective_events,
    propagate,
    share,
    significance,
    total,
)
from yukawalab.inference.thresholds import GROUPS, select_for_efficiency, select_for_significance
from yukawalab.report.content import Row
from yukawalab.studies.dijet.dataset import Dataset
from yukawalab.studies.dijet.samples import DECAYS, DIJET_DECAYS
from yukawalab.studies.dijet.variables import CUTS, passes_cuts

NO_CUT = "none"
TOO_FEW = f"fewer than {LEAST_EFFECTIVE_EVENTS} effective simulated background events"


def columns_of(name: str, estimate: Estimate | None, error_name: str | None = None) -> Row:
    value, error = estimate or (None, None)
    return {name: value, error_name or f"{name}_error": error}


def has_enough(background: Floats) -> bool:
    return bool(effective_events(background.sum(), np.square(background).sum()) >= LEAST_EFFECTIVE_EVENTS)


class Yields:
    def __init__(self, study: DijetStudy, data: Dataset, score_files: Mapping[str, Path]) -> None:
        self.study, self.data = study, data
        self.weight = data.weight_fb * study.luminosity_inv_fb
        self.signal, self.background = self.weight * data.is_signal, self.weight * ~data.is_signal
        self.is_dijet = data.true_class < len(DIJET_DECAYS)
        self.group = data.group(study.sizes.folds, GROUPS)
        self.score_files = score_files
        self.scores = {method: read_columns([path], ["score"])["score"] for method, path in score_files.items()}
        self.selected: dict[str, Mask] = {
            method: self.select(method, self.signal, self.background) for method in study.methods
        }

    def select(self, method: str, signal: Floats, background: Floats) -> Mask:
        if method == "cuts":
            return passes_cuts(self.data.columns)
        return select_for_significance([self.scores[method]], signal, background, self.group)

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
        enough, is_dijet = has_enough(weight[~is_signal]), is_dijet & self.data.has_true_class.all()
        merits = {
            name: propagate(significance, weight * counts, weight * ~counts) if enough and weight @ counts > 0 else None
            for name, counts in (("significance", is_signal), ("dijet_significance", is_dijet))
        }
        row: Row = {"method": method} | columns_of("signal", total(weight[is_signal]))
        row |= columns_of("background", total(weight[~is_signal]) if enough else None)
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
            | columns_of("efficiency", share(self.weight[events], selected[events]), "error")
            for method, selected in self.selected.items()
            for decay, events in by_decay.items()
            if events.any() and self.data.has_true_class.all()
        ]

    def matched_table(self, baseline: str) -> list[Row]:
        """Each method's background at the signal yield of `baseline`."""
        efficiency = self.signal @ self.selected[baseline] / self.signal.sum()
        reference = self.background * self.selected[baseline]
        rows = [self.selection_row(baseline, self.selected[baseline]) | columns_of("ratio", None)]
        for method, score in self.scores.items():
            if method != baseline and not method.startswith("cuts+"):
                selected = select_for_efficiency(score, self.signal, efficiency, self.group)
                row = self.selection_row(method, selected)
                is_known = row["status"] == "ok" and has_enough(reference)
                ratio = propagate(np.divide, self.background * selected, reference) if is_known else None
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
