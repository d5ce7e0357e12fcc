import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.channels.channel import Channel, Cut, Wording
from yukawalab.analyses.couplings.channels.variable_set import VariableSet
from yukawalab.config.dijet import Process
from yukawalab.events.schema import Kind, event_of_each, flat
from yukawalab.events.variables import EnergyResponse, Range, in_gev, pure_number
from yukawalab.kinematics.momenta import invariant_mass, sums_by

MUON_PAIR = in_gev("muon_pair", "Mass of the hard muons")
REST = in_gev("rest", "Mass of all else")
COUNT = pure_number("count", "Particles", Range(0, 1e6), EnergyResponse.UNCHANGED)


class MuonsAndRest(VariableSet):
    variables = (MUON_PAIR, REST, COUNT)

    def measure(self, events, known):
        momenta = events.durham.momenta
        event = event_of_each(events.durham.offsets)
        is_muon = (flat(events.particles, "kind") == Kind.MUON) & (momenta[:, 0] > 15)
        muons, rest = (sums_by(event[rows], momenta[rows], len(events.particles)) for rows in (is_muon, ~is_muon))
        count = np.asarray(ak.num(events.particles))
        return {"muon_pair": invariant_mass(muons), "rest": invariant_mass(rest), "count": count}


def mumu():
    return Channel(
        wording=Wording("μμH"),
        basic_sets=(MuonsAndRest(),),
        baseline=MuonsAndRest.variables,
        cuts=(Cut("Z window", MUON_PAIR, 80, 100), Cut("heavy rest", REST, above=85)),
        higgs_mass=REST,
        tagger_process=Process(role="signal", final_states=["mu- mu+ h"]),
    )
