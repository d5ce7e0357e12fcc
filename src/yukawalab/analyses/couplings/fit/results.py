"""The fourth stage: from scored events to the tables of results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yukawalab.analyses.couplings.baseline.counting import paper_rate_rows, tagger_cut_row
from yukawalab.analyses.couplings.catalogue import channel_of
from yukawalab.analyses.couplings.decays import TO_JETS
from yukawalab.analyses.couplings.features import TRUE_FLAVOURS
from yukawalab.analyses.couplings.files.dataset import Dataset, VariableFiles
from yukawalab.analyses.couplings.fit import decorrelation
from yukawalab.analyses.couplings.fit.flavour_fit import FlavourFit
from yukawalab.analyses.couplings.fit.tag_rates import tagging_table
from yukawalab.analyses.couplings.fit.templates import Histograms
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.arrays import Mask
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.dijet_catalogue import PRESELECTION
from yukawalab.events.shards import read_columns
from yukawalab.events.variables import names_of
from yukawalab.inference.counting import Estimate
from yukawalab.inference.workspace import Workspace
from yukawalab.learning.stored import model_notes
from yukawalab.report.content import Row, Tables
from yukawalab.report.result_table import value_and_error
from yukawalab.tagging.flavours import tag_name
from yukawalab.tagging.performance import TaggedJets

WORKSPACE_FILE = "workspace.json"


@dataclass(frozen=True)
class FlavourFiles:
    test_jets: Path
    other_tune_jets: Path
    categories: Path
    tags: Sequence[Path]


@dataclass(frozen=True)
class Trained:
    variables: VariableFiles
    scores: Mapping[str, Path]  # by method
    models: Mapping[str, Sequence[Path]]  # by method and fold
    flavour: FlavourFiles | None


@dataclass(frozen=True)
class FlavourResults:
    tables: Tables
    test_jets: TaggedJets
    histograms: Histograms
    workspace: Workspace | None  # None if the simulation supports no bin


@dataclass(frozen=True)
class Fitted:
    """The tables, and what the report's figures are drawn from."""

    tables: Tables
    yields: Yields
    flavour: FlavourResults | None
    decorrelated: Mask | None  # the events of that selection, at all masses


def fit_study(study: DijetStudy, trained: Trained) -> Fitted:
    channel = channel_of(study)
    floors = channel.floors if study.decorrelate_mass else {}
    data = Dataset(trained.variables, list(dict.fromkeys([*names_of([*channel.baseline, *TRUE_FLAVOURS]), *floors])))
    yields = Yields(study, data, trained.scores)
    tables = _selection_tables(yields, trained.models)

    flavour = None
    if trained.flavour:
        flavour = _fit_flavours(yields, trained.flavour)
        for name, rows in flavour.tables.items():
            tables.setdefault(name, []).extend(rows)

    decorrelated = None
    if study.decorrelate_mass:
        decorrelated, in_peak = decorrelation.decorrelated_selection(yields)
        tables["decorrelated"] = [yields.selection_row(PRESELECTION, in_peak) | {"method": decorrelation.METHOD}]
    return Fitted(tables, yields, flavour, decorrelated)


def _selection_tables(yields: Yields, models: Mapping[str, Sequence[Path]]) -> Tables:
    tables: Tables = {
        "samples": yields.samples_table(),
        "cut_flow": yields.cut_flow_table(),
        "selections": yields.selections_table(),
        "composition": yields.composition_table(),
        "efficiencies": yields.efficiencies_table(),
        "couplings": paper_rate_rows(yields),
    }
    for method in yields.methods.values():
        if method.is_reference:
            tables["matched_signal"] = yields.matched_table(method.name)
        if method.tabulates_accuracy:
            tables.setdefault("cnn_accuracy", []).extend(_accuracy_rows(method.name, models[method.name]))
    return tables


def _fit_flavours(yields: Yields, files: FlavourFiles) -> FlavourResults:
    nominal = TaggedJets(files.test_jets)
    other_tune = TaggedJets(files.other_tune_jets)
    tags = read_columns(files.tags)
    cut_rows = []
    for decay in TO_JETS:
        assert decay.jet_flavour is not None
        tag = np.full(len(yields.data), -np.inf)
        tag[tags["row"]] = tags[tag_name(decay.jet_flavour)]
        cut_rows.append(tagger_cut_row(yields, decay, tag))

    histograms = Histograms(yields, read_columns([files.categories]), tags)
    fit = FlavourFit(yields.study, histograms.templates(nominal, other_tune), histograms.simulation)
    tables = {"tagging": tagging_table(nominal, other_tune)} | fit.tables()
    tables["couplings"] = cut_rows + tables["couplings"]
    return FlavourResults(tables, nominal, histograms, fit.workspace() if histograms.bin_categories else None)


def _accuracy_rows(method: str, models: Sequence[Path]) -> list[Row]:
    """The mean over the folds, with its error, for the epochs that all of them had."""
    histories = [model_notes(model)["history"] for model in models]
    rows: list[Row] = []
    for epoch, folds in enumerate(zip(*histories, strict=False), start=1):
        row: Row = {"method": method, "epoch": epoch}
        for column, key in (("training_accuracy", "metric"), ("validation_accuracy", "validation_metric")):
            values = np.array([fold[key] for fold in folds])
            row |= value_and_error(column, Estimate(values.mean(), values.std(ddof=1) / len(values) ** 0.5))
        rows.append(row)
    return rows
