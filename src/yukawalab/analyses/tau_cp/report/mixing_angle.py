"""The mixing angle: the interval, the methods side by side, and the toys."""

from functools import partial

from yukawalab.analyses.tau_cp.colliders.pp.simulation import TRACKER_TWIST
from yukawalab.analyses.tau_cp.estimators.registry import all_methods, method_named
from yukawalab.analyses.tau_cp.fit.fitting import COMBINED
from yukawalab.analyses.tau_cp.report import figures
from yukawalab.analyses.tau_cp.report.layout import by_channel, where
from yukawalab.analyses.tau_cp.result_tables import CHANNEL, INPUTS, INTERVALS, METHOD
from yukawalab.config.tau import TauStudy
from yukawalab.report.content import Column, Figure, Row, Section, Table, Tables
from yukawalab.report.result_table import measured
from yukawalab.report.tables import with_error

NO_BACKGROUND = (
    "There is no background in any of these numbers, and no trigger or tau identification. They are the "
    "limit that the signal and the detector set; a real analysis of as many signal events will do worse."
)


def answer(study: TauStudy, tables: Tables) -> Section:
    assert study.fit is not None
    fit, measurement = study.fit, study.measurements[study.fit.measurement]
    (combined,) = where(tables["intervals"], channel=COMBINED)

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
        CHANNEL,
        Column("events", "Events", format=".0f"),
        *INTERVALS.values,
        Column("status", "Status"),
    ]
    currents = ", ".join(figures.CURRENT_LABELS[name] for name in study.alternative_currents) or "none"
    caption = (
        "Expected 68% intervals. The events are shared by branching ratio and acceptance. The nuisance "
        f"parameters are the other currents ({currents}) and {fit.resolution_uncertainty:.0%} on all resolutions. "
        "These are CP-even, so by symmetry they cannot move φ from 0, and say nothing of a real systematic error."
    )
    if measurement.detector == "smeared":
        caption += (
            " One more is CP-odd, and can: a twist of the tracker about the beam, which we assume to be "
            f"{1e3 * TRACKER_TWIST:g} mrad for each unit of η."
        )
    if reconstructed := [channel for channel in study.channels if study.is_reconstructed(channel)]:
        caption += f" The reconstructed events of {', '.join(reconstructed)} have no such variations."
    content: list[str | Table | Figure] = [
        summary,
        NO_BACKGROUND,
        Table("intervals", caption, columns, tables["intervals"]),
    ]
    if tables["scan"]:
        draw = partial(figures.likelihood_scans, tables["scan"], fit.true_degrees)
        caption = (
            "The expected profile likelihood. Dotted lines mark 68% and 95%. Unlike the table, it is not corrected "
            "for the templates' noise, which raises it slightly."
        )
        content.append(Figure("scan", caption, draw))
    return Section("The mixing angle", content)


def methods(study: TauStudy, tables: Tables) -> Section:
    content: list[str | Table | Figure] = [
        "All methods see the same test events and use the same template fit. “integral” is the neutrino "
        "integral, “network” is the stand-alone network, and “best” is the network, with or without the "
        "integral, that did best on the validation events. The oracle knows the true neutrinos.",
        "The first rows are what analysts use today. Each may fall back on a tau's decay plane or on a collinear "
        "neutrino where that does better; the last table says where. “paper-nn” has the paper's network and "
        "features, and learns the three coefficients so that it can tell φ from −φ. A dash marks a channel that a "
        "method does not cover or in which it shows no sensitivity; such events still count in “combined”.",
    ]
    if not study.fit:
        content.append(NO_BACKGROUND)
    for detector in ("smeared", "exact"):
        sigmas = _in_order(where(tables["mixing_angle"], detector=detector))
        if not sigmas:
            continue
        order = [*study.channels, *(str(row["channel"]) for row in sigmas if row["channel"] != COMBINED), COMBINED]
        channels = list(dict.fromkeys(order))
        caption = f"σ(φ) in degrees at φ = 0, for 1,000 selected events, with {detector} pions."
        drawn = [row for row in sigmas if method_named(str(row["method"])).marker and row["sigma_degrees"]]
        if drawn:
            content.append(
                Figure(f"methods-{detector}", caption, partial(figures.precision_by_method, drawn, channels))
            )
        aucs = _in_order(where(tables["auc"], detector=detector, trained_on=detector, current=study.current))
        combinations = channels[len(study.channels) :]
        labels = [METHOD, INPUTS]
        together = by_channel(sigmas, labels, combinations, "sigma_degrees", "error")
        alone = by_channel(sigmas, labels, study.channels, "sigma_degrees", "error")
        auc_caption = f"AUC of scalar against pseudoscalar, with {detector} pions."
        content += [
            Table(f"mixing-angle-combined-{detector}", f"{caption} Channels together.", *together),
            Table(f"mixing-angle-{detector}", f"{caption} Each channel alone.", *alone),
            Table(f"auc-{detector}", auc_caption, *by_channel(aucs, labels, study.channels, "auc", "stat_error")),
        ]
    return Section("The methods side by side", content)


def _in_order(rows: list[Row]) -> list[Row]:
    names = [method.name for method in all_methods()]
    return sorted(rows, key=lambda row: (names.index(str(row["method"])), str(row["inputs"])))


def toys(study: TauStudy, tables: Tables) -> Section:
    columns = [
        Column("data", "Toys drawn with"),
        Column("true_degrees", "φ [°]"),
        measured("bias_degrees", "Bias [°]"),
        measured("spread_degrees", "Spread [°]"),
        measured("coverage", "Coverage"),
        measured("shift_degrees", "Shift [°]"),
    ]
    caption = (
        f"{study.sizes.toys:,} toy experiments for each row, drawn from one half of the test events and "
        "fitted with nominal templates from the other. The rows share those halves, so their biases move "
        "together. Coverage should be 0.683. The shift is the part of the bias that the other current or "
        "detector causes. At 0° and 90° it is zero by symmetry for all but the tracker's twist."
    )
    return Section("Toy experiments", [Table("toys", caption, columns, tables["toys"])])
