"""The paper's eight variables, and its cuts on them."""

from dataclasses import replace

import numpy as np

from yukawalab.analyses.couplings.channels.channel import Cut
from yukawalab.analyses.couplings.channels.variable_set import MeasuredEvents, VariableSet
from yukawalab.events.schema import event_of_each, flat
from yukawalab.events.shards import Columns
from yukawalab.events.variables import EnergyResponse, Range, in_gev, pure_number
from yukawalab.kinematics.momenta import invariant_mass, magnitude, recoil_mass_squared, root, sums_by, transverse

MOST_TRACKS = 500
TRACK_COUNT = Range(0, MOST_TRACKS, is_whole=True)
UP_TO_BEAM_ENERGY = Range(0, 0.5, per_collision_energy=True)

M_MISS = in_gev("m_miss", "$M_{miss}$", EnergyResponse.DERIVED, plotted=Range(0, 1, per_collision_energy=True))
M_RECOIL = in_gev("m_recoil", "Recoil mass", EnergyResponse.DERIVED)
P_T = in_gev("p_t", "$P_T$", plotted=UP_TO_BEAM_ENERGY)
P_L = in_gev("p_l", "$P_L$", is_signed=True, plotted=Range(-0.5, 0.5, per_collision_energy=True))
P_MAX = in_gev("p_max", "$P_{max}$", plotted=UP_TO_BEAM_ENERGY)
N_CHARGED = replace(pure_number("n_charged", "Charged tracks", TRACK_COUNT, plotted=Range(-0.5, 79.5)), dtype="int32")
Y12 = pure_number("y12", "$Y_{12}$", Range(0, 1), plotted=Range(0, 1))
Y23 = pure_number("y23", "$Y_{23}$", Range(0, 1), plotted=Range(0, 0.2))
M_JJ = in_gev("m_jj", "Dijet mass $M_{jj}$", plotted=Range(0, 1.1, per_collision_energy=True))
E_VIS = in_gev("e_vis", "Visible energy")
N_PARTICLES = replace(pure_number("n_particles", "Particles", Range(0, 1e6, is_whole=True)), dtype="int32")

PAPER_INPUTS = (M_MISS, P_T, P_L, P_MAX, N_CHARGED, Y12, Y23, M_JJ)
PAPER_CUTS = (
    Cut("80 <= m_miss <= 140", M_MISS, above=80, below=140, keeps_ends=True),
    Cut("20 < p_t < 70", P_T, above=20, below=70),
    Cut("abs(p_l) < 60", P_L, above=-60, below=60),
    Cut("n_charged > 10", N_CHARGED, above=10),
    Cut("p_max < 30", P_MAX, below=30),
    Cut("y23 < 0.02", Y23, below=0.02),
    Cut("0.2 < y12 < 0.8", Y12, above=0.2, below=0.8),
    Cut("100 < m_jj < 130", M_JJ, above=100, below=130),
)


class PaperVariables(VariableSet):
    """The paper's, the visible energy and the true recoil mass. All are 0 with fewer than two particles."""

    variables = (M_MISS, M_RECOIL, P_T, P_L, P_MAX, N_CHARGED, Y12, Y23, M_JJ, E_VIS, N_PARTICLES)

    def measure(self, events: MeasuredEvents, known: Columns) -> Columns:
        durham = events.durham
        counts = np.diff(durham.offsets)
        event = event_of_each(durham.offsets)
        visible = sums_by(event, durham.momenta, len(counts))  # which is also the sum of the two Durham jets
        is_track = flat(events.particles, "charge") != 0
        p_max = np.zeros(len(counts))
        np.maximum.at(p_max, event[is_track], magnitude(durham.momenta)[is_track])
        columns: Columns = {
            "p_t": transverse(visible),
            "p_l": visible[:, 3],
            "p_max": p_max,
            "n_charged": np.bincount(event[is_track], minlength=len(counts)),
            "y12": durham.merging_scale(1),
            "y23": durham.merging_scale(2),
            "m_jj": invariant_mass(visible),
            "e_vis": visible[:, 0],
        }
        columns |= self.derive(columns, events.energy_gev)
        columns = {name: np.where(counts >= 2, values, 0) for name, values in columns.items()}
        return columns | {"n_particles": counts}

    def derive(self, known: Columns, energy_gev: float) -> Columns:
        return {
            "m_miss": root((energy_gev - known["e_vis"]) ** 2 - known["p_t"] ** 2),  # the paper leaves out p_l
            "m_recoil": root(recoil_mass_squared(energy_gev, known["e_vis"], known["m_jj"])),
        }
