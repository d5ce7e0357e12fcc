"""Narrow, isolated clusters of particles: the leptons, taus and photons that give a background away."""

from dataclasses import dataclass

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask, compiled
from yukawalab.kinematics.constants import W_MASS
from yukawalab.kinematics.lorentz import add, dot3, load, mass, store, subtract, unit3

CORE_COSINE = np.cos(0.15)
RING_COSINE = np.cos(0.5)
SOFT_GEV = 0.5  # keeps an empty ring from making any soft seed the best
TAU_SPREAD_SQUARED = 1.2  # GeV²: the most that a track and a cluster of one tau have together
W_MASS_SPREAD = 7.0  # GeV
W_ENERGY_FRACTION = 0.49  # of the collision's energy
W_ENERGY_SPREAD = 0.05  # likewise
# A compiled loop fills a row for each core: its four-momentum, and then these
_SEED_ENERGY, _RING_ENERGY, _TRACKS, _CHARGE, _NEAREST_COSINE, _ROW_LENGTH = range(4, 10)


@dataclass(frozen=True)
class Cores:
    """A narrow cluster in each event. All is 0 in an event that has none."""

    momentum: Floats
    seed_energy: Floats
    ring_energy: Floats  # of the particles around the core
    tracks: Floats
    charge: Floats
    nearest_cosine: Floats  # of the angle from the seed to the nearest particle outside the core


def most_isolated(offsets: Ints, momenta: Floats, charge: Ints, is_seed: Mask, count: int) -> list[Cores]:
    """`count` separate cores, in falling order of their energy over that of the ring around them.

    A core has at most three tracks, as a tau has.
    """
    found = _most_isolated(offsets, momenta, charge, is_seed, count)
    return [_named(found[:, rank]) for rank in range(count)]


def beside_w(offsets: Ints, momenta: Floats, charge: Ints, energy_gev: float) -> Cores:
    """The track with its clusters that leaves the rest of the event most like one W of a pair.

    This finds a tau that lies too near a jet to be isolated. Its nearest particle counts only tracks.
    """
    return _named(_beside_w(offsets, momenta, charge, float(energy_gev)))


def _named(rows: Floats) -> Cores:
    return Cores(
        momentum=rows[:, :_SEED_ENERGY],
        seed_energy=rows[:, _SEED_ENERGY],
        ring_energy=rows[:, _RING_ENERGY],
        tracks=rows[:, _TRACKS],
        charge=rows[:, _CHARGE],
        nearest_cosine=rows[:, _NEAREST_COSINE],
    )


@compiled(fastmath=True)
def _most_isolated(offsets: Ints, momenta: Floats, charge: Ints, is_seed: Mask, count: int) -> Floats:
    found = np.zeros((len(offsets) - 1, count, _ROW_LENGTH))
    for event in range(len(offsets) - 1):
        p = momenta[offsets[event] : offsets[event + 1]]
        q = charge[offsets[event] : offsets[event + 1]]
        length = np.sqrt(p[:, 1] ** 2 + p[:, 2] ** 2 + p[:, 3] ** 2)
        x, y, z = p[:, 1] / length, p[:, 2] / length, p[:, 3] / length
        cores = np.zeros((len(p), _ROW_LENGTH))
        quality = np.zeros(len(p))
        for seed in np.flatnonzero(is_seed[offsets[event] : offsets[event + 1]]):
            core = cores[seed]
            core[_SEED_ENERGY] = p[seed, 0]
            core[_NEAREST_COSINE] = -1.0
            for i in range(len(p)):
                cosine = x[seed] * x[i] + y[seed] * y[i] + z[seed] * z[i]
                if cosine > CORE_COSINE:
                    for component in range(4):
                        core[component] += p[i, component]
                    core[_TRACKS] += q[i] != 0
                    core[_CHARGE] += q[i]
                    continue
                if cosine > RING_COSINE:
                    core[_RING_ENERGY] += p[i, 0]
                if p[i, 0] > 1.0:
                    core[_NEAREST_COSINE] = max(core[_NEAREST_COSINE], cosine)
            if core[_TRACKS] <= (3 if q[seed] else 0):
                quality[seed] = (core[0] + p[seed, 0]) / (core[_RING_ENERGY] + SOFT_GEV)
        for rank in range(count):
            if not quality.any():
                break
            best = np.argmax(quality)
            found[event, rank] = cores[best]
            quality[x[best] * x + y[best] * y + z[best] * z > CORE_COSINE] = 0.0
    return found


@compiled(fastmath=True)
def _beside_w(offsets: Ints, momenta: Floats, charge: Ints, energy: float) -> Floats:
    found = np.zeros((len(offsets) - 1, _ROW_LENGTH))
    for event in range(len(offsets) - 1):
        p = momenta[offsets[event] : offsets[event + 1]]
        q = charge[offsets[event] : offsets[event + 1]]
        visible = load(p.sum(axis=0))
        directions = [unit3(load(row)) for row in p]
        least = 1e9
        for seed in np.flatnonzero((q != 0) & (p[:, 0] > 1.0)):
            core = load(p[seed])
            ring = 0.0
            nearest = -1.0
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
                found[event, _SEED_ENERGY] = p[seed, 0]
                found[event, _RING_ENERGY] = ring
                found[event, _TRACKS] = 1.0
                found[event, _CHARGE] = q[seed]
                found[event, _NEAREST_COSINE] = nearest
    return found
