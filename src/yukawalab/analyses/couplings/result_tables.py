"""The tables of a dijet study's results.json that hold results with errors."""

from yukawalab.report.content import Column, Row
from yukawalab.report.result_table import ResultTable, measured, never

METHOD = Column("method", "Method")
DECAY = Column("decay", "Decay")
PROCESS = Column("process", "Process")
PRECISIONS = (Column("value", "Statistical", "error"), measured("with_systematics", "With systematics"))
YIELDS = (measured("signal", "Signal"), measured("background", "Background"), measured("significance", "S/√(S+B)"))


def _is_learnt(row: Row) -> bool:
    return row["method"] != "cuts"


COUPLINGS = ResultTable("couplings", (METHOD, DECAY), PRECISIONS, _is_learnt)
KAPPAS = ResultTable("kappas", (Column("coupling", "Coupling"),), PRECISIONS)
LUMINOSITY = ResultTable("luminosity", (Column("luminosity_inv_fb", "Luminosity", unit="fb⁻¹"), DECAY), PRECISIONS)
SELECTIONS = ResultTable("selections", (METHOD,), YIELDS, _is_learnt)
MATCHED_SIGNAL = ResultTable("matched_signal", (METHOD,), (measured("ratio", "Background / FCNN's"),))
DECORRELATED = ResultTable("decorrelated", (METHOD,), YIELDS)
COMPOSITION = ResultTable("composition", (METHOD, PROCESS), (measured("events", "Events"),), _is_learnt)
EFFICIENCIES = ResultTable("efficiencies", (METHOD, DECAY), (Column("efficiency", "Efficiency", "error"),), _is_learnt)
CUT_FLOW = ResultTable("cut_flow", (Column("cut", "Cut"), PROCESS), (measured("events", "Events"),), never)
TAGGING = ResultTable(
    "tagging",
    (Column("flavour", "Jets"), Column("against", "Against"), Column("mistag", "Mistag rate")),
    (Column("efficiency", "Efficiency", "error"),),
)
RESULT_TABLES = (
    COUPLINGS, KAPPAS, LUMINOSITY, SELECTIONS, MATCHED_SIGNAL, DECORRELATED, COMPOSITION, EFFICIENCIES, CUT_FLOW,
    TAGGING,
)  # fmt: skip
