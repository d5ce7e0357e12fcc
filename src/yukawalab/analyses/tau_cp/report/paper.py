"""The paper's tables and figures."""

from functools import partial

from yukawalab.analyses.tau_cp.baseline.histograms import ChannelHistograms, Panel
from yukawalab.analyses.tau_cp.baseline.network import PAPER_NETWORK
from yukawalab.analyses.tau_cp.report import figures
from yukawalab.analyses.tau_cp.report.layout import where
from yukawalab.analyses.tau_cp.report.paper_values import published_auc
from yukawalab.analyses.tau_cp.result_tables import CHANNEL
from yukawalab.config.tau import TauStudy
from yukawalab.report.content import Column, Figure, Row, Section, Table, Tables
from yukawalab.report.result_table import measured
from yukawalab.report.tables import cell


def _paper_rows(study: TauStudy, tables: Tables, cells: dict[str, dict[str, str]]) -> list[Row]:
    """A row for each network's features. `cells` maps a column to the row of `auc` that fills it."""
    networks = where(tables["auc"], method=PAPER_NETWORK.name)
    rows = []
    for channel, features in dict.fromkeys((str(row["channel"]), str(row["inputs"])) for row in networks):
        row: Row = {"channel": channel, "inputs": features}
        for column, labels in cells.items():
            row[f"{column}_paper"] = published_auc(channel, features, column)
            for match in where(networks, channel=channel, inputs=features, **labels):
                row |= {
                    column: match["auc"],
                    f"{column}_error": match["stat_error"],
                    f"{column}_syst": match["syst_error"],
                }
        rows.append(row)
    return rows


def table_1(study: TauStudy, tables: Tables) -> Section:
    pairings = {
        "exact": ("exact", "exact"),
        "smeared": ("smeared", "smeared"),
        "crossed": ("exact", "smeared"),
    }
    cells = {
        name: {"detector": on, "trained_on": trained, "current": study.current}
        for name, (on, trained) in pairings.items()
    }
    columns = [
        CHANNEL,
        Column("inputs", "Features"),
        measured("exact", "Exact"),
        Column("exact_paper", "Paper", format=".4f"),
        measured("smeared", "Smeared"),
        Column("smeared_syst", "± smearing", format=".5f"),
        Column("smeared_paper", "Paper", format=".4f"),
        measured("crossed", "Smeared-trained on exact"),
    ]
    sizes = study.sizes
    caption = (
        "Table 1. AUC of scalar against pseudoscalar, beside the paper's. Errors come from "
        f"{sizes.bootstrap_replicas:,} bootstrap replicas and {sizes.smearing_seeds} smearing seeds."
    )
    source = "your events" if study.samples else f"{sizes.training_events:,} events before the cuts"
    dropouts = " or ".join(f"{rate:.0%}" for rate in sizes.paper_dropouts)
    training = (
        f"These networks are at {study.scale} scale: {len(sizes.paper_layers)} layers of up to "
        f"{max(sizes.paper_layers)} nodes with dropout {dropouts}, trained for {sizes.paper_epochs} epochs "
        f"({sizes.paper_epochs_a1_a1} for a1-a1) at a {study.paper.schedule} learning rate on {source}. The "
        "paper has 6 layers of 300 with dropout 10 to 30%, 50 and 70 epochs, and 1,000,000 events. Too little "
        "training gives a lower AUC, down to 0.5. The errors do not include the luck of the training."
    )
    rows = _paper_rows(study, tables, cells)
    column = study.paper.detectors[0]
    leaders = [
        max(where(rows, channel=name), key=lambda row: float(row[column] or 0))
        for name in dict.fromkeys(row["channel"] for row in rows)
    ]
    summary = (
        f"With {column} pions, the paper's network separates a scalar from a pseudoscalar with an AUC of up to "
        + " and ".join(f"{cell(row, measured(column, ''))} in {row['channel']}" for row in leaders)
        + "."
    )
    return Section(
        "Scalar against pseudoscalar",
        [summary, training, Table("table-1", caption, columns, rows)],
    )


def table_2(study: TauStudy, tables: Tables) -> Section:
    detector, currents = study.paper.detectors[0], [study.current, *study.alternative_currents]
    cells: dict[str, dict[str, str]] = {
        name: {"detector": detector, "trained_on": detector, "current": name} for name in currents
    }
    columns = [CHANNEL, Column("inputs", "Features")]
    for name in currents:
        columns += [
            measured(name, figures.CURRENT_LABELS[name]),
            Column(f"{name}_paper", "Paper", format=".3f"),
        ]
    caption = (
        f"Table 2. Networks trained with the {figures.CURRENT_LABELS[study.current]} current on {detector} "
        "pions, on test events reweighted to each current. The columns share their events, so their "
        "differences are better known than their errors."
    )
    return Section("Other three-pion currents", [Table("table-2", caption, columns, _paper_rows(study, tables, cells))])


def paper_figures(study: TauStudy, histograms: dict[str, ChannelHistograms]) -> Section:
    def figure(ordinal: int, caption: str, panels: list[Panel]) -> Figure:
        return Figure(
            f"figure-{ordinal}",
            f"Figure {ordinal}. {caption}",
            partial(figures.current_comparison, panels, study.current),
        )

    content = [figure(1, "Masses in τ → 3πν, for selected events.", next(iter(histograms.values()))["masses"])]
    for ordinal, channel in ((2, "a1-rho"), (3, "a1-a1")):
        if channel in histograms:
            caption = f"Acoplanarities in {channel}, for y₁y₂ > 0. Every pair of candidate planes makes an entry."
            content.append(figure(ordinal, caption, histograms[channel]["acoplanarities"]))
    scores = [panel for channel in histograms.values() for panel in channel["scores"]]
    return Section(
        "Distributions",
        [*content, figure(4, f"The score of the {study.paper.feature_sets[0]} network.", scores)],
    )
