"""The sections on the jet tagger and the fit of all couplings."""

from collections.abc import Iterable, Sequence
from functools import partial

import matplotlib.figure
import numpy as np

from yukawalab.analyses.couplings.baseline.counting import WITH_PAPER_RATES, WITH_TAGGER_CUT
from yukawalab.analyses.couplings.channels.channel import Channel
from yukawalab.analyses.couplings.decays import HIGGS_DECAYS
from yukawalab.analyses.couplings.fit.templates import Histograms
from yukawalab.analyses.couplings.methods.method import Method
from yukawalab.analyses.couplings.report.selection import QUANTITIES, STATUS, columns_across, side_by_side
from yukawalab.analyses.couplings.result_tables import EFFICIENCY, STATISTICAL, WITH_SYSTEMATICS
from yukawalab.config.dijet_catalogue import PRESELECTION
from yukawalab.report.content import Column, Figure, Row, Section, Table, Tables
from yukawalab.report.style import COLOURS, panels
from yukawalab.tagging.performance import TaggedJets

LAST_STEPS = {
    WITH_PAPER_RATES: "Our preselection",
    WITH_TAGGER_CUT: "Our tagger, one bin",
    PRESELECTION: "The event classifier and the full fit",
}


def fitted_couplings(tables: Tables) -> list[Row]:
    rows = [row for row in tables["couplings"] if row["method"] == PRESELECTION]
    return [row | {"quantity": QUANTITIES[str(row["decay"])]} for row in rows]


def steps_section(methods: Iterable[Method], tables: Tables) -> Section:
    weakest_first = sorted(methods, key=lambda method: method.rank)
    steps = {method.name: method.step for method in weakest_first if method.step} | LAST_STEPS
    rows = [
        row | {"step": step} for method, step in steps.items() for row in tables["couplings"] if row["method"] == method
    ]
    table = side_by_side(rows, "step", "decay", "value", "error")
    caption = (
        "Statistical precisions, on the same events. Each row adds one change to the row above, and has its own "
        "best thresholds."
    )
    return Section(
        "Where the gain comes from",
        [Table("steps", caption, [Column("step", "Change"), *columns_across(QUANTITIES)], table)],
    )


def tagger_section(channel: Channel, tables: Tables, jets: TaggedJets) -> Section:
    columns = [
        Column("flavour", "Jets"),
        Column("against", "Against"),
        EFFICIENCY,
        Column("other_tune", "With the other tune", "other_tune_error"),
        STATUS,
    ]
    rows = [row for row in tables["tagging"] if row["mistag"] == 0.01]
    return Section(
        "Jet tagging",
        [
            "A transformer reads the measured particles of each jet: momenta, impact parameters, ionisation, time "
            f"of flight and lepton tags. It learns from {channel.wording.signal} events of its own, and is tested on "
            "others.",
            Figure(
                "tagging",
                "The mistag rate against the efficiency, down to ten mistagged test jets.",
                partial(_tagger_curves, jets),
            ),
            Table(
                "tagging",
                "Efficiencies at 1% mistag. The threshold is set anew for the other hadronisation tune.",
                columns,
                rows,
            ),
        ],
    )


def fit_section(tables: Tables, histograms: Histograms) -> Section:
    fitted = {str(row["decay"]): f"μ_{row['decay']}" for row in tables["correlations"]}
    columns = [
        Column("quantity", "Quantity"),
        STATISTICAL,
        WITH_SYSTEMATICS,
        Column("with_our_mc_statistics", "With our MC statistics instead", format=".3g"),
        Column("bias_from_mc", "Relative bias from template noise", format="z.1%"),
    ]
    by_decay = [Column(decay, heading, format=".2g") for decay, heading in fitted.items()]
    injection = [
        Column("decay", "Decay"),
        Column("injected", "Injected μ"),
        Column("fitted", "Mean fitted μ", "error"),
        STATUS,
    ]
    return Section(
        "The fit",
        [
            "A classifier sorts the tagged events into six categories, and each category into bins of purity. One "
            "likelihood fits the four signal strengths together. The limit on μ_ss is the median CLs limit at 95% "
            "if μ_ss is in truth zero. A strength that cannot be measured has no value, and still floats.",
            Figure(
                "templates",
                "Expected events in the fit's bins. Purity rises to the right within each category.",
                partial(_templates, histograms),
            ),
            Table(
                "fit",
                "The nuisances for MC statistics are those of the real experiment's simulation; the size of "
                "ours shows as the errors, and in the last two columns.",
                columns,
                fitted_couplings(tables),
            ),
            Table(
                "kappas",
                "Coupling modifiers, with a total width that moves with them. κ_b, κ_c, κ_s and κ_g float together. "
                "The production, and the partial widths of all other decays, are taken to be the Standard Model's.",
                [Column("coupling", "Coupling"), Column("kind", "Kind"), STATISTICAL, WITH_SYSTEMATICS, STATUS],
                tables["kappas"],
            ),
            Table(
                "correlations",
                "Correlations of the signal strengths, with systematics.",
                [Column("decay", ""), *by_decay],
                tables["correlations"],
            ),
            Table(
                "impacts",
                "What each nuisance adds, in quadrature, to the 1σ error of each strength.",
                [Column("nuisance", "Nuisance"), *by_decay],
                tables["impacts"],
            ),
            Figure(
                "luminosity",
                "Precision against luminosity. Bands are MC errors.",
                partial(_projection, tables["luminosity"]),
            ),
            Table(
                "injection",
                "Toy experiments drawn from the templates at other signal strengths.",
                injection,
                tables["injection"],
            ),
        ],
    )


def _tagger_curves(jets: TaggedJets) -> matplotlib.figure.Figure:
    figure, grid = panels(1, 3, height=3.4)
    rivals = ("light", "gluon", "s", "c", "b")
    for axes, flavour in zip(grid.flat, ("b", "c", "s"), strict=True):
        for colour, against in zip(COLOURS, rivals, strict=False):
            if against != flavour:
                wanted, unwanted = jets.separation(flavour, against)
                mistag = np.geomspace(min(10 / len(unwanted), 1), 1, 60)
                efficiency = [(wanted > threshold).mean() for threshold in np.quantile(unwanted, 1 - mistag)]
                axes.plot(efficiency, mistag, color=colour, label=against)
        axes.set(xlabel=f"Efficiency for {flavour} jets", ylabel="Mistag rate", yscale="log", xlim=(0, 1))
        axes.legend(title="Against", loc="upper left", ncols=2 if flavour == "s" else 1)
    return figure


def _templates(histograms: Histograms) -> matplotlib.figure.Figure:
    figure, ((axes,),) = panels(height=4.2)
    figure.set_figwidth(11)
    categories = histograms.bin_categories
    edges = np.arange(len(categories) + 1)
    background = np.sum([histograms.yields[name] for name in histograms.processes], axis=0)
    axes.stairs(background, edges, fill=True, color="#DDDDDD", label="Other processes")
    for colour, decay in zip(COLOURS, HIGGS_DECAYS, strict=False):
        axes.stairs(
            histograms.yields[decay.template],
            edges,
            color=colour,
            label=f"H → {decay.name}",
            baseline=None,
            linewidth=1.5,
        )
    names = list(dict.fromkeys(categories))
    for name in names:
        axes.axvline(categories.index(name), color="black", linewidth=0.6)
    axes.set_xticks([categories.index(name) + categories.count(name) / 2 for name in names], names)
    axes.set(yscale="log", ylim=(1e-2, None), xlim=(0, len(categories)), ylabel="Events", xlabel="Category")
    figure.legend(loc="outside right upper")
    return figure


def _projection(rows: Sequence[Row]) -> matplotlib.figure.Figure:
    figure, ((axes,),) = panels(height=4.4)
    for colour, decay in zip(COLOURS, dict.fromkeys(row["decay"] for row in rows), strict=False):
        own = [row for row in rows if row["decay"] == decay]
        luminosity = [row["luminosity_inv_fb"] for row in own]
        for column, line in ((STATISTICAL, "-"), (WITH_SYSTEMATICS, "--")):
            value, error = (np.array([row[str(key)] for row in own], float) for key in (column.key, column.error))
            label = QUANTITIES[str(decay)] if line == "-" else None
            axes.plot(luminosity, value, line, color=colour, label=label)
            axes.fill_between(luminosity, value - error, value + error, color=colour, alpha=0.2, linewidth=0)
    axes.plot([], [], "k--", label="With systematics")
    axes.set(xscale="log", yscale="log", xlabel="Luminosity [fb⁻¹]", ylabel="1σ on μ, or 95% limit")
    figure.legend(loc="outside right upper")
    return figure
