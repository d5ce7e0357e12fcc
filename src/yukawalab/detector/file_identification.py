"""Kaon and proton probabilities from the ionisation and times that another program measured."""

import math

import numpy as np

from yukawalab.arrays import Floats, compiled
from yukawalab.config.detector import Detector
from yukawalab.detector.identification import (
    Sensors,
    hadron_probabilities,
    ionisation_curve,
    mean_ionisation,
    sensors_of,
)
from yukawalab.events.schema import Particles, flat, jagged, offsets_of, stacked
from yukawalab.kinematics.constants import PION_MASS
from yukawalab.kinematics.momenta import magnitude


def identify(particles: Particles, readings: Floats, card: Detector) -> Particles:
    """With the card's curve and resolutions. `readings` are as in `Batch`."""
    if not (readings[:, 0] > 0).any():
        return particles
    kaon, proton = _probabilities(magnitude(stacked(particles)), readings, sensors_of(card), ionisation_curve(card))
    columns = {name: flat(particles, name) for name in particles.fields}
    return jagged(offsets_of(particles), columns | {"kaon": kaon, "proton": proton})


@compiled()
def _probabilities(momentum: Floats, readings: Floats, sensors: Sensors, curve: Floats) -> Floats:
    tracks = np.flatnonzero(readings[:, 0] > 0)
    # Most tracks are pions, so the median fixes the file's unit of ionisation.
    as_pion = np.array([mean_ionisation(curve, math.log(momentum[i] / PION_MASS)) for i in tracks])
    unit = np.median(readings[tracks, 0] / as_pion)
    probabilities = np.zeros((2, len(momentum)), np.float32)
    for i in tracks:
        time, path = (readings[i, 1], readings[i, 2]) if readings[i, 2] > 0 else (0.0, 0.0)  # no path, no timing
        ionisation = (readings[i, 0] / unit, sensors.ionisation_resolution)
        probabilities[:, i] = hadron_probabilities(
            curve, momentum[i], path, (time, sensors.time_resolution), ionisation
        )
    return probabilities
