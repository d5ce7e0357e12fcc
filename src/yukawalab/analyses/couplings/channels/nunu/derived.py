"""The variables of our preselection that follow from its others, and so change with the energy scale."""

import numpy as np

from yukawalab.events.shards import Columns
from yukawalab.kinematics.constants import HIGGS_MASS, W_MASS, Z_MASS
from yukawalab.kinematics.momenta import recoil_mass_squared, root

# A rough resolution of the visible energy: σ² in GeV² for each GeV of neutral hadrons and of photons, and its floor
HADRON_VARIANCE, PHOTON_VARIANCE, LEAST_VARIANCE = 0.36, 0.04, 2.0


def derived_variables(variables: Columns, energy: float) -> Columns:
    recoils = _recoils(variables, energy)
    return recoils | _imbalance(variables) | _pulls(variables | recoils, energy)


def _recoils(variables: Columns, energy: float) -> Columns:
    """Signed masses: what recoils against a W in a WW event is a W too."""
    parts = [name.removeprefix("m_") for name in variables if name.startswith("m_without_")]
    squares = {part: recoil_mass_squared(energy, variables[f"e_{part}"], variables[f"m_{part}"]) for part in parts}
    return {f"m_recoil_{part}": np.sign(square) * np.sqrt(np.abs(square)) for part, square in squares.items()}


def _imbalance(v: Columns) -> Columns:
    """A qq event loses energy along its jets, and has almost no missing p_T across them."""
    first, second = (v[f"e_jet{jet}"] * root(1 - v[f"cos_jet{jet}"] ** 2) for jet in (1, 2))
    across = first * second * root(1 - v["cos_acoplanarity"] ** 2) / np.maximum(first + second, 1e-3)
    return {"log_p_across": np.log(across + 0.05), "log_p_t": np.log(v["p_t"] + 0.5), "p_along_beam": np.abs(v["p_l"])}


def _pulls(v: Columns, energy: float) -> Columns:
    """Distances from each hypothesis, on a scale that is finest near it."""
    spread = np.sqrt(HADRON_VARIANCE * v["e_neutral_hadrons"] + PHOTON_VARIANCE * v["e_photons"] + LEAST_VARIANCE)
    higgs_energy = (energy**2 + HIGGS_MASS**2 - Z_MASS**2) / (2 * energy)
    pulls = {
        "higgs_mass": (v["m_jj"] - HIGGS_MASS) / spread,
        "higgs_energy": (v["e_vis"] - higgs_energy) / spread,
        "constrained_mass": (v["constrained_mass"] - HIGGS_MASS) / 3,
        "z_mass": (v["m_jj"] - Z_MASS) / (3 * spread),
        "z_recoil": (v["m_recoil"] - Z_MASS) / spread,
        "w_recoil": (v["m_recoil_without_tau1"] - W_MASS) / 10,
    } | {f"w_without_{part}": (v[f"m_without_{part}"] - W_MASS) / 5 for part in ("tau1", "w_tau", "sparsest")}
    return {f"pull_{name}": np.arcsinh(pull) for name, pull in pulls.items()}
