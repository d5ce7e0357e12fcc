import awkward as ak

from yukawalab.analyses.couplings.channels.variable_set import VariableSet
from yukawalab.events.variables import Range, in_gev, pure_number


class Hardest(VariableSet):
    """The names suggest the opposite of what the two are."""

    variables = (
        in_gev("true_hardest", "Energy of the hardest particle"),
        pure_number("p_hardest", "Its fraction of the visible energy", Range(0, 1)),
    )

    def measure(self, events, known):
        energy = ak.to_numpy(ak.fill_none(ak.max(events.particles["E"], axis=1), 0))
        return {"true_hardest": energy, "p_hardest": energy / (known["e_vis"] + 1e-9)}
