"""The analysis for each kind of study."""

from yukawalab.analyses.analysis import Analysis
from yukawalab.analyses.couplings.analysis import CouplingsAnalysis
from yukawalab.analyses.tau_cp.analysis import TauCpAnalysis
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.load import AnyStudy
from yukawalab.config.tau import TauStudy


def analysis_of(study: AnyStudy) -> Analysis:
    match study:
        case DijetStudy():
            return CouplingsAnalysis(study)
        case TauStudy():
            return TauCpAnalysis(study)
