"""The polarimeter vector of a tau decay: the direction in which the decay says that the tau's spin points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yukawalab.arrays import Floats, compiled
from yukawalab.errors import InputError
from yukawalab.kinematics.lorentz import Vector, dot3, load, norm3, on_shell, scale, store, store3
from yukawalab.tau.arguments import checked_charges, checked_products
from yukawalab.tau.decays.currents import hadronic_current, spin_analyser, total_momentum
from yukawalab.tau.modes import LEPTON, TAU_MASS, current_code

# GeV. It admits TAUOLA's 10 MeV neutrino and the rounding of text files.
_ENERGY_TOLERANCE = 0.02


class Polarimeter(NamedTuple):
    """|amplitude|² = G_F² V_ud² omega (1 + h·s) for a tau of polarisation s; leptons have no V_ud."""

    omega: Floats
    h: Floats


@compiled()
def polarimeter_at_rest(products: Floats, mode: int, current: int, charge: float) -> tuple[float, Vector]:
    """ω and h from four-momenta in the tau's rest frame. ω is 0 if they are not a tau decay."""
    total = total_momentum(products)
    neutrino = (norm3(total), -total[1], -total[2], -total[3])
    if not abs(total[0] + neutrino[0] - TAU_MASS) < _ENERGY_TOLERANCE:
        return 0.0, (0.0, 0.0, 0.0, 0.0)
    if mode == LEPTON:
        lepton = load(products[0])
        analyser = scale(64 * (lepton[0] * neutrino[0] - dot3(lepton, neutrino)), load(products[1]))
    else:
        analyser = spin_analyser(hadronic_current(products, mode, current), neutrino, charge)
    return TAU_MASS * analyser[0], scale(-charge / analyser[0], analyser)


@compiled()
def _polarimeters(products: Floats, masses: Floats, mode: int, current: int, charge: Floats) -> tuple[Floats, Floats]:
    omega = np.empty(len(products))
    h = np.empty((len(products), 3))
    momenta = np.empty((len(masses), 4))
    for event in range(len(products)):
        for index in range(len(masses)):
            store(momenta[index], on_shell(products[event, index], masses[index]))
        omega[event], vector = polarimeter_at_rest(momenta, mode, current, charge[event])
        store3(h[event], vector)
    return omega, h


def polarimeter(pions: ArrayLike, charge: ArrayLike, current: str = "std", mode: str | None = None) -> Polarimeter:
    """The decay weight ω and polarimeter vector h of tau decays.

    `pions` holds three-momenta in GeV in the tau's rest frame, of shape (events, pions, 3): the like-sign
    pions first, and the charged pion of a ρ before its π0. One, two and three pions mean `pi`, `rho` and
    the three-prong `a1`. Name the `mode` for `a1_1p` (π0, π0, π±), or for `e` and `mu` (the lepton, then its
    own neutrino).
    """
    decay, momenta = checked_products(pions, mode)
    charges = checked_charges(charge, len(momenta))
    omega, h = _polarimeters(momenta, np.array(decay.masses), decay.code, current_code(current, decay), charges)
    impossible = np.flatnonzero(~(omega > 0))
    if len(impossible):
        raise InputError(
            f"{len(impossible)} of {len(omega)} rows cannot come from a tau at rest, the first being row "
            f"{impossible[0]}; give finite momenta in GeV in the tau's rest frame"
        )
    return Polarimeter(omega, h)
