"""The page of a tau study: the mixing angle, the paper's results, or both, and then its samples."""

from yukawalab.analyses.tau_cp.baseline.histograms import ChannelHistograms
from yukawalab.analyses.tau_cp.baseline.network import PAPER_NETWORK
from yukawalab.analyses.tau_cp.estimators.oracle import ORACLE
from yukawalab.analyses.tau_cp.report import mixing_angle, paper
from yukawalab.analyses.tau_cp.report.layout import by_channel, where
from yukawalab.analyses.tau_cp.report.paper_values import ORACLE_AUC
from yukawalab.analyses.tau_cp.result_tables import CHANNEL, DETECTOR, INPUTS, METHOD
from yukawalab.config.tau import TauStudy
from yukawalab.report.content import Column, Figure, Report, Section, Table, Tables
from yukawalab.report.result_table import measured

CITATIONS = (
    "Deep learning approach to the Higgs boson CP measurement in H → ττ decay and associated systematics, "
    "arXiv:1706.07983",
    "The hadronic currents are those of TAUOLA, arXiv:1609.04617",
    "Higgs production is simulated with Pythia 8",
)


def build_report(study: TauStudy, tables: Tables, histograms: dict[str, ChannelHistograms]) -> Report:
    builders = {"intervals": mixing_angle.answer, "mixing_angle": mixing_angle.methods, "toys": mixing_angle.toys}
    sections = [build(study, tables) for name, build in builders.items() if name in tables]
    if study.paper.target == "classes" and where(tables["auc"], method=PAPER_NETWORK.name):
        sections += [paper.table_1(study, tables), paper.table_2(study, tables)]
    if histograms:
        sections.append(paper.paper_figures(study, histograms))
    return Report("The CP nature of the Higgs boson in H → ττ", [*sections, _samples(study, tables)], CITATIONS)


def _samples(study: TauStudy, tables: Tables) -> Section:
    content: list[str | Table | Figure] = []
    if generated := [channel for channel in study.channels if not study.sample_of(channel)]:
        content.append(
            f"We generated {', '.join(generated)}: gg → H at {study.production.energy / 1000:g} TeV. The training, "
            f"validation and test samples each reuse their own {study.sizes.higgs_momenta:,} Higgs momenta, and every "
            "error treats events that share one as a group."
        )
    if "files" in tables:
        columns = [Column("sample", "Sample"), Column("events", "Events"), Column("outcome", "Outcome")]
        caption = (
            "The events of your files. Those that are not “ok” were left out. Without sum_weights, a channel's "
            "acceptance is that of our cuts on the files as they are."
        )
        content.append(Table("files", caption, columns, tables["files"]))

    oracles = [row | {"events": "before the cuts"} for row in tables["oracle_before_cuts"]]
    oracles += [
        row | {"events": f"selected, {row['detector']} pions"} for row in where(tables["auc"], method=ORACLE.name)
    ]
    caption = f"The oracle: the AUC with true neutrinos. The paper quotes {ORACLE_AUC} after its cuts."
    content.append(
        Table(
            "oracle", caption, *by_channel(oracles, [Column("events", "Events")], study.channels, "auc", "stat_error")
        )
    )

    counts = [
        Column("generated", "Before the cuts"),
        Column("selected", "Selected"),
        measured("acceptance", "Acceptance"),
    ]
    columns = [CHANNEL, DETECTOR, *counts]
    content.append(Table("samples", "The test samples.", columns, where(tables["samples"], split="test")))

    chosen = [row for row in tables["models"] if row["choice"]]
    if chosen:
        columns = [CHANNEL, METHOD, INPUTS, Column("trained_on", "Pions"), Column("choice", "Choice")]
        content.append(Table("choices", "What the validation events chose, where there was a choice.", columns, chosen))
    return Section("Samples and choices", content)
