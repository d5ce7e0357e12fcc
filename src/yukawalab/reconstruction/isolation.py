"""Narrow, isolated clusters of particles: the leptons, taus and photons that give a background away."""

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask, compiled
from yukawalab.kinematics.constants import W_MASS
from yukawalab.kinematics.lorentz import add, dot3, load, mass, store, subtract, unit3

CORE_COSINE = np.cos(0.15)
RING_COSINE = np.cos(0.5)
SOFT_GEV = 0.5  # keeps an empty ring from making any soft seed the best
TAU_SPREAD_SQUARED = 1.2  # GeV²: the most that a track and a cluster of one tau have together
W_MASS_SPREAD, W_ENERGY_FRACTION, W_ENERGY_SPREAD = 7.0, 0.49, 0.05  # GeV, and fractions of the collision's energy
# The columns that both searches give
CORE, SEED_ENERGY, RING_ENERGY, CORE_TRACKS, CORE_CHARGE, NEAREST_COSINE = slice(0, 4), 4, 5, 6, 7, 8


@compiled(fastmath=True)
def most_isolated(offsets: Ints, momenta: Floats, charge: Ints, is_seed: Mask, count: int) -> Floats:
    """For each event, `count` separate cores in falling order of their energy over that of the ring around them.

    A core has at most three tracks, as a tau has. An event without enough of them has rows of zeros.
    """
    found = np.zeros((len(offsets) - 1, count, 9))
    for event in range(len(offsets) - 1):
        p, q = momenta[offsets[event] : offsets[event + 1]], charge[offsets[event] : offsets[event + 1]]
        length = np.sqrt(p[:, 1] ** 2 + p[:, 2] ** 2 + p[:, 3] ** 2)
        x, y, z = p[:, 1] / length, p[:, 2] / length, p[:, 3] / length
        cores, quality = np.zeros((len(p), 9)), np.zeros(len(p))
        for seed in np.flatnonzero(is_seed[offsets[event] : offsets[event + 1]]):
            core = cores[seed]
            core[SEED_ENERGY], core[NEAREST_COSINE] = p[seed, 0], -1.0
            for i in range(len(p)):
                cosine = x[seed] * x[i] + y[seed] * y[i] + z[seed] * z[i]
                if cosine > CORE_COSINE:
                    for component in range(4):
                        core[component] += p[i, component]
                    core[CORE_TRACKS] += q[i] != 0
                    core[CORE_CHARGE] += q[i]
                    continue
                if cosine > RING_COSINE:
                    core[RING_ENERGY] += p[i, 0]
                if p[i, 0] > 1.0:
                    core[NEAREST_COSINE] = max(core[NEAREST_COSINE], cosine)
            if core[CORE_TRACKS] <= (3 if q[seed] else 0):
                quality[seed] = (core[0] + p[seed, 0]) / (core[RING_ENERGY] + SOFT_GEV)
        for rank in range(count):
            if not quality.any():
                break
            best = np.argmax(quality)
            found[event, rank] = cores[best]
            quality[x[best] * x + y[best] * y + z[best] * z > CORE_COSINE] = 0.0
    return found


@compiled(fastmath=True)
def beside_w(offsets: Ints, momenta: Floats, charge: Ints, energy: float) -> Floats:
    """For each event, the track with its clusters that leaves the rest most like one W of a pair.

    This finds a tau that lies too near a jet to be isolated. Its nearest particle counts only tracks.
    """
    found = np.zeros((len(offsets) - 1, 9))
    for event in range(len(offsets) - 1):
        p, q = momenta[offsets[event] : offsets[event + 1]], charge[offsets[event] : offsets[event + 1]]
        visible, least, directions = load(p.sum(axis=0)), 1e9, [unit3(load(row)) for row in p]
        for seed in np.flatnonzero((q != 0) & (p[:, 0] > 1.0)):
            core, ring, nearest = load(p[seed]), 0.0, -1.0
            for i in range(len(p)):
                cosine = dot3(directions[seed], directions[i])
                if not q[i] and cosine > CORE_COSINE and 2 * p[i, 0] * p[seed, 0] * (1 - cosine) < TAU_SPREAD_SQUARED:
                    core = add(core, load(p[i]))
                elif i != seed:
                    ring += p[i, 0] * (cosine > RING_COSINE)
                    nearest = max(nearest, cosine) if q[i] and p[i, 0] > SOFT_GEV else nearest
            rest = subtract(visible, core)
            mass_pull = (mass(rest) - W_MASS) / W_MASS_SPREAD
            energy_pull = (rest[0] / energy - W_ENERGY_FRACTION) / W_ENERGY_SPREAD
            misfit = (1 + mass_pull**2 + energy_pull**2) * np.sqrt(ring + SOFT_GEV)
            if misfit < least:
                least = misfit
                store(found[event], core)
                found[event, SEED_ENERGY:] = p[seed, 0], ring, 1.0, np.float64(q[seed]), nearest
    return found
