"""The variables of our preselection. They use no impact parameter and no particle identification."""

from itertools import combinations

import numpy as np

from yukawalab.analyses.couplings.channels.nunu.shape_variables import (
    FOUR_JETS,
    ISOLATED,
    THREE_JETS,
    TWO_JETS,
    WHOLE_EVENT,
)
from yukawalab.analyses.couplings.channels.variable_set import MeasuredEvents, VariableSet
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

FORWARD_COSINE = 0.97
BEAM = np.array([1.0, 0.0, 0.0, 1.0])


class Shapes(VariableSet):
    variables = (*WHOLE_EVENT, *TWO_JETS, *THREE_JETS, *FOUR_JETS, *ISOLATED)
    most_jets = 4

    def measure(self, events: MeasuredEvents, known: Columns) -> Columns:
        shapes = _EventShapes(events.particles, events.durham)
        jets = shapes.two_jets() | shapes.three_jets() | shapes.four_jets()
        return shapes.whole_event(events.energy_gev) | jets | shapes.isolated(events.energy_gev)


class _EventShapes:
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
        mass = invariant_mass(self.visible)
        half = collision_energy * self.visible[:, 0]
        spare = collision_energy**2 - Z_MASS**2
        stretch = spare / np.maximum(half + root(half**2 - mass**2 * spare), 1.0)
        energy = self.momenta[:, 0]
        direction = cosine(self.momenta, BEAM)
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
        jets = self.durham.jets(2)
        membership = self.durham.membership(2)
        columns = self._describe(jets, membership, "jet")
        columns["cos_opening"] = cosine(jets[:, 0], jets[:, 1])
        columns["cos_acoplanarity"] = np.cos(azimuth(jets[:, 0]) - azimuth(jets[:, 1]))
        weighted_charge = self._by_jet(membership, 2, self.charge * np.sqrt(magnitude(self.momenta)))
        for index in range(2):
            jet = jets[:, index]
            columns[f"cos_jet{index + 1}_missing"] = -cosine(jet, self.visible)
            # W bosons keep the direction of the beam of their charge.
            asymmetry = weighted_charge[:, index] / np.sqrt(1 + jet[:, 0]) * cosine(jet, BEAM)
            columns[f"forward_charge_jet{index + 1}"] = asymmetry
        return columns

    def three_jets(self) -> Columns:
        jets = self.durham.jets(3)
        membership = self.durham.membership(3)
        columns = self._describe(jets, membership, "third")
        for index in range(3):
            columns |= self._without(jets[:, index], f"third{index + 1}")
        sparsest = np.argmin(self._by_jet(membership, 3, self.charge != 0), axis=1)
        return columns | self._without(jets[np.arange(self.events), sparsest], "sparsest")

    def four_jets(self) -> Columns:
        jets = self.durham.jets(4)
        membership = self.durham.membership(4)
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
        energy = self.momenta[:, 0]
        particles = (self.durham.offsets, self.momenta, self.charge)
        first, second = isolation.most_isolated(*particles, (self.charge != 0) & (energy > 0.5), 2)
        (photon,) = isolation.most_isolated(*particles, self.is_photon & (energy > 2), 1)
        beside_w = isolation.beside_w(*particles, collision_energy)
        taus = self._tau(first, "tau1") | self._tau(second, "tau2") | self._tau(beside_w, "w_tau")
        return taus | self._core(photon, "photon")

    def _core(self, core: isolation.Cores, name: str) -> Columns:
        return self._without(core.momentum, name) | {
            f"e_{name}": core.momentum[:, 0],
            f"e_{name}_ring": core.ring_energy,
            f"cos_{name}_nearest": core.nearest_cosine,
            f"cos_{name}": np.abs(cosine(core.momentum, BEAM)),
        }

    def _tau(self, core: isolation.Cores, name: str) -> Columns:
        return self._core(core, name) | {
            f"m_{name}": invariant_mass(core.momentum),
            f"e_{name}_seed": core.seed_energy,
            f"n_tracks_{name}": core.tracks,
            f"cos_{name}_missing": -cosine(core.momentum, self.visible),
            f"forward_charge_{name}": core.charge * cosine(self.visible - core.momentum, BEAM),
            f"rest_charge_{name}": core.charge * self._total(self.charge),
        }

    def _describe(self, jets: Floats, membership: Ints, name: str) -> Columns:
        tracks = self._by_jet(membership, jets.shape[1], self.charge != 0)
        columns: Columns = {}
        for index in range(jets.shape[1]):
            jet = jets[:, index]
            label = f"{name}{index + 1}"
            columns |= {f"e_{label}": jet[:, 0], f"m_{label}": invariant_mass(jet)}
            columns |= {f"cos_{label}": np.abs(cosine(jet, BEAM)), f"n_tracks_{label}": tracks[:, index]}
        return columns

    def _without(self, part: Floats, name: str) -> Columns:
        """The rest of the event is a W or a Z, if the part is the right one."""
        rest = self.visible - part
        return {f"m_without_{name}": invariant_mass(rest), f"e_without_{name}": rest[:, 0]}

    def _total(self, values: Floats | Ints) -> Floats:
        return np.bincount(self.event, values, self.events).astype(float)

    def _by_jet(self, membership: Ints, jets: int, values: Floats) -> Floats:
        return np.bincount(self.event * jets + membership, values, self.events * jets).reshape(-1, jets).astype(float)
