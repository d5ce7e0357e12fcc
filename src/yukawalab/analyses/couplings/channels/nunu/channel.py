"""e+e- → ννH: the Higgs boson's two jets, and nothing else to be seen."""

from pkgutil import resolve_name

from yukawalab.analyses.couplings.baseline.published import PAPER
from yukawalab.analyses.couplings.baseline.variables import M_JJ, N_CHARGED, PAPER_CUTS, PAPER_INPUTS, PaperVariables
from yukawalab.analyses.couplings.channels.channel import Channel, Wording
from yukawalab.config.dijet import Process

# In the order of their columns. A set may use the variables of those above it.
FURTHER_VARIABLES = [
    "yukawalab.analyses.couplings.channels.nunu.shapes:Shapes",
    "yukawalab.analyses.couplings.channels.nunu.derived:Derived",
]
ZH_THRESHOLD = 216.2  # GeV

WORDING = Wording(
    signal="ννH",
    on_samples=[
        "Pythia's processes leave out two things. The interference of Z(νν)H with WW fusion is at most a few per cent "
        "of the signal. ννZ from W exchange has 33 fb at 240 GeV in the FCC's production list; its Z → qq resembles "
        "ZZ → ννqq, at about a tenth of that rate. These sizes are estimates, and are not in any number here. Samples "
        "from full matrix elements can be given as LHE files."
    ],
    on_cuts=[
        "The eνW and eeZ columns are not comparable with the paper's. Pythia makes them from a photon that a "
        "beam radiates, so they always have initial-state radiation and cover only events with an electron "
        "lost in the beam pipe. The paper's cross section for qq is one with radiation."
    ],
)


def tagger_process(energy_gev: float) -> Process:
    """Z(νν)H, or WW fusion where the energy is too low for it."""
    if energy_gev > ZH_THRESHOLD:
        return Process(role="signal", pythia=["HiggsSM:ffbar2HZ = on", "23:onMode = off", "23:onIfAny = 12 14 16"])
    return Process(role="signal", pythia=["HiggsSM:ff2Hff(t:WW) = on"])


def nunu() -> Channel:
    return Channel(
        wording=WORDING,
        basic_sets=(PaperVariables(),),
        further_sets=tuple(resolve_name(address)() for address in FURTHER_VARIABLES),
        baseline=PAPER_INPUTS,
        cuts=PAPER_CUTS,
        higgs_mass=M_JJ,
        tagger_process=tagger_process,
        # Below these few background events are showered, and a network would only guess.
        floors={N_CHARGED.name: 7.0, M_JJ.name: 60.0},
        published=PAPER,
    )
