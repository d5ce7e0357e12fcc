"""Polarimeter vectors of given decays, and the spin weight of a Higgs boson's tau pair."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yukawalab.arrays import Floats, Mask, compiled
from yukawalab.errors import InputError
from yukawalab.kinematics.lorentz import (
    Vector,
    add,
    cross3,
    dot3,
    load,
    norm3,
    on_shell,
    scale,
    store,
    store3,
    to_rest_frame,
    unit3,
)
from yukawalab.kinematics.momenta import invariant_mass
from yukawalab.tau.arguments import checked_charges, checked_products
from yukawalab.tau.decays.currents import hadronic_current, spin_analyser, total_momentum
from yukawalab.tau.modes import LEPTON, TAU_MASS, Mode, current_code

# GeV. It admits TAUOLA's 10 MeV neutrino and the rounding of text files.
_ENERGY_TOLERANCE = 0.02


class Polarimeter(NamedTuple):
    """|amplitude|² = G_F² V_ud² omega (1 + h·s) for a tau of polarisation s; leptons have no V_ud."""

    omega: Floats
    h: Floats


class TrueTaus(NamedTuple):
    """One tau of each event, as three-momenta in the laboratory."""

    mode: Mode
    charge: Floats  # (events,)
    products: Floats  # (events, products, 3), in the order of the mode
    neutrino: Floats  # (events, 3), the tau neutrino


class SpinWeights(NamedTuple):
    """Rows that no pair of tau decays can give have `valid` false, and zeros."""

    coefficients: Floats  # (events, 3): w(φ) = c0 + c_cos cos 2φ + c_sin sin 2φ
    omega: Floats  # the product of the two decay weights
    valid: Mask


@compiled()
def pair_coefficients(h1: Vector, h2: Vector, axis: Vector) -> tuple[float, float, float]:
    """(c0, c_cos, c_sin) for polarimeter vectors in common axes, with `axis` along the first tau.

    Exchanging the taus reverses both the cross product and the axis, so either may come first.
    """
    longitudinal = dot3(h1, axis) * dot3(h2, axis)
    return 1.0 - longitudinal, dot3(h1, h2) - longitudinal, -dot3(cross3(h1, h2), axis)


@compiled()
def _at_rest(products: Floats, mode: int, current: int, charge: float) -> tuple[float, Vector]:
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
    omega, h = np.empty(len(products)), np.empty((len(products), 3))
    momenta = np.empty((len(masses), 4))
    for event in range(len(products)):
        for index in range(len(masses)):
            store(momenta[index], on_shell(products[event, index], masses[index]))
        omega[event], vector = _at_rest(momenta, mode, current, charge[event])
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


_Side = tuple[Floats, Floats, Floats, Floats, int]


@compiled()
def _load_tau(side: _Side, event: int, momenta: Floats) -> Vector:
    """Fill `momenta` with the products' four-momenta, and return the tau's."""
    products, neutrino, _, masses, _ = side
    for index in range(len(masses)):
        store(momenta[index], on_shell(products[event, index], masses[index]))
    return add(total_momentum(momenta), on_shell(neutrino[event], 0.0))


@compiled()
def _in_common_axes(
    side: _Side, event: int, momenta: Floats, tau: Vector, pair: Vector, current: int
) -> tuple[float, Vector]:
    # Going through the pair's frame avoids the Wigner rotation of a direct boost.
    tau_in_pair = to_rest_frame(tau, pair)
    for index in range(len(momenta)):
        store(momenta[index], to_rest_frame(to_rest_frame(load(momenta[index]), pair), tau_in_pair))
    return _at_rest(momenta, side[4], current, side[2][event])


@compiled()
def _spin_weights(first: _Side, second: _Side, current: int) -> tuple[Floats, Floats]:
    events = len(first[0])
    coefficients, omega = np.zeros((events, 3)), np.zeros(events)
    momenta1, momenta2 = np.empty((len(first[3]), 4)), np.empty((len(second[3]), 4))
    for event in range(events):
        tau1, tau2 = _load_tau(first, event, momenta1), _load_tau(second, event, momenta2)
        pair = add(tau1, tau2)
        omega1, h1 = _in_common_axes(first, event, momenta1, tau1, pair, current)
        omega2, h2 = _in_common_axes(second, event, momenta2, tau2, pair, current)
        c0, c_cos, c_sin = pair_coefficients(h1, h2, unit3(to_rest_frame(tau1, pair)))
        if omega1 > 0 and omega2 > 0 and np.isfinite(c0) and first[2][event] == -second[2][event]:
            omega[event] = omega1 * omega2
            store3(coefficients[event], (0.0, c0, c_cos, c_sin))
    return coefficients, omega


def _kernel_side(taus: TrueTaus) -> _Side:
    products, neutrino = (
        np.array(taus.products, dtype=float, order="C"),
        np.array(taus.neutrino, dtype=float, order="C"),
    )
    if products.shape != (len(neutrino), taus.mode.size, 3) or neutrino.shape[1:] != (3,):
        raise InputError(
            f"mode {taus.mode.name} needs products of shape (events, {taus.mode.size}, 3) and neutrinos of "
            f"shape (events, 3), not {products.shape} and {neutrino.shape}"
        )
    return (
        products,
        neutrino,
        checked_charges(taus.charge, len(neutrino)),
        np.array(taus.mode.masses),
        taus.mode.code,
    )


def pair_mass(first: TrueTaus, second: TrueTaus) -> Floats:
    total = np.zeros((len(first.neutrino), 4))
    for taus in (first, second):
        momenta = np.concatenate([taus.products, taus.neutrino[:, None]], axis=1, dtype=float)
        total[:, 0] += np.hypot(np.linalg.norm(momenta, axis=2), (*taus.mode.masses, 0.0)).sum(axis=1)
        total[:, 1:] += momenta.sum(axis=1)
    return invariant_mass(total)


def spin_weights(first: TrueTaus, second: TrueTaus, current: str = "std") -> SpinWeights:
    """The weights that turn unpolarised, uncorrelated tau pairs into Higgs decays at any mixing angle."""
    if len(first.products) != len(second.products):
        raise InputError(f"the two taus have {len(first.products)} and {len(second.products)} events")
    code = current_code(current, first.mode, second.mode)
    coefficients, omega = _spin_weights(_kernel_side(first), _kernel_side(second), code)
    return SpinWeights(coefficients, omega, omega > 0)
