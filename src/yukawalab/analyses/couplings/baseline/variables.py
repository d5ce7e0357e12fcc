"""The paper's eight variables, and its cuts on them."""

from collections.abc import Callable

import numpy as np

from yukawalab.arrays import Mask
from yukawalab.events.schema import Particles, event_of_each, flat
from yukawalab.events.shards import Columns
from yukawalab.kinematics.momenta import invariant_mass, magnitude, recoil_mass_squared, root, sums_by, transverse
from yukawalab.reconstruction.clustering import Durham

PAPER_VARIABLES = ("m_miss", "p_t", "p_l", "p_max", "n_charged", "y12", "y23", "m_jj")

CUTS: dict[str, Callable[[Columns], Mask]] = {
    "80 <= m_miss <= 140": lambda v: (v["m_miss"] >= 80) & (v["m_miss"] <= 140),
    "20 < p_t < 70": lambda v: (v["p_t"] > 20) & (v["p_t"] < 70),
    "abs(p_l) < 60": lambda v: np.abs(v["p_l"]) < 60,
    "n_charged > 10": lambda v: v["n_charged"] > 10,
    "p_max < 30": lambda v: v["p_max"] < 30,
    "y23 < 0.02": lambda v: v["y23"] < 0.02,
    "0.2 < y12 < 0.8": lambda v: (v["y12"] > 0.2) & (v["y12"] < 0.8),
    "100 < m_jj < 130": lambda v: (v["m_jj"] > 100) & (v["m_jj"] < 130),
}


def passes_cuts(variables: Columns) -> Mask:
    return np.asarray(np.all([cut(variables) for cut in CUTS.values()], axis=0))


def basic_variables(particles: Particles, durham: Durham, energy: float) -> Columns:
    """`PAPER_VARIABLES`, e_vis and the true recoil mass. All are 0 in an event with fewer than two particles."""
    counts = np.diff(durham.offsets)
    event = event_of_each(durham.offsets)
    visible = sums_by(event, durham.momenta, len(counts))  # which is also the sum of the two Durham jets
    is_track = flat(particles, "charge") != 0
    p_max = np.zeros(len(counts))
    np.maximum.at(p_max, event[is_track], magnitude(durham.momenta)[is_track])
    variables = {
        "p_t": transverse(visible),
        "p_l": visible[:, 3],
        "p_max": p_max,
        "n_charged": np.bincount(event[is_track], minlength=len(counts)),
        "y12": durham.merging_scale(1),
        "y23": durham.merging_scale(2),
        "m_jj": invariant_mass(visible),
        "e_vis": visible[:, 0],
    }
    variables = missing_masses(variables, energy) | variables
    return {name: np.where(counts >= 2, values, 0) for name, values in variables.items()} | {"n_particles": counts}


def missing_masses(variables: Columns, energy: float) -> Columns:
    return {
        "m_miss": root((energy - variables["e_vis"]) ** 2 - variables["p_t"] ** 2),  # the paper leaves out p_l
        "m_recoil": root(recoil_mass_squared(energy, variables["e_vis"], variables["m_jj"])),
    }
