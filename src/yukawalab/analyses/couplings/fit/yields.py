"""The study's events at its luminosity, and the tables of what each selection keeps."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from yukawalab.analyses.couplings.catalogue import channel_of, methods_of
from yukawalab.analyses.couplings.channels.channel import Cut, passes
from yukawalab.analyses.couplings.decays import HIGGS_DECAYS, TO_JETS
from yukawalab.analyses.couplings.features import TRUE_HIGGS_DECAY
from yukawalab.analyses.couplings.files.dataset import Dataset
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
from yukawalab.report.result_table import value_and_error
from yukawalab.samples.normalisation import SampleTotals

NO_CUT = "none"
NEARBY_BACKGROUND = 5.0  # times a selection's: what the looser threshold keeps that shows which processes come near
NEARBY_FACTORS = (0.8, 1.0, 1.25)  # an event comes near a cut if its variable passes when multiplied by one of these
TOO_FEW = f"fewer than {LEAST_EFFECTIVE_EVENTS} effective simulated background events"


class Yields:
    def __init__(self, study: DijetStudy, data: Dataset, score_files: Mapping[str, Path]) -> None:
        self.study = study
        self.data = data
        self.channel = channel_of(study)
        self.methods = {method.name: method for method in methods_of(study)}
        self.weight = data.weight_fb * study.luminosity_inv_fb
        self.signal = self.weight * data.is_signal
        self.background = self.weight * ~data.is_signal
        self.is_dijet = data.true_class < len(TO_JETS)
        self.group = data.group(study.sizes.folds, GROUPS)
        self.score_files = score_files
        self.scores = {method: read_columns([path], ["score"])["score"] for method, path in score_files.items()}
        self.has_higgs: Mask = data.is_signal | (data.columns[TRUE_HIGGS_DECAY.name] > 0)
        self.origins: dict[str, Origins] = {
            method: Origins(data.sample, self.has_higgs, self._nearby(method)) for method in study.methods
        }
        self.selected: dict[str, Mask] = {
            method: self.select(method, self.signal, self.background) for method in study.methods
        }

    def select(self, method: str, signal: Floats, background: Floats) -> Mask:
        if self.methods[method].classifier is None:
            return passes(self.methods[method].cuts, self.data.columns)
        return select_for_significance([self.scores[method]], signal, background, self.group, self.origins[method])

    def _nearby(self, method: str) -> Mask:
        """The events that pass a looser form of the method's selection."""
        if cuts := self.methods[method].cuts:
            return np.asarray(np.all([self._nearly_passes(cut) for cut in cuts], axis=0))
        score = self.scores[method]
        nothing_nearby = Origins(self.data.sample, self.has_higgs, np.zeros(len(score), bool))
        rough = select_for_significance([score], self.signal, self.background, self.group, nothing_nearby)
        order = np.argsort(-score)
        weights = np.abs(self.background[order])
        nearby = np.zeros(len(score), bool)
        nearby[order] = np.cumsum(weights) <= NEARBY_BACKGROUND * (np.abs(self.background) @ rough)
        return nearby & (score > -np.inf)

    def _nearly_passes(self, cut: Cut) -> Mask:
        values = self.data.columns[cut.variable.name]
        return np.asarray(np.any([cut.keeps(factor * values) for factor in NEARBY_FACTORS], axis=0))

    def _totals(self, process: str) -> list[SampleTotals]:
        by_sample = zip(self.data.samples, self.data.totals, strict=True)
        return [totals for sample, totals in by_sample if sample.process == process]

    def _cross_section(self, process: str) -> Estimate:
        totals = self._totals(process)
        error = np.hypot.reduce([each.cross_section_error_fb for each in totals])
        return Estimate(sum(each.cross_section_fb for each in totals), float(error))

    def samples_table(self) -> list[Row]:
        rows = []
        for name, process in self.study.active_processes.items():
            weights = self.data.weight_fb[self.data.of_process(name)]
            cross_section = self._cross_section(name)
            generated = sum(each.generated for each in self._totals(name))
            isr = None if process.files else self.study.isr_of(process)
            row: Row = {"process": name, "role": process.role, "isr": isr}
            row |= value_and_error("cross_section_fb", cross_section)
            row |= {"generated": generated, "simulated": len(weights)}
            # Of the whole sample, and of its most densely sampled part, where the selections are
            row["effective_luminosity_inv_fb"] = cross_section.value / float(np.square(weights).sum())
            row["sampled_luminosity_inv_fb"] = generated / cross_section.value
            rows.append(row)
        return rows

    def cut_flow_table(self) -> list[Row]:
        rows: list[Row] = []
        luminosity = self.study.luminosity_inv_fb
        for sample in self.samples_table():
            name = str(sample["process"])
            row: Row = {"cut": NO_CUT, "process": name}
            row |= value_and_error("events", self._cross_section(name), scale=luminosity)
            rows.append(row | {"simulated": sample["simulated"], "upper_limit": None, "status": "ok"})
            passing = last_filled = self.data.of_process(name)
            for cut in self.channel.cuts:
                passing = passing & cut(self.data.columns)
                rows.append({"cut": cut.label, "process": name} | self._count(passing, last_filled))
                last_filled = passing if passing.any() else last_filled
        return rows

    def selections_table(self) -> list[Row]:
        return [self.selection_row(method, selected) for method, selected in self.selected.items()]

    def selection_row(self, method: str, selected: Mask) -> Row:
        """For H → jj alone, the other Higgs decays count as background."""
        weight = self.weight[selected]
        is_signal = self.data.is_signal[selected]
        is_dijet = self.is_dijet[selected] & self.data.has_true_class.all()
        enough, unseen = judge_selection(self.background, self.origins[method], selected)
        merits = {
            name: propagate(significance, weight * counts, weight * ~counts, unseen)
            if enough and weight @ counts > 0
            else None
            for name, counts in (("significance", is_signal), ("dijet_significance", is_dijet))
        }
        row: Row = {"method": method} | value_and_error("signal", total(weight[is_signal]))
        row |= value_and_error("background", total(weight[~is_signal], unseen) if enough else None)
        for name, merit in merits.items():
            row |= value_and_error(name, merit)
        return row | {"status": "ok" if enough else TOO_FEW}

    def composition_table(self) -> list[Row]:
        by_process = {name: self.data.of_process(name) for name in self.study.active_processes}
        return [
            {"method": method, "process": name} | self._count(selected & events, events)
            for method, selected in self.selected.items()
            for name, events in by_process.items()
        ]

    def efficiencies_table(self) -> list[Row]:
        by_decay = {decay.name: self.data.true_class == index for index, decay in enumerate(HIGGS_DECAYS)}
        return [
            {"method": method, "decay": decay}
            | value_and_error("efficiency", weighted_fraction(self.weight[events], selected[events]), "error")
            for method, selected in self.selected.items()
            for decay, events in by_decay.items()
            if events.any() and self.data.has_true_class.all()
        ]

    def matched_table(self, baseline: str) -> list[Row]:
        """Each method's background at the signal yield of `baseline`."""
        efficiency = self.signal @ self.selected[baseline] / self.signal.sum()
        reference = self.background * self.selected[baseline]
        of_reference = judge_selection(self.background, self.origins[baseline], self.selected[baseline])
        rows = [self.selection_row(baseline, self.selected[baseline]) | value_and_error("ratio", None)]
        for method, score in self.scores.items():
            if method != baseline and not self.methods[method].cuts:
                selected = select_for_efficiency(score, self.signal, efficiency, self.group)
                row = self.selection_row(method, selected)
                own = judge_selection(self.background, self.origins[method], selected)
                ratio = None
                if own.is_enough and of_reference.is_enough:
                    value, error = propagate(np.divide, self.background * selected, reference, of_reference.unseen)
                    ratio = Estimate(value, float(np.hypot(error, own.unseen / reference.sum())))
                rows.append(row | value_and_error("ratio", ratio))
        return rows

    def _count(self, passing: Mask, candidates: Mask) -> Row:
        """With no event left, the 95% limit supposes one as heavy as any of the `candidates`."""
        if passing.any():
            extras: Row = {"simulated": int(passing.sum()), "upper_limit": None, "status": "ok"}
            return value_and_error("events", total(self.weight[passing])) | extras
        limit = POISSON_95 * float(self.weight[candidates].max())
        return value_and_error("events", None) | {
            "simulated": 0,
            "upper_limit": limit,
            "status": "no simulated event passes",
        }
