"""How likely a background's hard process is to pass for ννH(→ jj), as the probability of showering it.

The shape only sets the cost of a given precision. Each kept event has the weight 1/p and p is never zero, so
yields are unbiased for any selection.
"""

import math
from collections.abc import Sequence

LEAST_PROBABILITY = 0.005
BEAM_PIPE_COSINE = 0.995
HIGGS_MASS = 125.0

Momentum = Sequence[float]  # (E, px, py, pz)


def keep_probability(energy: float, quarks: Momentum, taus: Momentum, leptons: Sequence[Momentum]) -> float:
    """`quarks` and `taus` are sums; `leptons` lists the electrons, muons and photons."""
    if not quarks[0]:
        return LEAST_PROBABILITY
    e, x, y, z = quarks
    hardest = 0.0
    for lepton in leptons:
        if abs(lepton[3]) < BEAM_PIPE_COSINE * lepton[0]:
            e, x, y, z = e + lepton[0], x + lepton[1], y + lepton[2], z + lepton[3]
            hardest = max(hardest, lepton[0])
    if taus[0]:  # let them show the share of their momentum that brings the mass closest to the Higgs boson's
        overlap = 2 * (e * taus[0] - x * taus[1] - y * taus[2] - z * taus[3])
        shown = min(max((HIGGS_MASS**2 - e * e + x * x + y * y + z * z) / overlap, 0.0), 1.0)
        e, x, y, z = e + shown * taus[0], x + shown * taus[1], y + shown * taus[2], z + shown * taus[3]
    momentum_squared = x * x + y * y + z * z
    mass = math.sqrt(max(e * e - momentum_squared, 0.0))
    recoil = math.sqrt(max((energy - e) ** 2 - momentum_squared, 0.0))

    # Each term is 0 where the signal is, and grows by 1 for each factor of e that the chance loses.
    too_light = max(108 - mass, 0.0) / 10
    too_heavy = max(mass - 135, 0.0) / 25
    too_full = max(65 - recoil, 0.0) / 25
    has_lepton = max(hardest - 25, 0.0) / 8
    distance = too_light + min(too_heavy + too_full, 3.5) + has_lepton
    return max(math.exp(-distance), LEAST_PROBABILITY)
