"""The variables of our preselection that follow from its others, and so change with the energy scale."""

import numpy as np

from yukawalab.analyses.couplings.channels.nunu.shape_variables import LOGARITHM, PARTS
from yukawalab.analyses.couplings.channels.variable_set import VariableSet
from yukawalab.events.shards import Columns
from yukawalab.events.variables import EnergyResponse, in_gev, pure_number
from yukawalab.kinematics.constants import HIGGS_MASS, W_MASS, Z_MASS
from yukawalab.kinematics.momenta import recoil_mass_squared, root

# A rough resolution of the visible energy: σ² in GeV² for each GeV of neutral hadrons and of photons, and its floor
HADRON_VARIANCE = 0.36
PHOTON_VARIANCE = 0.04
LEAST_VARIANCE = 2.0

DERIVED = EnergyResponse.DERIVED
RECOILS = tuple(
    in_gev(f"m_recoil_without_{part}", f"Recoil mass without {label}", DERIVED, is_signed=True)
    for part, label in PARTS.items()
)
IMBALANCE = (
    pure_number("log_p_across", "ln of the missing $P_T$ across the jets", LOGARITHM, DERIVED),
    pure_number("log_p_t", "ln $P_T$", LOGARITHM, DERIVED),
    in_gev("p_along_beam", "$|P_L|$", DERIVED),
)
HYPOTHESES = {
    "higgs_mass": "the Higgs mass",
    "higgs_energy": "the Higgs boson's energy",
    "constrained_mass": "the Higgs mass, with a Z as the recoil",
    "z_mass": "the Z mass",
    "z_recoil": "a Z as the recoil",
    "w_recoil": "a W as the recoil",
    "w_without_tau1": f"a W beside {PARTS['tau1']}",
    "w_without_w_tau": "a W beside the tau that suits it best",
    "w_without_sparsest": f"a W beside {PARTS['sparsest']}",
}
PULLS = tuple(
    pure_number(f"pull_{name}", f"Pull from {label}", LOGARITHM, DERIVED) for name, label in HYPOTHESES.items()
)


class Derived(VariableSet):
    variables = (*RECOILS, *IMBALANCE, *PULLS)

    def derive(self, known: Columns, energy_gev: float) -> Columns:
        recoils = _recoils(known, energy_gev)
        return recoils | _imbalance(known) | _pulls(known | recoils, energy_gev)


def _recoils(known: Columns, energy: float) -> Columns:
    """Signed masses: what recoils against a W in a WW event is a W too."""
    recoils: Columns = {}
    for part in PARTS:
        square = recoil_mass_squared(energy, known[f"e_without_{part}"], known[f"m_without_{part}"])
        recoils[f"m_recoil_without_{part}"] = np.sign(square) * np.sqrt(np.abs(square))
    return recoils


def _imbalance(known: Columns) -> Columns:
    """A qq event loses energy along its jets, and has almost no missing p_T across them."""
    first = known["e_jet1"] * root(1 - known["cos_jet1"] ** 2)
    second = known["e_jet2"] * root(1 - known["cos_jet2"] ** 2)
    across = first * second * root(1 - known["cos_acoplanarity"] ** 2) / np.maximum(first + second, 1e-3)
    return {
        "log_p_across": np.log(across + 0.05),
        "log_p_t": np.log(known["p_t"] + 0.5),
        "p_along_beam": np.abs(known["p_l"]),
    }


def _pulls(known: Columns, energy: float) -> Columns:
    """Distances from each hypothesis, on a scale that is finest near it."""
    variance = HADRON_VARIANCE * known["e_neutral_hadrons"] + PHOTON_VARIANCE * known["e_photons"]
    spread = np.sqrt(variance + LEAST_VARIANCE)
    higgs_energy = (energy**2 + HIGGS_MASS**2 - Z_MASS**2) / (2 * energy)
    pulls = {
        "higgs_mass": (known["m_jj"] - HIGGS_MASS) / spread,
        "higgs_energy": (known["e_vis"] - higgs_energy) / spread,
        "constrained_mass": (known["constrained_mass"] - HIGGS_MASS) / 3,
        "z_mass": (known["m_jj"] - Z_MASS) / (3 * spread),
        "z_recoil": (known["m_recoil"] - Z_MASS) / spread,
        "w_recoil": (known["m_recoil_without_tau1"] - W_MASS) / 10,
    } | {f"w_without_{part}": (known[f"m_without_{part}"] - W_MASS) / 5 for part in ("tau1", "w_tau", "sparsest")}
    return {f"pull_{name}": np.arcsinh(pull) for name, pull in pulls.items()}
