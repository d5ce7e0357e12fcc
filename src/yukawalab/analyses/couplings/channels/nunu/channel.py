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
SIGNAL = "vl vl~ h"

WORDING = Wording(
    signal="ννH",
    on_samples=[
        "A process with final_states has all electroweak tree diagrams, without QCD corrections. Where two processes "
        "give the same final state, as Z(νν)H and WW fusion do, they share their interference in proportion to their "
        "own squared amplitudes."
    ],
    on_cuts=[
        "Our eνW is single W production alone, so no event is also in WW. The paper's cross section is nearer to that "
        "of all eνW final states, with those from W pairs, and its column is not comparable. The paper's cross "
        "section for qq is one with initial-state radiation."
    ],
)


def nunu() -> Channel:
    return Channel(
        wording=WORDING,
        basic_sets=(PaperVariables(),),
        further_sets=tuple(resolve_name(address)() for address in FURTHER_VARIABLES),
        baseline=PAPER_INPUTS,
        cuts=PAPER_CUTS,
        higgs_mass=M_JJ,
        tagger_process=Process(role="signal", final_states=[SIGNAL]),
        signal_states=(SIGNAL,),
        # Below these few background events are showered, and a network would only guess.
        floors={N_CHARGED.name: 7.0, M_JJ.name: 60.0},
        published=PAPER,
    )
