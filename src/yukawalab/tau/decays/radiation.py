"""A tau decay that radiated, as the nearest one that did not."""

import math

import numpy as np

from yukawalab.arrays import Floats, Mask, compiled
from yukawalab.kinematics.lorentz import add, boost, dot, dot3, load, mass, on_shell, store, store3, to_rest_frame
from yukawalab.tau.decays.currents import total_momentum

_NEWTON_STEPS = 8


@compiled()
def absorb_photons(momenta: Floats, masses: Floats, charged: Mask, photons: Floats) -> Floats:
    """Change the three-momenta (decays, particles, 3), which include the neutrinos, and keep each tau's.

    In the tau's rest frame the nearest charged particle takes the photons' momentum, and then all momenta
    stretch to restore the energy. Returns that energy in GeV, which is 0 for a soft or collinear photon.
    """
    restored, particles = np.empty(len(momenta)), np.empty((len(masses), 4))
    for decay in range(len(momenta)):
        radiated, emitter, least = load(photons[decay]), 0, math.inf
        for index in range(len(masses)):
            store(particles[index], on_shell(momenta[decay, index], masses[index]))
            if charged[index] and dot(load(particles[index]), radiated) < least:
                emitter, least = index, dot(load(particles[index]), radiated)
        store(particles[emitter], add(load(particles[emitter]), radiated))
        tau = total_momentum(particles)
        for row in particles:
            store(row, to_rest_frame(load(row), tau))
        stretch = 1.0
        for step in range(_NEWTON_STEPS):
            missing, slope = mass(tau), 0.0
            for index in range(len(masses)):
                squared = dot3(load(particles[index]), load(particles[index]))
                energy = math.sqrt(masses[index] ** 2 + stretch**2 * squared)
                missing, slope = missing - energy, slope + stretch * squared / energy
            if step == 0:
                restored[decay] = missing
            stretch += missing / slope
        for index in range(len(masses)):
            store3(momenta[decay, index], boost(on_shell(stretch * particles[index, 1:], masses[index]), tau))
    return restored
