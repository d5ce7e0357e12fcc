"""From the frame of the hard collision to the laboratory, with one ISR photon from each beam.

The photons get their angles without a change of the hard collision's energy, so no cross section depends on them.
"""

import math

import numpy as np

from yukawalab.arrays import Floats, compiled
from yukawalab.generation.hard.model import ELECTRON, LIGHT_MASSES
from yukawalab.generation.hard.phase_space.points import Points
from yukawalab.kinematics.lorentz import (
    Vector,
    add,
    boost,
    dot,
    load,
    polar_axes,
    scale,
    store,
    subtract,
    to_rest_frame,
)

ELECTRON_MASS = LIGHT_MASSES[ELECTRON]
WIDEST_RATIO = 2.0  # of a photon's angle to that of its beam's scattered electron


def to_laboratory(points: Points, final: tuple[int, ...], rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The final particles, and the photons of the electron and the positron."""
    count = len(points.weight)
    widest = np.ones((count, 2))  # in sin²(θ/2)
    for beam, direction in enumerate((1, -1)):
        for index, particle in enumerate(final, 2):
            if particle == direction * ELECTRON:  # a charge that is hardly deflected does not radiate at wide angles
                p = points.momenta[:, index]
                scattered = (1 - direction * p[:, 3] / p[:, 0]) / 2
                widest[:, beam] = np.minimum(widest[:, beam], WIDEST_RATIO**2 * scattered)
    momenta, photons = np.empty((count, len(final), 4)), np.empty((count, 2, 4))
    _transform(points.momenta, points.beam_energies, points.losses, widest, rng.random((count, 2, 2)), momenta, photons)
    return momenta, photons


@compiled()
def _photon(energy: float, loss: float, direction: float, widest: float, randoms: Floats) -> Vector:
    """In the frame of the beams, as dθ²/θ² outside the dead cone. The full range gives ln(s/m²) − 1."""
    narrowest = math.e * (ELECTRON_MASS / energy) ** 2
    y = narrowest * (max(widest, narrowest) / narrowest) ** randoms[0]
    sine, azimuth = 2 * math.sqrt(y * (1 - y)), 2 * math.pi * randoms[1]
    unit = (1.0, sine * math.cos(azimuth), sine * math.sin(azimuth), direction * (1 - 2 * y))
    return scale(-math.expm1(-loss) * energy / 2, unit)


@compiled()
def _transform(
    hard: Floats, beams: Floats, losses: Floats, widest: Floats, randoms: Floats, momenta: Floats, photons: Floats
) -> None:
    for event in range(len(hard)):
        energy = 2 * math.sqrt(beams[event, 0] * beams[event, 1])
        first = _photon(energy, losses[event, 0], 1.0, widest[event, 0], randoms[event, 0])
        second = _photon(energy, losses[event, 1], -1.0, widest[event, 1], randoms[event, 1])
        radiated = -math.expm1(-losses[event, 0] - losses[event, 1]) * energy**2
        if radiated > 1e-100:  # a common factor on the photons' energies keeps (P − k₁ − k₂)² at x₁ x₂ s
            linear = energy * (first[0] + second[0])
            factor = radiated / (linear + math.sqrt(max(linear**2 - 2 * dot(first, second) * radiated, 0.0)))
            first, second = scale(factor, first), scale(factor, second)
        system = subtract((energy, 0.0, 0.0, 0.0), add(first, second))

        # The beam that was kicked less keeps its direction, and with it any electron in its pipe.
        direction = 1.0 if first[1] ** 2 + first[2] ** 2 < second[1] ** 2 + second[2] ** 2 else -1.0
        x_axis, y_axis, z_axis = polar_axes(scale(direction, to_rest_frame((1.0, 0.0, 0.0, direction), system)))
        collision = (beams[event, 0] + beams[event, 1], 0.0, 0.0, beams[event, 0] - beams[event, 1])
        for particle in range(momenta.shape[1]):
            p = load(hard[event, 2 + particle])
            _, x, y, z = add(add(scale(p[1], x_axis), scale(p[2], y_axis)), scale(p[3], z_axis))
            store(momenta[event, particle], boost(boost((p[0], x, y, z), system), collision))
        store(photons[event, 0], boost(first, collision))
        store(photons[event, 1], boost(second, collision))
