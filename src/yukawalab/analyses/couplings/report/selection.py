"""The sections on the samples, the preselections and the paper's counting of couplings."""

from functools import partial

from yukawalab.analyses.couplings.fit import decorrelation
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.analyses.couplings.productions import DECAYS
from yukawalab.analyses.couplings.report import published, selection_figures
from yukawalab.arrays import Mask
from yukawalab.config.dijet import DijetStudy
from yukawalab.report.content import Column, Figure, Row, Section, Table, Tables
from yukawalab.report.tables import cell

METHOD = Column("method", "Method")
STATUS = Column("status", "Status")
SELECTION_COLUMNS = [
    METHOD,
    Column("signal", "Signal", "signal_error"),
    Column("background", "Background", "background_error"),
    Column("significance", "S/√(S+B)", "significance_error"),
]
QUANTITIES = {"bb": "δμ_bb", "cc": "δμ_cc", "gg": "δμ_gg", "ss": "μ_ss limit"}
PAPER_SETTING = "The paper's numbers are for 250 GeV and 250 fb⁻¹, without initial-state radiation."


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


def samples_section(study: DijetStudy, tables: Tables) -> Section:
    labels = labels_of(study)
    rows = [
        row
        | {
            "label": labels[str(row["process"])],
            "paper": published.CROSS_SECTIONS_FB.get(str(row["process"])),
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
    limits = (
        "Pythia's processes leave out two things. The interference of Z(νν)H with WW fusion is at most a few per cent "
        "of the signal. ννZ from W exchange has 33 fb at 240 GeV in the FCC's production list; its Z → qq resembles "
        "ZZ → ννqq, at about a tenth of that rate. These sizes are estimates, and are not in any number here. Samples "
        "from full matrix elements can be given as LHE files."
    )
    return Section("Samples", [Table("samples", caption + PAPER_SETTING, columns, rows), limits])


def cut_flow_section(yields: Yields, tables: Tables) -> Section:
    labels = labels_of(yields.study)
    rows: list[Row] = []
    for place, ours in enumerate(side_by_side(tables["cut_flow"], "cut", "process", "events", "events_error")):
        paper: Row = {f":{name}": flow[place] for name, flow in published.CUT_FLOW.items()}
        rows += [ours | {"source": "ours"}, paper | {"cut": "", "source": "paper"}]
    columns = [Column("cut", "Cut"), Column("source", ""), *columns_across(labels)]
    caption = f"Events after each cut (the paper's Table II); < is a 95% limit where none is left. {PAPER_SETTING}"
    return Section(
        "Cuts",
        [
            Table("cut_flow", caption, columns, rows),
            "The eνW and eeZ columns are not comparable with the paper's. Pythia makes them from a photon that a "
            "beam radiates, so they always have initial-state radiation and cover only events with an electron "
            "lost in the beam pipe. The paper's cross section for qq is one with radiation.",
            Figure(
                "variables",
                "The paper's eight variables before any cut, each process scaled to one. Bands are MC errors.",
                partial(selection_figures.input_variables, yields, labels),
            ),
        ],
    )


def selections_section(yields: Yields, tables: Tables) -> Section:
    paper_keys = ("paper_signal", "paper_background", "paper_significance")
    rows = [
        row | dict(zip(paper_keys, published.SELECTIONS.get(str(row["method"]), ()), strict=False))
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
    main = [method for method in ("cuts", "bdt", "fcnn", "best") if method in yields.selected] or [*yields.selected][:3]
    content: list[str | Table | Figure] = [
        Table(
            "selections",
            f"Each selection at its threshold for the significance (the paper's Table III). The signal "
            f"counts every Higgs decay; for H → jj alone the others count as background. {PAPER_SETTING}",
            columns,
            rows,
        ),
        "Each event is scored by a model that did not learn from it, and judged by a threshold that was chosen on "
        "other events. The method fcnn-4-layers, where present, has four hidden layers for the paper's nine; "
        "cnn-4-colours adds the b tag to the images; fcnn-recoil has the true recoil mass for the paper's M_miss.",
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
            [METHOD, *columns_across({decay: decay for decay in DECAYS})],
            side_by_side(tables["efficiencies"], "method", "decay", "efficiency", "error"),
        ),
        Figure(
            "dijet_mass",
            "The dijet mass after each selection. Bands are MC errors.",
            partial(selection_figures.dijet_mass, yields, main),
        ),
    ]
    if "matched_signal" in tables:
        columns = [*SELECTION_COLUMNS, Column("ratio", "Background / FCNN's", "ratio_error"), STATUS]
        content.insert(
            3,
            Table(
                "matched_signal",
                "The background at the FCNN's signal yield.",
                columns,
                tables["matched_signal"],
            ),
        )
    return Section("Selections", content)


def training_section(yields: Yields, tables: Tables) -> Section:
    sizes, content = yields.study.sizes, list[str | Table | Figure]()
    methods = [m for m in ("bdt", "fcnn", "cnn", "best") if m in yields.scores] or [*yields.scores][:3]
    caption = (
        "The first fold's model on events that it learnt from, and on events that it did not. Bands are MC errors."
    )
    content.append(Figure("scores", caption, partial(selection_figures.training_against_test, yields, methods)))
    if tables.get("cnn_accuracy"):
        caption = "The CNN's accuracy by epoch, at a threshold of 0.5: the mean over the folds, with its error."
        content += [
            f"At this scale the CNN has {sizes.cnn_filters} filters in each convolution, for the paper's 200, and "
            f"trains for {sizes.cnn_epochs} epochs on at most {sizes.cnn_events:,} events. While its accuracy still "
            "rises, its results understate the method.",
            Figure("cnn_accuracy", caption, partial(selection_figures.accuracy_by_epoch, tables["cnn_accuracy"])),
        ]
    return Section("Training", content)


def paper_couplings_section(tables: Tables) -> Section:
    rows = [
        row
        | {
            "quantity": QUANTITIES[str(row["decay"])],
            "paper": published.COUPLINGS.get(str(row["method"]), {}).get(str(row["decay"])),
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
        f"Statistical precisions (1σ) and 95% limits with the paper's fixed tag rates (its Table IV). {PAPER_SETTING}"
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
            "This form of the preselection keeps the same share of the background at every dijet mass. It pays for "
            "a smooth background under the peak with a lower significance.",
            Table("decorrelated", caption, [*SELECTION_COLUMNS, STATUS], tables["decorrelated"]),
            Figure(
                "sculpting",
                "The shape of the background's dijet mass. Bands are MC errors.",
                partial(selection_figures.sculpting, yields, selected),
            ),
        ],
    )
