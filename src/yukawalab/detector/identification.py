"""What the detector learns of a track besides its momentum: impact parameters and the particle's type."""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, compiled
from yukawalab.config.detector import Detector
from yukawalab.events.schema import Kind
from yukawalab.kinematics.constants import KAON_MASS, PION_MASS, PROTON_MASS

KIND_MASSES = (PION_MASS, 0.000511, 0.10566)  # by Kind
MM_PER_PS = 0.299792458
CURVE_START, CURVE_STEP, CURVE_POINTS = -3.0, 0.01, 1600  # in ln βγ


class Sensors(NamedTuple):
    """The card's vertexing and identification, for compiled code. Lengths and c × times are in mm."""

    impact_constant: float
    impact_scattering: float
    time_resolution: float
    ionisation_resolution: float
    lepton_energy_min: float
    lepton_efficiency: float
    lepton_fake_rate: float


def sensors_of(card: Detector) -> Sensors:
    identification = card.identification
    return Sensors(
        card.vertexing.constant_um / 1000,
        card.vertexing.scattering_um / 1000,
        identification.time_resolution_ps * MM_PER_PS,
        identification.ionisation_resolution,
        identification.lepton_energy_min_gev,
        identification.lepton_efficiency,
        identification.lepton_fake_rate,
    )


def ionisation_curve(card: Detector) -> Floats:
    """The card's curve on an even grid, interpolated in the logarithms and flat beyond its ends."""
    grid = CURVE_START + CURVE_STEP * np.arange(CURVE_POINTS)
    points = card.identification
    return np.asarray(np.exp(np.interp(grid, np.log(points.beta_gamma), np.log(points.ionisation))))


@compiled(inline="always")
def impact_error(sensors: Sensors, momentum: float, sin_theta: float) -> float:
    return math.sqrt(sensors.impact_constant**2 + (sensors.impact_scattering / momentum) ** 2 / sin_theta**3)


@compiled(inline="always")
def mean_ionisation(curve: Floats, log_beta_gamma: float) -> float:
    position = min(max((log_beta_gamma - CURVE_START) * (1 / CURVE_STEP), 0.0), CURVE_POINTS - 1.001)
    below = int(position)
    return float(curve[below] + (position - below) * (curve[below + 1] - curve[below]))


@compiled(inline="always")
def hadron_probabilities(
    curve: Floats, momentum: float, path: float, time: tuple[float, float], ionisation: tuple[float, float]
) -> tuple[float, float]:
    """Of a kaon and of a proton, from the measured (c × time, its error) and (ionisation, its relative error)."""
    log_momentum = math.log(momentum)

    def chi_squared(mass: float) -> float:
        late = (time[0] - path * math.sqrt(1 + (mass / momentum) ** 2)) / time[1]
        dense = (ionisation[0] / mean_ionisation(curve, log_momentum - math.log(mass)) - 1) / ionisation[1]
        return late * late + dense * dense

    pion, kaon, proton = chi_squared(PION_MASS), chi_squared(KAON_MASS), chi_squared(PROTON_MASS)
    least = min(pion, kaon, proton)
    pion, kaon, proton = _likelihood(pion - least), _likelihood(kaon - least), _likelihood(proton - least)
    return kaon / (pion + kaon + proton), proton / (pion + kaon + proton)


@compiled(inline="always")
def _likelihood(chi_squared: float) -> float:
    return math.exp(-chi_squared / 2) if chi_squared < 40 else 0.0


@compiled(inline="always")
def tagged_kind(sensors: Sensors, species: int, energy: float, rng: np.random.Generator) -> int:
    if energy > sensors.lepton_energy_min:
        draw = rng.random()
        if species == 11 or species == 13:
            if draw < sensors.lepton_efficiency:
                return Kind.ELECTRON.value if species == 11 else Kind.MUON.value
        elif draw < sensors.lepton_fake_rate:
            return Kind.ELECTRON.value if draw < sensors.lepton_fake_rate / 2 else Kind.MUON.value
    return Kind.CHARGED_HADRON.value
