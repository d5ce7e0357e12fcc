"""The page of a tau study: the mixing angle, the paper's results, or both."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from yukawalab.config.tau import TauStudy
from yukawalab.report.content import Column, Figure, Report, Row, Section, Table, Tables
from yukawalab.report.tables import with_error
from yukawalab.studies.tau_cp import figures
from yukawalab.studies.tau_cp.fitting import COMBINED
from yukawalab.studies.tau_cp.paper_values import ORACLE, published_auc

CITATIONS = (
    "Deep learning approach to the Higgs boson CP measurement in H → ττ decay and associated systematics, "
    "arXiv:1706.07983",
    "The hadronic currents are those of TAUOLA, arXiv:1609.04617",
    "Higgs production is simulated with Pythia 8",
)
NO_BACKGROUND = (
    "There is no background in any of these numbers, and no trigger or tau identification. They are the "
    "limit that the signal and the detector set; a real analysis of as many signal events will do worse."
)
_CHANNEL, _METHOD, _INPUTS = (
    Column("channel", "Channel"),
    Column("method", "Method"),
    Column("inputs", "Inputs"),
)


def _where(rows: Iterable[Row], **values: object) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in values.items())]


def _number(key: str, heading: str) -> Column:
    return Column(key, heading, f"{key}_error")


def _pivot(
    rows: list[Row], labels: list[Column], across: str, value: str, error: str
) -> tuple[list[Column], list[Row]]:
    """A row for each set of labels, and a column for each value of `across`."""
    merged: dict[tuple[object, ...], Row] = {}
    for row in rows:
        heading = {label.key: row[label.key] for label in labels}
        merged.setdefault(tuple(heading.values()), heading).update(
            {str(row[across]): row[value], f"{row[across]}_error": row[error]}
        )
    names = dict.fromkeys(str(row[across]) for row in rows)
    return [*labels, *(_number(name, name) for name in names)], list(merged.values())


def build_report(study: TauStudy, tables: Tables, histograms: dict[str, Any]) -> Report:
    sections = []
    if "intervals" in tables:
        sections.append(_answer(study, tables))
    if "mixing_angle" in tables:
        sections.append(_methods(study, tables))
    if "toys" in tables:
        sections.append(_toys(study, tables))
    if study.paper.target == "classes" and _where(tables["auc"], method="paper-nn"):
        sections += [_table_1(study, tables), _table_2(study, tables)]
    if histograms:
        sections.append(_paper_figures(study, histograms))
    return Report(
        "The CP nature of the Higgs boson in H → ττ", [*sections, _samples(study, tables)], CITATIONS
    )


def _answer(study: TauStudy, tables: Tables) -> Section:
    assert study.fit is not None
    fit, measurement = study.fit, study.measurements[study.fit.measurement]
    (combined,) = _where(tables["intervals"], channel=COMBINED)

    def shown(key: str) -> str:
        return with_error(float(combined[key] or 0), float(combined[f"{key}_error"] or 0))

    summary = f"This run gives no interval: {combined['status']}."
    if combined["status"] == "ok":
        summary = (
            f"With {fit.events:,} selected signal events at φ = {fit.true_degrees:g}°, the expected 68% "
            f"interval reaches ({shown('down_degrees')})° below and ({shown('up_degrees')})° above, and a "
            f"pure CP-odd Higgs boson is excluded at ({shown('significance_against_odd')}) σ. The inputs "
            f"are {measurement.inputs}, with {measurement.detector} pions. The errors are those of the "
            "simulation."
        )
    columns = [
        _CHANNEL,
        Column("events", "Events", format=".0f"),
        _number("down_degrees", "Below [°]"),
        _number("up_degrees", "Above [°]"),
        _number("statistical_degrees", "Statistics only [°]"),
        _number("significance_against_odd", "Against CP-odd [σ]"),
        Column("status", "Status"),
    ]
    currents = ", ".join(figures.CURRENT_LABELS[name] for name in study.alternative_currents) or "none"
    caption = (
        "Expected 68% intervals. The events are shared by branching ratio and acceptance. The nuisance "
        f"parameters are the other currents ({currents}) and {fit.resolution_uncertainty:.0%} on all "
        "resolutions."
    )
    content: list[str | Table | Figure] = [
        summary,
        NO_BACKGROUND,
        Table("intervals", caption, columns, tables["intervals"]),
    ]
    if tables["scan"]:
        draw = partial(figures.likelihood_scans, tables["scan"], fit.true_degrees)
        content.append(
            Figure("scan", "The expected profile likelihood. Dotted lines mark 68% and 95%.", draw)
        )
    return Section("The mixing angle", content)


def _methods(study: TauStudy, tables: Tables) -> Section:
    content: list[str | Table | Figure] = [
        "All methods see the same test events and use the same template fit. “integral” is the neutrino "
        "integral, “network” is the stand-alone network, and “best” is the network, with or without the "
        "integral, that did best on the validation events. “paper-nn” has the paper's network and "
        "features, and learns the three coefficients so that it can tell φ from −φ. A dash marks a channel "
        "that a method does not cover or in which it shows no sensitivity; such events still count in "
        "“combined”."
    ]
    if not study.fit:
        content.append(NO_BACKGROUND)
    for detector in ("smeared", "exact"):
        sigmas = _where(tables["mixing_angle"], detector=detector)
        if not sigmas:
            continue
        sigmas.sort(key=lambda row: (row["channel"] == COMBINED, row["channel"] not in study.channels))
        caption = f"σ(φ) in degrees at φ = 0, for 1,000 selected events, with {detector} pions."
        content.append(
            Table(
                f"mixing-angle-{detector}",
                caption,
                *_pivot(sigmas, [_METHOD, _INPUTS], "channel", "sigma_degrees", "error"),
            )
        )
        drawn = [row for row in sigmas if row["method"] not in ("integral", "network")]
        content.append(Figure(f"methods-{detector}", caption, partial(figures.precision_by_method, drawn)))
        aucs = _where(tables["auc"], detector=detector, trained_on=detector, current=study.current)
        caption = f"AUC of scalar against pseudoscalar, with {detector} pions."
        content.append(
            Table(
                f"auc-{detector}", caption, *_pivot(aucs, [_METHOD, _INPUTS], "channel", "auc", "stat_error")
            )
        )
    return Section("The methods side by side", content)


def _toys(study: TauStudy, tables: Tables) -> Section:
    columns = [
        Column("data", "Toys drawn with"),
        Column("true_degrees", "φ [°]"),
        _number("bias_degrees", "Bias [°]"),
        _number("spread_degrees", "Spread [°]"),
        _number("coverage", "Coverage"),
        _number("shift_degrees", "Shift [°]"),
    ]
    caption = (
        f"{study.sizes.toys:,} toy experiments for each row, drawn from one half of the test events and "
        "fitted with nominal templates from the other. The rows share those halves, so their biases move "
        "together. Coverage should be 0.683. The shift is the part of the bias that the other current or "
        "the worse resolutions cause."
    )
    return Section("Toy experiments", [Table("toys", caption, columns, tables["toys"])])


def _paper_rows(study: TauStudy, tables: Tables, cells: dict[str, dict[str, str]]) -> list[Row]:
    """A row for each network's features. `cells` maps a column to the row of `auc` that fills it."""
    networks, rows = _where(tables["auc"], method="paper-nn"), []
    for channel, features in dict.fromkeys((str(row["channel"]), str(row["inputs"])) for row in networks):
        row: Row = {"channel": channel, "inputs": features}
        for column, labels in cells.items():
            row[f"{column}_paper"] = published_auc(channel, features, column)
            for match in _where(networks, channel=channel, inputs=features, **labels):
                row |= {
                    column: match["auc"],
                    f"{column}_error": match["stat_error"],
                    f"{column}_syst": match["syst_error"],
                }
        rows.append(row)
    return rows


def _table_1(study: TauStudy, tables: Tables) -> Section:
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
        _CHANNEL,
        Column("inputs", "Features"),
        _number("exact", "Exact"),
        Column("exact_paper", "Paper", format=".4f"),
        _number("smeared", "Smeared"),
        Column("smeared_syst", "± smearing", format=".5f"),
        Column("smeared_paper", "Paper", format=".4f"),
        _number("crossed", "Smeared-trained on exact"),
    ]
    sizes = study.sizes
    caption = (
        "Table 1. AUC of scalar against pseudoscalar, beside the paper's. Errors come from "
        f"{sizes.bootstrap_replicas:,} bootstrap replicas and {sizes.smearing_seeds} smearing seeds."
    )
    training = (
        f"These networks are at {study.scale} scale: {len(sizes.paper_layers)} layers of up to "
        f"{max(sizes.paper_layers)} nodes, trained for {sizes.paper_epochs} epochs "
        f"({sizes.paper_epochs_a1_a1} for a1-a1) on {sizes.training_events:,} events before the cuts. The "
        "paper has 6 layers of 300, 50 and 70 epochs, and 1,000,000 events. Less training gives a lower "
        "AUC."
    )
    return Section(
        "Scalar against pseudoscalar",
        [training, Table("table-1", caption, columns, _paper_rows(study, tables, cells))],
    )


def _table_2(study: TauStudy, tables: Tables) -> Section:
    detector, currents = study.paper.detectors[0], [study.current, *study.alternative_currents]
    cells: dict[str, dict[str, str]] = {
        name: {"detector": detector, "trained_on": detector, "current": name} for name in currents
    }
    columns = [_CHANNEL, Column("inputs", "Features")]
    for name in currents:
        columns += [
            _number(name, figures.CURRENT_LABELS[name]),
            Column(f"{name}_paper", "Paper", format=".3f"),
        ]
    caption = (
        f"Table 2. Networks trained with the {figures.CURRENT_LABELS[study.current]} current on {detector} "
        "pions, on test events reweighted to each current. The columns share their events, so their "
        "differences are better known than their errors."
    )
    return Section(
        "Other three-pion currents", [Table("table-2", caption, columns, _paper_rows(study, tables, cells))]
    )


def _paper_figures(study: TauStudy, histograms: dict[str, Any]) -> Section:
    def figure(number: int, caption: str, panels: dict[str, Any]) -> Figure:
        return Figure(
            f"figure-{number}",
            f"Figure {number}. {caption}",
            partial(figures.current_comparison, panels, study.current),
        )

    content = [
        figure(1, "Masses in τ → 3πν, for selected events.", next(iter(histograms.values()))["masses"])
    ]
    for number, channel in ((2, "a1-rho"), (3, "a1-a1")):
        if channel in histograms:
            caption = (
                f"Acoplanarities in {channel}, for y₁y₂ > 0. Every pair of candidate planes makes an entry."
            )
            content.append(figure(number, caption, histograms[channel]["acoplanarities"]))
    scores = {title: panel for channel in histograms.values() for title, panel in channel["scores"].items()}
    return Section(
        "Distributions",
        [*content, figure(4, f"The score of the {study.paper.feature_sets[0]} network.", scores)],
    )


def _samples(study: TauStudy, tables: Tables) -> Section:
    oracles = [row | {"events": "before the cuts"} for row in tables["oracle_before_cuts"]]
    oracles += [
        row | {"events": f"selected, {row['detector']} pions"}
        for row in _where(tables["auc"], method="oracle")
    ]
    caption = f"The oracle: the AUC with true neutrinos. The paper quotes {ORACLE} after its cuts."
    counts = [
        _CHANNEL,
        Column("detector", "Pions"),
        Column("generated", "Generated"),
        Column("selected", "Selected"),
        _number("acceptance", "Acceptance"),
    ]
    content: list[str | Table | Figure] = [
        f"gg → H at {study.production.energy / 1000:g} TeV. The training, validation and test samples each "
        f"reuse their own {study.sizes.higgs_momenta:,} Higgs momenta, and every error treats events that "
        "share one as a group.",
        Table(
            "oracle", caption, *_pivot(oracles, [Column("events", "Events")], "channel", "auc", "stat_error")
        ),
        Table("samples", "The test samples.", counts, _where(tables["samples"], split="test")),
    ]
    chosen = [row for row in tables["models"] if row["choice"]]
    columns = [_CHANNEL, _METHOD, _INPUTS, Column("trained_on", "Pions"), Column("choice", "Choice")]
    return Section(
        "Samples and choices",
        [*content, Table("choices", "What the validation events chose.", columns, chosen)],
    )
