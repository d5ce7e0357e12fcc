"""The sections on the samples, the preselections and the paper's counting of couplings."""

from collections.abc import Iterable
from functools import partial

from yukawalab.analyses.couplings.channels.channel import Published
from yukawalab.analyses.couplings.decays import HIGGS_DECAYS, TO_JETS
from yukawalab.analyses.couplings.fit import decorrelation
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.analyses.couplings.methods.method import Prominence
from yukawalab.analyses.couplings.report import selection_figures
from yukawalab.analyses.couplings.result_tables import BACKGROUND_RATIO, METHOD, YIELDS
from yukawalab.arrays import Mask
from yukawalab.config.dijet import DijetStudy
from yukawalab.report.content import Column, Figure, Row, Section, Table, Tables
from yukawalab.report.tables import cell

STATUS = Column("status", "Status")
SELECTION_COLUMNS = [METHOD, *YIELDS]
QUANTITIES = {decay.name: f"δμ_{decay.name}" for decay in TO_JETS if not decay.has_limit} | {
    decay.name: f"μ_{decay.name} limit" for decay in TO_JETS if decay.has_limit
}
UNPUBLISHED = Published("No paper gives numbers for this channel.", {}, {}, {}, {})


def published(yields: Yields) -> Published:
    return yields.channel.published or UNPUBLISHED


def in_figures(yields: Yields, methods: Iterable[str]) -> list[str]:
    """The prominent ones of these methods, or else the first few."""
    methods = list(methods)
    return [name for name in methods if yields.methods[name].prominence is Prominence.ALL_FIGURES] or methods[:3]


def labels_of(study: DijetStudy) -> dict[str, str]:
    return {name: process.label or name for name, process in study.active_processes.items()}


def side_by_side(rows: list[Row], down: str, across: str, value: str, error: str) -> list[Row]:
    """A row for each `down`, with a column named for each `across`."""
    table: dict[object, Row] = {}
    for row in rows:
        entry = (
            row[value] if row.get("upper_limit") is None else f"< {cell(row, Column('upper_limit', '', format=',.0f'))}"
        )
        table.setdefault(row[down], {down: row[down]}).update({f":{row[across]}": entry, f"±{row[across]}": row[error]})
    return list(table.values())


def columns_across(headings: dict[str, str]) -> list[Column]:
    return [Column(f":{key}", heading, f"±{key}") for key, heading in headings.items()]


def samples_section(yields: Yields, tables: Tables) -> Section:
    labels = labels_of(yields.study)
    rows = [
        row
        | {
            "label": labels[str(row["process"])],
            "paper": published(yields).cross_sections_fb.get(str(row["process"])),
        }
        for row in tables["samples"]
    ]
    columns = [
        Column("label", "Process"),
        Column("isr", "ISR"),
        Column("cross_section_fb", "σ [fb]", "cross_section_fb_error"),
        Column("paper", "Paper's σ [fb]"),
        Column("generated", "Generated"),
        Column("simulated", "Showered"),
        Column("sampled_luminosity_inv_fb", "Generated L [fb⁻¹]", format=",.0f"),
        Column("effective_luminosity_inv_fb", "Effective L [fb⁻¹]", format=",.1f"),
    ]
    caption = (
        "Cross sections and simulated samples (the paper's Table I). The effective luminosity is that of a whole "
        "weighted sample; with importance sampling, its signal-like part has the generated luminosity. "
    )
    table = Table("samples", caption + published(yields).setting, columns, rows)
    return Section("Samples", [table, *yields.channel.wording.on_samples])


def cut_flow_section(yields: Yields, tables: Tables) -> Section:
    labels = labels_of(yields.study)
    rows: list[Row] = []
    for index, ours in enumerate(side_by_side(tables["cut_flow"], "cut", "process", "events", "events_error")):
        paper: Row = {f":{name}": flow[index] for name, flow in published(yields).cut_flow.items()}
        rows.append(ours | {"source": "ours"})
        if paper:
            rows.append(paper | {"cut": "", "source": "paper"})
    columns = [Column("cut", "Cut"), Column("source", ""), *columns_across(labels)]
    caption = "Events after each cut (the paper's Table II); < is a 95% limit where none is left. "
    caption += published(yields).setting
    return Section(
        "Cuts",
        [
            Table("cut_flow", caption, columns, rows),
            *yields.channel.wording.on_cuts,
            Figure(
                "variables",
                "The variables of the cuts before any cut, each process scaled to one. Bands are MC errors.",
                partial(selection_figures.input_variables, yields, labels),
            ),
        ],
    )


def selections_section(yields: Yields, tables: Tables) -> Section:
    paper_keys = ("paper_signal", "paper_background", "paper_significance")
    rows = [
        row | dict(zip(paper_keys, published(yields).selections.get(str(row["method"]), ()), strict=False))
        for row in tables["selections"]
    ]
    columns = [
        *SELECTION_COLUMNS,
        Column("dijet_significance", "The same, H → jj alone", "dijet_significance_error"),
        *(
            Column(key, heading)
            for key, heading in zip(paper_keys, ("Paper's S", "Paper's B", "Paper's S/√(S+B)"), strict=True)
        ),
        STATUS,
    ]
    content: list[str | Table | Figure] = [
        Table(
            "selections",
            f"Each selection at its threshold for the significance (the paper's Table III). The signal "
            f"counts every Higgs decay; for H → jj alone the others count as background. "
            f"{published(yields).setting}",
            columns,
            rows,
        ),
        "Each event is scored by a model that did not learn from it, and selected by a threshold that was chosen on "
        "other events.",
        *(method.description for method in yields.methods.values() if method.description),
        Figure(
            "signal_background",
            "Signal against background as the threshold moves (the paper's Figure 1). "
            "Markers are the chosen selections.",
            partial(selection_figures.signal_against_background, yields, tables["selections"]),
        ),
        Table(
            "composition",
            "The selected events by process; < is a 95% limit where none is left.",
            [METHOD, *columns_across(labels_of(yields.study))],
            side_by_side(tables["composition"], "method", "process", "events", "events_error"),
        ),
        Table(
            "efficiencies",
            "Is the selection flavour-blind? Its efficiency for each Higgs decay.",
            [METHOD, *columns_across({decay.name: decay.name for decay in HIGGS_DECAYS})],
            side_by_side(tables["efficiencies"], "method", "decay", "efficiency", "error"),
        ),
        Figure(
            "dijet_mass",
            "The dijet mass after each selection. Bands are MC errors.",
            partial(selection_figures.dijet_mass, yields, in_figures(yields, yields.methods)),
        ),
    ]
    if "matched_signal" in tables:
        columns = [*SELECTION_COLUMNS, BACKGROUND_RATIO, STATUS]
        caption = "The background at the FCNN's signal yield."
        content.append(Table("matched_signal", caption, columns, tables["matched_signal"]))
    return Section("Selections", content)


def training_section(yields: Yields, tables: Tables) -> Section:
    sizes = yields.study.sizes
    content: list[str | Table | Figure] = []
    methods = in_figures(yields, yields.scores)
    caption = (
        "The first fold's model on events that it learnt from, and on events that it did not. Bands are MC errors."
    )
    content.append(Figure("scores", caption, partial(selection_figures.training_against_test, yields, methods)))
    if tables.get("cnn_accuracy"):
        caption = "The CNN's accuracy by epoch, at a threshold of 0.5: the mean over the folds, with its error."
        content += [
            f"At this scale the CNN has {sizes.cnn_filters} filters in each convolution, for the paper's 200, and "
            f"trains on at most {sizes.cnn_events:,} events. While its accuracy still rises, "
            "its results understate the method.",
            Figure("cnn_accuracy", caption, partial(selection_figures.accuracy_by_epoch, tables["cnn_accuracy"])),
        ]
    return Section("Training", content)


def paper_couplings_section(yields: Yields, tables: Tables) -> Section:
    rows = [
        row
        | {
            "quantity": QUANTITIES[str(row["decay"])],
            "paper": published(yields).couplings.get(str(row["method"]), {}).get(str(row["decay"])),
        }
        for row in tables["couplings"]
        if "paper_counting" in row
    ]
    columns = [
        METHOD,
        Column("quantity", "Quantity"),
        Column("value", "Best threshold for it", "error"),
        Column("at_significance_threshold", "Threshold for significance", "at_significance_threshold_error"),
        Column("paper_counting", "The same, paper's counting and limit", "paper_counting_error"),
        Column("paper", "Paper"),
        STATUS,
    ]
    caption = (
        f"Statistical precisions (1σ) and 95% limits with the paper's fixed tag rates (its Table IV). "
        f"{published(yields).setting}"
    )
    counting = (
        "We count each Higgs event by its true decay. The paper's counting takes every selected Higgs event for a "
        "decay to two jets, which overstates the signal. Our limits on μ_ss are median CLs limits if μ_ss is in truth "
        "zero, as in the fit. The columns with the paper's counting and the paper's values have its form, "
        "1 + 1.96 δμ, which takes the true μ_ss as one."
    )
    return Section("Couplings with fixed tag rates", [Table("couplings", caption, columns, rows), counting])


def decorrelation_section(yields: Yields, tables: Tables, selected: Mask) -> Section:
    low, high = decorrelation.PEAK
    caption = f"The decorrelated selection, counted between {low:g} and {high:g} GeV."
    return Section(
        "A selection for a sideband fit",
        [
            "This form of the preselection keeps the same fraction of the background at every dijet mass. It pays "
            "for a smooth background under the peak with a lower significance.",
            Table("decorrelated", caption, [*SELECTION_COLUMNS, STATUS], tables["decorrelated"]),
            Figure(
                "sculpting",
                "The shape of the background's dijet mass. Bands are MC errors.",
                partial(selection_figures.sculpting, yields, selected),
            ),
        ],
    )
