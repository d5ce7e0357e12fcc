"""The variables of our preselection. They use no impact parameter and no particle identification.

A name that starts with e_, m_ or p_ is in GeV, and follows the energy scale.
"""

from itertools import combinations

import numpy as np

from yukawalab.analyses.couplings.baseline.variables import missing_masses
from yukawalab.analyses.couplings.channels.nunu.derived import derived_variables
from yukawalab.arrays import Floats, Ints
from yukawalab.events.schema import Kind, Particles, event_of_each, flat
from yukawalab.events.shards import Columns
from yukawalab.kinematics.constants import W_MASS, Z_MASS
from yukawalab.kinematics.momenta import (
    azimuth,
    cosine,
    invariant_mass,
    magnitude,
    root,
    sums_by,
)
from yukawalab.reconstruction import isolation
from yukawalab.reconstruction.clustering import Durham

MOST_JETS = 4
FORWARD_COSINE = 0.97
BEAM = np.array([1.0, 0.0, 0.0, 1.0])


def shape_variables(particles: Particles, durham: Durham, basic: Columns, energy: float) -> Columns:
    """`basic` has the paper's variables."""
    shapes = _Shapes(particles, durham)
    variables = shapes.whole_event(energy) | shapes.two_jets() | shapes.three_jets() | shapes.four_jets()
    variables |= shapes.isolated(energy)
    return variables | derived_variables(basic | variables, energy)


def is_in_gev(name: str) -> bool:
    return name.startswith(("e_", "m_", "p_"))


def rescaled(variables: Columns, factor: float, energy: float) -> Columns:
    """The variables if every measured momentum were larger by `factor`."""
    scaled = {name: v * factor if is_in_gev(name) else v for name, v in variables.items()}
    scaled |= missing_masses(scaled, energy)
    return scaled | derived_variables(scaled, energy)


class _Shapes:
    def __init__(self, particles: Particles, durham: Durham) -> None:
        self.durham = durham
        self.momenta = durham.momenta
        self.events = len(durham.offsets) - 1
        self.event = event_of_each(durham.offsets)
        self.charge = flat(particles, "charge")
        self.is_photon = flat(particles, "kind") == Kind.PHOTON
        self.visible = sums_by(self.event, self.momenta, self.events)

    def whole_event(self, collision_energy: float) -> Columns:
        # The factor on all momenta that would make the recoil a Z boson
        mass, half = invariant_mass(self.visible), collision_energy * self.visible[:, 0]
        spare = collision_energy**2 - Z_MASS**2
        stretch = spare / np.maximum(half + root(half**2 - mass**2 * spare), 1.0)
        energy, direction = self.momenta[:, 0], cosine(self.momenta, BEAM)
        is_hadron = (self.charge == 0) & ~self.is_photon
        return {
            "e_photons": self._total(energy * self.is_photon),
            "e_neutral_hadrons": self._total(energy * is_hadron),  # these two set the event's resolution
            "e_forward": self._total(energy * (np.abs(direction) > FORWARD_COSINE)),
            "e_transverse": self._total(energy * np.sqrt(np.maximum(1 - direction**2, 0))),
            "e_soft": self._total(energy * (energy < 2)),
            "total_charge": np.abs(self._total(self.charge)),
            "cos_visible": np.abs(cosine(self.visible, BEAM)),
            "constrained_mass": stretch * mass,
        } | {f"log_y{n}{n + 1}": np.log(self.durham.merging_scale(n) + 1e-6) for n in (2, 3, 4, 5)}

    def two_jets(self) -> Columns:
        jets, membership = self.durham.jets(2), self.durham.membership(2)
        columns = self._describe(jets, membership, "jet")
        columns["cos_opening"] = cosine(jets[:, 0], jets[:, 1])
        columns["cos_acoplanarity"] = np.cos(azimuth(jets[:, 0]) - azimuth(jets[:, 1]))
        weighted_charge = self._by_jet(membership, 2, self.charge * np.sqrt(magnitude(self.momenta)))
        for place in range(2):
            jet = jets[:, place]
            columns[f"cos_jet{place + 1}_missing"] = -cosine(jet, self.visible)
            # W bosons keep the direction of the beam of their charge.
            asymmetry = weighted_charge[:, place] / np.sqrt(1 + jet[:, 0]) * cosine(jet, BEAM)
            columns[f"forward_charge_jet{place + 1}"] = asymmetry
        return columns

    def three_jets(self) -> Columns:
        jets, membership = self.durham.jets(3), self.durham.membership(3)
        columns = self._describe(jets, membership, "third")
        for place in range(3):
            columns |= self._without(jets[:, place], f"third{place + 1}")
        sparsest = np.argmin(self._by_jet(membership, 3, self.charge != 0), axis=1)
        return columns | self._without(jets[np.arange(self.events), sparsest], "sparsest")

    def four_jets(self) -> Columns:
        jets, membership = self.durham.jets(4), self.durham.membership(4)
        pairs = np.stack([invariant_mass(jets[:, a] + jets[:, b]) for a, b in combinations(range(4), 2)], axis=1)
        most_like_w = np.argmin(np.abs(pairs - W_MASS), axis=1)
        tracks = self._by_jet(membership, 4, self.charge != 0)
        rows = np.arange(self.events)
        return {
            "e_fourth_jet": jets[:, 3, 0],
            "m_w_pair": pairs[rows, most_like_w],
            "m_other_pair": pairs[rows, 5 - most_like_w],
            "n_tracks_sparsest_of_four": tracks.min(axis=1),
        } | self._without(jets[rows, tracks.argmin(axis=1)], "sparsest_of_four")

    def isolated(self, collision_energy: float) -> Columns:
        energy, arrays = self.momenta[:, 0], (self.durham.offsets, self.momenta, self.charge)
        taus = isolation.most_isolated(*arrays, (self.charge != 0) & (energy > 0.5), 2)
        photons = isolation.most_isolated(*arrays, self.is_photon & (energy > 2), 1)
        w_taus = isolation.beside_w(*arrays, float(collision_energy))
        columns: Columns = {}
        for name, found in (("tau1", taus[:, 0]), ("tau2", taus[:, 1]), ("w_tau", w_taus), ("photon", photons[:, 0])):
            core = found[:, isolation.CORE]
            columns |= self._without(core, name) | {
                f"e_{name}": core[:, 0],
                f"e_{name}_ring": found[:, isolation.RING_ENERGY],
                f"cos_{name}_nearest": found[:, isolation.NEAREST_COSINE],
                f"cos_{name}": np.abs(cosine(core, BEAM)),
            }
            if name != "photon":
                columns |= {
                    f"m_{name}": invariant_mass(core),
                    f"e_{name}_seed": found[:, isolation.SEED_ENERGY],
                    f"n_tracks_{name}": found[:, isolation.CORE_TRACKS],
                    f"cos_{name}_missing": -cosine(core, self.visible),
                    f"forward_charge_{name}": found[:, isolation.CORE_CHARGE] * cosine(self.visible - core, BEAM),
                    f"rest_charge_{name}": found[:, isolation.CORE_CHARGE] * self._total(self.charge),
                }
        return columns

    def _describe(self, jets: Floats, membership: Ints, name: str) -> Columns:
        tracks = self._by_jet(membership, jets.shape[1], self.charge != 0)
        columns: Columns = {}
        for place in range(jets.shape[1]):
            jet, label = jets[:, place], f"{name}{place + 1}"
            columns |= {f"e_{label}": jet[:, 0], f"m_{label}": invariant_mass(jet)}
            columns |= {f"cos_{label}": np.abs(cosine(jet, BEAM)), f"n_tracks_{label}": tracks[:, place]}
        return columns

    def _without(self, part: Floats, name: str) -> Columns:
        """The rest of the event is a W or a Z, if the part is the right one."""
        rest = self.visible - part
        return {f"m_without_{name}": invariant_mass(rest), f"e_without_{name}": rest[:, 0]}

    def _total(self, values: Floats | Ints) -> Floats:
        return np.bincount(self.event, values, self.events).astype(float)

    def _by_jet(self, membership: Ints, jets: int, values: Floats) -> Floats:
        return np.bincount(self.event * jets + membership, values, self.events * jets).reshape(-1, jets).astype(float)
