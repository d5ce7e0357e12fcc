"""The spin weight of a Higgs boson's tau pair, from the polarimeter vectors of its two decays."""

from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Mask, compiled
from yukawalab.errors import InputError
from yukawalab.kinematics.lorentz import (
    Vector,
    add,
    cross3,
    dot3,
    load,
    on_shell,
    store,
    store3,
    to_rest_frame,
    unit3,
)
from yukawalab.kinematics.momenta import invariant_mass
from yukawalab.tau.arguments import checked_charges
from yukawalab.tau.decays.currents import total_momentum
from yukawalab.tau.modes import Mode, current_code
from yukawalab.tau.spin.polarimeter import polarimeter_at_rest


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


class _Decays(NamedTuple):
    """`TrueTaus` as a compiled loop takes them."""

    products: Floats
    neutrino: Floats
    charge: Floats
    masses: Floats
    mode: int


@compiled()
def _load_tau(decays: _Decays, event: int, momenta: Floats) -> Vector:
    """Fill `momenta` with the products' four-momenta, and return the tau's."""
    for index in range(len(decays.masses)):
        store(momenta[index], on_shell(decays.products[event, index], decays.masses[index]))
    return add(total_momentum(momenta), on_shell(decays.neutrino[event], 0.0))


@compiled()
def _in_common_axes(
    decays: _Decays, event: int, momenta: Floats, tau: Vector, pair: Vector, current: int
) -> tuple[float, Vector]:
    # Going through the pair's frame avoids the Wigner rotation of a direct boost.
    tau_in_pair = to_rest_frame(tau, pair)
    for index in range(len(momenta)):
        in_pair = to_rest_frame(load(momenta[index]), pair)
        store(momenta[index], to_rest_frame(in_pair, tau_in_pair))
    return polarimeter_at_rest(momenta, decays.mode, current, decays.charge[event])


@compiled()
def _spin_weights(first: _Decays, second: _Decays, current: int) -> tuple[Floats, Floats]:
    events = len(first.products)
    coefficients = np.zeros((events, 3))
    omega = np.zeros(events)
    momenta1 = np.empty((len(first.masses), 4))
    momenta2 = np.empty((len(second.masses), 4))
    for event in range(events):
        tau1 = _load_tau(first, event, momenta1)
        tau2 = _load_tau(second, event, momenta2)
        pair = add(tau1, tau2)
        omega1, h1 = _in_common_axes(first, event, momenta1, tau1, pair, current)
        omega2, h2 = _in_common_axes(second, event, momenta2, tau2, pair, current)
        c0, c_cos, c_sin = pair_coefficients(h1, h2, unit3(to_rest_frame(tau1, pair)))
        is_neutral = first.charge[event] == -second.charge[event]
        if omega1 > 0 and omega2 > 0 and np.isfinite(c0) and is_neutral:
            omega[event] = omega1 * omega2
            store3(coefficients[event], (0.0, c0, c_cos, c_sin))
    return coefficients, omega


def _checked(taus: TrueTaus) -> _Decays:
    products = np.array(taus.products, dtype=float, order="C")
    neutrino = np.array(taus.neutrino, dtype=float, order="C")
    if products.shape != (len(neutrino), taus.mode.size, 3) or neutrino.shape[1:] != (3,):
        raise InputError(
            f"mode {taus.mode.name} needs products of shape (events, {taus.mode.size}, 3) and neutrinos of "
            f"shape (events, 3), not {products.shape} and {neutrino.shape}"
        )
    charge = checked_charges(taus.charge, len(neutrino))
    return _Decays(products, neutrino, charge, np.array(taus.mode.masses), taus.mode.code)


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
        raise InputError(
            f"the two taus have {len(first.products)} and {len(second.products)} events; give as many of each"
        )
    code = current_code(current, first.mode, second.mode)
    coefficients, omega = _spin_weights(_checked(first), _checked(second), code)
    return SpinWeights(coefficients, omega, omega > 0)
