"""The tables of a tau study's results.json that hold results with errors."""

from yukawalab.report.content import Column, Row
from yukawalab.report.result_table import ResultTable, measured, never

ORACLE_NAME = "oracle"  # the one method that rests on no training

CHANNEL = Column("channel", "Channel")
METHOD = Column("method", "Method")
INPUTS = Column("inputs", "Inputs")
DETECTOR = Column("detector", "Pions")
AUC_VALUE = Column("auc", "AUC", "stat_error")


def _is_learnt(row: Row) -> bool:
    return row["method"] != ORACLE_NAME


MIXING_ANGLE = ResultTable(
    "mixing_angle",
    (CHANNEL, METHOD, INPUTS, DETECTOR),
    (Column("sigma_degrees", "σ(φ)", "error", unit="°"),),
    _is_learnt,
)
INTERVALS = ResultTable(
    "intervals",
    (CHANNEL,),
    (
        measured("down_degrees", "Below", "°"),
        measured("up_degrees", "Above", "°"),
        measured("statistical_degrees", "Statistics only", "°"),
        measured("significance_against_odd", "Against CP-odd", "σ"),
    ),
)
AUC = ResultTable(
    "auc",
    (CHANNEL, METHOD, INPUTS, DETECTOR, Column("trained_on", "Trained on"), Column("current", "Current")),
    (AUC_VALUE,),
    _is_learnt,
)
ORACLE_BEFORE_CUTS = ResultTable("oracle_before_cuts", (CHANNEL,), (AUC_VALUE,), never)
RESULT_TABLES = (MIXING_ANGLE, INTERVALS, AUC, ORACLE_BEFORE_CUTS)
