"""The sections of a dijet study's report, in their order."""

from yukawalab.analyses.couplings.fit.results import Fitted
from yukawalab.analyses.couplings.report import answer, flavour, selection
from yukawalab.report.content import Report


def report_of(fitted: Fitted) -> Report:
    yields = fitted.yields
    tables = fitted.tables
    sections = [answer.answer_section(yields, tables)]
    citations = list(answer.CITATIONS)
    if fitted.flavour:
        if "correlations" in tables:  # there may be too few bins to measure any strength
            sections.append(flavour.fit_section(tables, fitted.flavour.histograms))
        sections.append(flavour.steps_section(yields.methods.values(), tables))
        sections.append(flavour.tagger_section(yields.channel, tables, fitted.flavour.test_jets))
        citations.append(answer.FIT_CITATION)
    sections.append(selection.selections_section(yields, tables))
    sections.append(selection.paper_couplings_section(yields, tables))
    if fitted.decorrelated is not None:
        sections.append(selection.decorrelation_section(yields, tables, fitted.decorrelated))
    sections.append(selection.cut_flow_section(yields, tables))
    sections.append(selection.samples_section(yields, tables))
    if yields.scores:
        sections.append(selection.training_section(yields, tables))
    title = f"Higgs couplings to quarks from e+e- → {yields.channel.wording.signal}(→ jj)"
    return Report(title, sections, citations)
