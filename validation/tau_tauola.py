"""Compare generated decays with TAUOLA's (the package alouette), for both tau charges.

    python validation/tau_tauola.py std|rchl [EVENTS]

Prints a Kolmogorov-Smirnov p-value for each variable, and fails if the least is too small for chance.
TAUOLA fixes its current when it starts, so each current needs its own process.
"""

import sys

import alouette
import alouette.tauola
import numpy as np
from scipy.stats import ks_2samp

from yukawalab.tau import generate_decays, polarimeter
from yukawalab.tau.modes import MODES, TAU_MASS

TAUOLA_MODES = {"rho": 4, "a1": 501, "a1_1p": 502}
FALSE_ALARM_RATE = 0.002


def tauola_decays(mode, charge, events):
    """Pions in our order, and TAUOLA's polarimeter vectors."""
    pions, h = np.empty((events, MODES[mode].size, 3)), np.empty((events, 3))
    for event in range(events):
        products = alouette.decay(mode=TAUOLA_MODES[mode], pid=-15 * charge)
        ids = products.pid.tolist()
        rows = [row for row, code in enumerate(ids) if abs(code) != 16]
        rows.sort(key=lambda row: (-ids.count(ids[row]), ids[row] == 111))
        pions[event], h[event] = products.P[rows, :3], products.polarimeter
    return pions, h


def variables(pions, h, mode):
    energies = np.sqrt(np.sum(pions**2, axis=2) + np.square(MODES[mode].masses))

    def mass(*members):
        members = list(members)
        return np.sqrt(energies[:, members].sum(1) ** 2 - np.sum(pions[:, members].sum(1) ** 2, axis=1))

    total = pions.sum(axis=1)
    axis = total / np.linalg.norm(total, axis=1, keepdims=True)
    values = {
        "mass": mass(*range(pions.shape[1])),
        "last pion's energy": energies[:, -1] / TAU_MASS,
        "h along the pions": np.sum(h * axis, axis=1),
        "h along z": h[:, 2],
    }
    if pions.shape[1] == 3:
        pairs = mass(1, 2), mass(0, 2)
        # Odd under parity: the one variable that tells the τ+ from the τ−.
        handedness = np.sum(np.cross(pions[:, 0], pions[:, 1]) * axis, axis=1) * (pairs[0] - pairs[1])
        values |= {"lighter pair": np.minimum(*pairs), "heavier pair": np.maximum(*pairs)}
        values |= {"twin pair": mass(0, 1), "handedness": handedness}
    return values


def main(current, events):
    alouette.tauola.ipcht.iver = {"std": 0, "rchl": 1}[current]
    alouette.initialise(seed=1)
    rng, p_values = np.random.default_rng(1), []
    # With RχL, TAUOLA also changes the ρ's form factor, which we keep.
    for mode in TAUOLA_MODES if current == "std" else ["a1"]:
        for charge in (-1, 1):
            their_pions, their_h = tauola_decays(mode, charge, events)
            theirs = variables(their_pions, their_h, mode)
            ours = variables(*generate_decays(mode, charge, 10 * events, rng, current), mode)
            found = {name: ks_2samp(ours[name], theirs[name], method="asymp").pvalue for name in ours}
            p_values += found.values()
            distance = np.linalg.norm(polarimeter(their_pions, charge, current, mode).h - their_h, axis=1)
            print(f"{current} {mode} {charge:+d}: median |Δh| {np.median(distance):.5f}")
            print("".join(f"    {name:20} p = {value:.3f}\n" for name, value in found.items()), end="")
    print(f"least of {len(p_values)} p-values: {min(p_values):.4f}")
    return min(p_values) * len(p_values) > FALSE_ALARM_RATE


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 100_000))
