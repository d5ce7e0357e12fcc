"""A charged particle's measured track."""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, compiled
from yukawalab.config.detector import Tracker, TrackResolution
from yukawalab.detector.calorimeter import log_normal_factor
from yukawalab.detector.identification import (
    KIND_MASSES,
    Sensors,
    hadron_probabilities,
    impact_error,
    mean_ionisation,
)
from yukawalab.detector.propagation import Helix
from yukawalab.kinematics.lorentz import Vector, mass, norm3


class Volume(NamedTuple):
    """`Tracker` for compiled code, without its resolutions."""

    radius_mm: float
    half_length_mm: float
    field_tesla: float
    pt_min_gev: float
    eta_max: float
    efficiency: float
    true_masses: bool


def volume_of(card: Tracker) -> Volume:
    return Volume(**card.model_dump(include=set(Volume._fields)))


def resolution_table(ranges: list[TrackResolution]) -> Floats:
    return np.array([[r.eta_min, r.eta_max, r.constant, r.slope] for r in ranges], dtype=float).reshape(-1, 4)


@compiled(inline="always")
def pt_resolution(table: Floats, abs_eta: float, pt: float) -> float:
    resolution = 0.0
    for row in range(len(table)):
        if table[row, 0] <= abs_eta < table[row, 1]:
            resolution += math.sqrt(table[row, 2] ** 2 + (table[row, 3] * pt) ** 2)
    return resolution


@compiled(inline="always")
def measured_momentum(
    volume: Volume, p: Vector, path: Helix, resolution: float, kind: int, rng: np.random.Generator
) -> Vector:
    """The direction is exact, and is that at the closest approach to the beam."""
    factor = log_normal_factor(resolution**2, rng)
    pt, pz = factor * math.sqrt(p[1] * p[1] + p[2] * p[2]), factor * p[3]
    assigned_mass = mass(p) if volume.true_masses else KIND_MASSES[kind]
    return math.sqrt(pt * pt + pz * pz + assigned_mass**2), pt * path.ux, pt * path.uy, pz


@compiled(inline="always")
def track_details(
    sensors: Sensors,
    curve: Floats,
    radius: float,
    p: Vector,
    start_time: float,
    path: Helix,
    measured: Vector,
    rng: np.random.Generator,
) -> tuple[float, float, float, float, float]:
    """The fields `TRACK` of the event schema."""
    momentum = norm3(p)
    sin_theta = math.sqrt(p[1] * p[1] + p[2] * p[2]) / momentum
    error = impact_error(sensors, momentum, sin_theta)
    d0 = path.d0 + error * rng.standard_normal()
    z0 = path.z0 + error / sin_theta * rng.standard_normal()

    flight = (path.end - path.start) / sin_theta
    time = start_time + flight * p[0] / momentum + sensors.time_resolution * rng.standard_normal()
    # A track that stays near the beam crosses fewer layers.
    spread = sensors.ionisation_resolution * math.sqrt(radius / path.reach)
    ionisation = mean_ionisation(curve, math.log(momentum / mass(p))) * (1 + spread * rng.standard_normal())
    # The reconstruction takes every track to start at the beam, at time zero.
    kaon, proton = hadron_probabilities(
        curve, norm3(measured), path.end / sin_theta, (time, sensors.time_resolution), (ionisation, spread)
    )
    return d0, z0, impact_error(sensors, norm3(measured), sin_theta), kaon, proton
