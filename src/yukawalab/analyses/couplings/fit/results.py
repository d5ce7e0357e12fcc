"""The last stage: from scored events to tables, and the report on them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yukawalab.analyses.couplings.baseline.counting import FIGURES, paper_rate_rows, tagger_cut_row
from yukawalab.analyses.couplings.fit import decorrelation
from yukawalab.analyses.couplings.fit.flavour_fit import FlavourFit
from yukawalab.analyses.couplings.fit.templates import Histograms
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.analyses.couplings.methods.learners import WORKSPACE_FILE
from yukawalab.analyses.couplings.report import answer, flavour, selection
from yukawalab.events.shards import read_columns
from yukawalab.learning.networks import read_notes
from yukawalab.report.content import Outcome, Report, Row, Section, Tables
from yukawalab.tagging.flavours import FLAVOUR_OF_DECAY, tag_name
from yukawalab.tagging.performance import TaggedJets, tagging_table
from yukawalab.workflow.run import Run

TITLE = "Higgs couplings to quarks from e+e- → ννH(→ jj)"


@dataclass(frozen=True)
class FlavourFiles:
    test_jets: Path
    other_tune_jets: Path
    categories: Path
    tags: Sequence[Path]


def conclude(yields: Yields, models: Mapping[str, Sequence[Path]], files: FlavourFiles | None, run: Run) -> Outcome:
    study = yields.study
    tables: Tables = {
        "samples": yields.samples_table(),
        "cut_flow": yields.cut_flow_table(),
        "selections": yields.selections_table(),
        "composition": yields.composition_table(),
        "efficiencies": yields.efficiencies_table(),
        "couplings": paper_rate_rows(yields),
    }
    if "fcnn" in study.methods:
        tables["matched_signal"] = yields.matched_table("fcnn")
    if accuracy := [row for m in ("cnn", "cnn-4-colours") if m in models for row in _accuracy_rows(m, models[m])]:
        tables["cnn_accuracy"] = accuracy

    sections = _fit_flavours(yields, files, tables, run) if files else []
    sections += [selection.selections_section(yields, tables), selection.paper_couplings_section(tables)]
    if study.decorrelate_mass:
        selected, in_peak = decorrelation.decorrelated_selection(yields)
        tables["decorrelated"] = [yields.selection_row("best", in_peak) | {"method": decorrelation.METHOD}]
        sections.append(selection.decorrelation_section(yields, tables, selected))
    sections += [selection.cut_flow_section(yields, tables), selection.samples_section(study, tables)]
    if models:
        sections.append(selection.training_section(yields, tables))
    citations = [*answer.CITATIONS, *([answer.FIT_CITATION] if files else [])]
    return Outcome(tables, Report(TITLE, [answer.answer_section(study, tables), *sections], citations))


def _fit_flavours(yields: Yields, files: FlavourFiles, tables: Tables, run: Run) -> list[Section]:
    """Adds to `tables`."""
    nominal, other_tune = TaggedJets(files.test_jets), TaggedJets(files.other_tune_jets)
    tables["tagging"] = tagging_table(nominal, other_tune)
    tags = read_columns(files.tags)
    for decay in FIGURES:
        tag = np.full(len(yields.data), -np.inf)
        tag[tags["row"]] = tags[tag_name(FLAVOUR_OF_DECAY[decay])]
        tables["couplings"].append(tagger_cut_row(yields, decay, tag))

    histograms = Histograms(yields, read_columns([files.categories]), tags)
    fit = FlavourFit(yields.study, histograms.templates(nominal, other_tune), histograms.simulation)
    for name, rows in fit.tables().items():
        tables.setdefault(name, []).extend(rows)
    sections = [flavour.steps_section(tables), flavour.tagger_section(tables, nominal)]
    if not histograms.bin_categories:
        return sections
    with run.publishing(WORKSPACE_FILE) as path:
        path.write_text(json.dumps(fit.workspace()))
    if "correlations" not in tables:  # too few bins to measure any strength
        return sections
    return [flavour.fit_section(tables, histograms), *sections]


def _accuracy_rows(method: str, models: Sequence[Path]) -> list[Row]:
    rows: list[Row] = []
    for epoch, folds in enumerate(zip(*(read_notes(model)["history"] for model in models), strict=True), start=1):
        row: Row = {"method": method, "epoch": epoch}
        for sample, key in (("training", "metric"), ("validation", "validation_metric")):
            values = np.array([fold[key] for fold in folds])
            row |= {
                f"{sample}_accuracy": values.mean(),
                f"{sample}_accuracy_error": values.std(ddof=1) / len(values) ** 0.5,
            }
        rows.append(row)
    return rows
