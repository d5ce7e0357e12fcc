"""How likely a background's hard process is to pass for ννH(→ jj), as the probability of showering it.

The shape only sets the cost of a given precision. Each kept event has the weight 1/p and p is never zero, so
yields are unbiased for any selection. Its numbers are a fit, at 250 GeV, for the least MC error in a given time on
the background that the cuts and our preselection keep.
"""

import math
from collections.abc import Sequence

from yukawalab.kinematics.constants import HIGGS_MASS

LEAST_PROBABILITY = 0.005
NO_QUARKS = 0.02
BEAM_PIPE_COSINE = 0.995
FORWARD_COSINE, FORWARD_SHARE = 0.99, 0.7  # a jet so near the beam shows only part of its energy
# How hard it is for jets to lose energy unseen, by their quark: b and c give neutrinos, s long-lived hadrons.
STIFFNESS = {3: 3.2, 4: 1.4, 5: 0.7}
LIGHT_STIFFNESS, FOUR_JET_STIFFNESS = 4.0, 4.8
TAU_PAIR = 2.0  # Pythia takes thirty times longer over a correlated pair of taus than over an event without

Outgoing = tuple[int, float, float, float, float]  # |PDG code|, E, px, py, pz


def keep_probability(energy: float, outgoing: Sequence[Outgoing]) -> float:
    """From the quarks, charged leptons and photons of the hard process.

    `distance` grows by 1 for each factor of e by which the event is less worth showering.
    """
    e = x = y = z = tau_e = tau_x = tau_y = tau_z = hardest_lepton = 0.0
    quarks = taus = heaviest = 0
    for species, own_e, own_x, own_y, own_z in outgoing:
        if species == 15:
            taus += 1
            tau_e, tau_x, tau_y, tau_z = tau_e + own_e, tau_x + own_x, tau_y + own_y, tau_z + own_z
            continue
        if species in (11, 13, 22):
            if abs(own_z) > BEAM_PIPE_COSINE * own_e:
                continue
            hardest_lepton = max(hardest_lepton, own_e)
        else:
            quarks += 1
            heaviest = max(heaviest, species)
            if abs(own_z) > FORWARD_COSINE * own_e:
                own_e, own_x, own_y, own_z = (FORWARD_SHARE * part for part in (own_e, own_x, own_y, own_z))
        e, x, y, z = e + own_e, x + own_x, y + own_y, z + own_z
    distance = TAU_PAIR * (taus > 1)
    if not quarks:
        return max(NO_QUARKS * math.exp(-distance), LEAST_PROBABILITY)

    if taus:  # let them show the share of their momentum that brings the mass closest to the Higgs boson's
        overlap = 2 * (e * tau_e - x * tau_x - y * tau_y - z * tau_z)
        shown = min(max((HIGGS_MASS**2 - e * e + x * x + y * y + z * z) / overlap, 0.0), 1.0)
        e, x, y, z = e + shown * tau_e, x + shown * tau_x, y + shown * tau_y, z + shown * tau_z
        distance += max(20 - math.hypot(x, y), 0.0) / 14
    mass = math.sqrt(max(e * e - x * x - y * y - z * z, 0.0))
    if mass > HIGGS_MASS:  # let the jets lose what is too much
        stiffness = FOUR_JET_STIFFNESS if quarks > 2 else STIFFNESS.get(heaviest, LIGHT_STIFFNESS)
        distance += stiffness * min(mass / HIGGS_MASS - 1, 1.0)
        e, x, y, z = (component * HIGGS_MASS / mass for component in (e, x, y, z))
    recoil = math.sqrt(max((energy - e) ** 2 - x * x - y * y - z * z, 0.0))

    higgs_momentum = max(energy - 182, 55)  # about the largest
    distance += max(101 - mass, 0.0) / 10
    distance += max(60 - recoil, 0.0) / 60
    distance += max(abs(z) - higgs_momentum, 0.0) / 13 + max(math.hypot(x, y) - higgs_momentum, 0.0) / 40
    distance += max(hardest_lepton - 40, 0.0) / 18
    return max(math.exp(-distance), LEAST_PROBABILITY)
