"""A calorimeter of towers, and the particle flow that combines it with the tracks. The model is Delphes's."""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import compiled
from yukawalab.config.detector import Calorimeter
from yukawalab.kinematics.lorentz import Vector


class Towers(NamedTuple):
    """`Calorimeter` for compiled code."""

    stochastic: float
    constant: float
    noise_gev: float
    eta_max: float
    eta_towers: int
    phi_towers: int
    energy_min_gev: float
    significance_min: float


def towers_of(card: Calorimeter) -> Towers:
    return Towers(**card.model_dump())


@compiled(inline="always")
def energy_fractions(species: int) -> tuple[float, float]:
    """The fractions of a particle's energy in the electromagnetic and the hadron calorimeter."""
    if species == 22 or species == 11 or species == 111:
        return 1.0, 0.0
    if 12 <= species <= 16 and species != 15:
        return 0.0, 0.0
    if species == 310 or species == 3122:  # K_S and Λ
        return 0.3, 0.7
    return 0.0, 1.0


@compiled(inline="always")
def tower_at(towers: Towers, eta: float, phi: float) -> int:
    """The tower's number, or −1 outside the calorimeter."""
    if not abs(eta) < towers.eta_max:
        return -1
    ring = min(int((eta + towers.eta_max) * (towers.eta_towers / (2 * towers.eta_max))), towers.eta_towers - 1)
    sector = min(int((phi + math.pi) * (towers.phi_towers / (2 * math.pi))), towers.phi_towers - 1)
    return ring * towers.phi_towers + sector


@compiled(inline="always")
def energy_variance(towers: Towers, energy: float) -> float:
    return energy * (towers.stochastic**2 + energy * towers.constant**2) + towers.noise_gev**2


@compiled(inline="always")
def log_normal_factor(relative_variance: float, rng: np.random.Generator) -> float:
    """A positive random factor with mean 1."""
    variance = math.log(1 + relative_variance)
    return math.exp(math.sqrt(variance) * rng.standard_normal() - variance / 2)


@compiled(inline="always")
def particle_flow(towers: Towers, sums: tuple[float, float, float], rng: np.random.Generator) -> tuple[float, float]:
    """From a tower's true energy, its tracks' energy and their variance: a neutral energy and a track factor.

    A significant excess over the tracks is a neutral particle. Otherwise the tracks move to the weighted mean.
    """
    true_energy, track_energy, track_variance = sums
    energy = true_energy * log_normal_factor(energy_variance(towers, true_energy) / true_energy**2, rng)
    variance = energy_variance(towers, energy)
    if energy < towers.energy_min_gev or energy**2 < towers.significance_min**2 * variance:
        energy = 0.0
    excess = energy - track_energy
    if excess > towers.energy_min_gev and excess**2 > towers.significance_min**2 * (variance + track_variance):
        return excess, 1.0
    if track_variance == 0.0:
        return 0.0, 1.0
    return 0.0, 1 + excess / track_energy * track_variance / (variance + track_variance)


@compiled(inline="always")
def neutral_momentum(towers: Towers, tower: int, energy: float, rng: np.random.Generator) -> Vector:
    """A massless particle that points anywhere in the tower."""
    ring, sector = divmod(tower, towers.phi_towers)
    growth = math.exp(((ring + rng.random()) * 2 / towers.eta_towers - 1) * towers.eta_max)  # exp η
    phi = ((sector + rng.random()) * 2 / towers.phi_towers - 1) * math.pi
    pt = 2 * energy * growth / (growth * growth + 1)
    return energy, pt * math.cos(phi), pt * math.sin(phi), pt * (growth - 1 / growth) / 2
