"""The first section of the report, and the works to cite."""

from yukawalab.analyses.couplings.baseline.counting import PAPER_FORMULAS
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.analyses.couplings.report.flavour import fitted_couplings
from yukawalab.analyses.couplings.report.selection import QUANTITIES, STATUS, columns_across, side_by_side
from yukawalab.analyses.couplings.result_tables import METHOD, SIGNIFICANCE, STATISTICAL, WITH_SYSTEMATICS
from yukawalab.report.content import Column, Section, Table, Tables
from yukawalab.report.tables import cell

CITATIONS = (
    "S. Chigusa et al., Deeply Learned Preselection of Higgs Dijet Decays at Future Lepton Colliders, arXiv:2202.02534",
    "Pythia 8.3: C. Bierlich et al., arXiv:2203.11601",
    "FastJet: M. Cacciari, G. P. Salam and G. Soyez, arXiv:1111.6097",
    "Delphes, whose detector model ours follows: J. de Favereau et al., arXiv:1307.6346",
)
FIT_CITATION = "pyhf: L. Heinrich et al., J. Open Source Softw. 6 (2021) 2823"


def answer_section(yields: Yields, tables: Tables) -> Section:
    study = yields.study
    signal = yields.channel.wording.signal
    setting = (
        f"e+e- → {signal} at {study.energy_gev:g} GeV with {study.luminosity_inv_fb:,g} fb⁻¹ and the "
        f"{study.detector.name} detector, {'with' if study.isr else 'without'} initial-state radiation. μ is a "
        "decay's rate over the Standard Model's. Errors after ± come from the size of the simulation."
    )
    content: list[str | Table] = [setting]
    known = [row for row in tables["selections"] if row["significance"] is not None]
    if known:
        leader = max(known, key=lambda row: float(row["significance"] or 0))
        content.append(
            f"The method “{leader['method']}” selects {signal} with S/√(S+B) = {cell(leader, SIGNIFICANCE)}, "
            "the highest here."
        )
    if study.flavour_fit:
        columns = [Column("quantity", "Quantity"), STATISTICAL, WITH_SYSTEMATICS, STATUS]
        content.append(
            Table(
                "answer",
                "Expected precisions (1σ) and 95% limit, from one fit.",
                columns,
                fitted_couplings(tables),
            )
        )
    else:
        columns = [
            METHOD,
            *columns_across({decay.name: QUANTITIES[decay.name] for decay in PAPER_FORMULAS}),
        ]
        rows = side_by_side(tables["couplings"], "method", "decay", "value", "error")
        content.append(
            Table(
                "answer",
                "Statistical precisions (1σ) and 95% limit, with the paper's fixed tag rates.",
                columns,
                rows,
            )
        )
    return Section("The answer", content)
