"""The tables of a dijet study's results.json that hold results with errors."""

from yukawalab.analyses.couplings.catalogue import methods_of
from yukawalab.config.dijet import DijetStudy
from yukawalab.report.content import Column, Row
from yukawalab.report.result_table import ResultTable, measured, never

METHOD = Column("method", "Method")
DECAY = Column("decay", "Decay")
PROCESS = Column("process", "Process")
STATISTICAL = Column("value", "Statistical", "error")
WITH_SYSTEMATICS = measured("with_systematics", "With systematics")
PRECISIONS = (STATISTICAL, WITH_SYSTEMATICS)
SIGNIFICANCE = measured("significance", "S/√(S+B)")
YIELDS = (measured("signal", "Signal"), measured("background", "Background"), SIGNIFICANCE)
BACKGROUND_RATIO = measured("ratio", "Background / FCNN's")
EVENTS = measured("events", "Events")
EFFICIENCY = Column("efficiency", "Efficiency", "error")


def result_tables(study: DijetStudy) -> list[ResultTable]:
    without_training = {method.name for method in methods_of(study) if method.classifier is None}

    def is_learnt(row: Row) -> bool:
        return row["method"] not in without_training

    luminosity = Column("luminosity_inv_fb", "Luminosity", unit="fb⁻¹")
    jets = (Column("flavour", "Jets"), Column("against", "Against"), Column("mistag", "Mistag rate"))
    return [
        ResultTable("couplings", (METHOD, DECAY), PRECISIONS, is_learnt),
        ResultTable("kappas", (Column("coupling", "Coupling"),), PRECISIONS),
        ResultTable("luminosity", (luminosity, DECAY), PRECISIONS),
        ResultTable("selections", (METHOD,), YIELDS, is_learnt),
        ResultTable("matched_signal", (METHOD,), (BACKGROUND_RATIO,)),
        ResultTable("decorrelated", (METHOD,), YIELDS),
        ResultTable("composition", (METHOD, PROCESS), (EVENTS,), is_learnt),
        ResultTable("efficiencies", (METHOD, DECAY), (EFFICIENCY,), is_learnt),
        ResultTable("cut_flow", (Column("cut", "Cut"), PROCESS), (EVENTS,), never),
        ResultTable("tagging", jets, (EFFICIENCY,)),
    ]
