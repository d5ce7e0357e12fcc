"""Unweighted decays of unpolarised taus, alone or as the pair from a Higgs boson."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.errors import InputError
from yukawalab.kinematics.lorentz import (
    Vector,
    add,
    along_axes,
    boost,
    dot,
    load,
    mass,
    on_shell,
    polar_axes,
    reverse,
    scale,
    store,
    store3,
    subtract,
    to_rest_frame,
    two_body_momentum_squared,
)
from yukawalab.tau.arguments import checked_charges
from yukawalab.tau.decays.currents import spin_analyser
from yukawalab.tau.decays.phase_space import current_strengths, envelope, neutrino_energy, rate_density, split
from yukawalab.tau.modes import (
    LEPTON,
    TAU_DECAY_LENGTH,
    TAU_MASS,
    Mode,
    channel_modes,
    current_code,
    mode_named,
)
from yukawalab.tau.spin.weights import TrueTaus, pair_coefficients


class Decays(NamedTuple):
    """Decays in the tau's rest frame. The tau neutrino balances the momentum."""

    products: Floats  # (events, products, 3), in the order of the mode
    h: Floats  # (events, 3)


class HiggsDecays(NamedTuple):
    """Uncorrelated tau pairs in the laboratory, and the spin weights that correlate them."""

    taus: tuple[TrueTaus, TrueTaus]
    vertices: tuple[Floats, Floats]  # (events, 3): where each tau decayed, in mm from the Higgs boson
    coefficients: Floats  # (events, 3): c0, c_cos, c_sin


@compiled()
def _in_disc(rng: Generator) -> tuple[float, float, float]:
    """A uniform point in the unit disc and its squared radius: directions without trigonometry."""
    while True:
        x, y = 2 * rng.random() - 1, 2 * rng.random() - 1
        if 0 < x * x + y * y < 1:
            return x, y, x * x + y * y


@compiled()
def _isotropic(rng: Generator) -> Vector:
    """A light-like vector of unit energy."""
    x, y, squared = _in_disc(rng)
    stretch = 2 * math.sqrt(1 - squared)
    return 1.0, x * stretch, y * stretch, 1 - 2 * squared


@compiled()
def _store_rotated(rng: Generator, momenta: Floats, h: Vector, products: Floats, polarimeter: Floats) -> None:
    """Turn a decay by a uniformly random rotation."""
    polar, azimuthal, radial = polar_axes(_isotropic(rng))
    x, y, squared = _in_disc(rng)
    cos, sin = (x * x - y * y) / squared, 2 * x * y / squared
    axes = (
        add(scale(cos, polar), scale(sin, azimuthal)),
        subtract(scale(cos, azimuthal), scale(sin, polar)),
        radial,
    )
    for index in range(len(momenta)):
        store3(products[index], along_axes(load(momenta[index]), axes))
    store3(polarimeter, along_axes(h, axes))


@compiled()
def _cell_point(rng: Generator, heights: Floats, cumulative: Floats, guide: Ints) -> tuple[float, float, float, float]:
    """A point of the unit cube drawn from the envelope, and the envelope's height there."""
    drawn = rng.random()
    cell = guide[int(drawn * len(guide))]
    while cumulative[cell] <= drawn:
        cell += 1
    size0, size1, size2 = heights.shape
    i, j, k = cell // (size1 * size2), cell // size2 % size1, cell % size2
    return (
        (i + rng.random()) / size0,
        (j + rng.random()) / size1,
        (k + rng.random()) / size2,
        heights[i, j, k],
    )


@compiled()
def _hadronic_decays(
    rng: Generator,
    charge: Floats,
    masses: Floats,
    mode: int,
    current: int,
    bound: tuple[Floats, Floats, Ints],
) -> tuple[Floats, Floats]:
    products, h = np.empty((len(charge), len(masses), 3)), np.empty((len(charge), 3))
    pions = np.empty((len(masses), 4))
    for event in range(len(charge)):
        # The form factors cost most, so the neutrino's direction is drawn only once they are accepted.
        while True:
            u0, u1, u2, height = _cell_point(rng, *bound)
            density, pions_mass, hadrons = rate_density((u0, u1, u2), masses, mode, current, pions)
            if density > height:
                raise RuntimeError("the decay density exceeds its envelope, so the events would be biased")
            if density > height * rng.random():
                break
        energy = neutrino_energy(pions_mass)
        scalar, vector = current_strengths(hadrons)
        ceiling = 4 * energy * (energy + pions_mass) * (math.sqrt(scalar) + math.sqrt(vector)) ** 2
        while True:
            neutrino = scale(energy, _isotropic(rng))
            tau = add(neutrino, (pions_mass, 0.0, 0.0, 0.0))
            analyser = spin_analyser(hadrons, neutrino, charge[event])
            if dot(analyser, tau) > ceiling * rng.random():
                break
        for index in range(len(masses)):
            store(pions[index], to_rest_frame(load(pions[index]), tau))
        analyser = to_rest_frame(analyser, tau)
        _store_rotated(rng, pions, scale(-charge[event] / analyser[0], analyser), products[event], h[event])
    return products, h


@compiled()
def _leptonic_decays(rng: Generator, charge: Floats, lepton_mass: float) -> tuple[Floats, Floats]:
    """The Born term depends only on the mass that recoils against the lepton's own neutrino."""
    products, h = np.empty((len(charge), 2, 3)), np.empty((len(charge), 3))
    momenta = np.empty((2, 4))
    threshold = (lepton_mass / TAU_MASS) ** 2
    for event in range(len(charge)):
        while True:
            s = threshold + (1 - threshold) * rng.random()
            if ((1 - s) * (s - threshold)) ** 2 / s > 4 / 27 * rng.random():
                break
        recoil_mass = TAU_MASS * math.sqrt(s)
        recoil, own_neutrino, _ = split(TAU_MASS, recoil_mass, 0.0, 1.0)
        store(momenta[0], boost(split(recoil_mass, lepton_mass, 0.0, 2 * rng.random() - 1)[0], recoil))
        store(momenta[1], own_neutrino)
        _store_rotated(rng, momenta, scale(-charge[event] / own_neutrino[0], own_neutrino), products[event], h[event])
    return products, h


def generate_decays(mode: str, charge: ArrayLike, events: int, rng: Generator, current: str = "std") -> Decays:
    """Decay `events` unpolarised taus at rest. `charge` is one value, or one for each."""
    decay = mode_named(mode)
    code, charges = current_code(current, decay), checked_charges(charge, events)
    if decay.code == LEPTON:
        return Decays(*_leptonic_decays(rng, charges, decay.masses[0]))
    heights, cumulative, guide = envelope(decay, code)
    bound = heights, cumulative, guide
    return Decays(*_hadronic_decays(rng, charges, np.array(decay.masses), decay.code, code, bound))


@compiled()
def _split_higgs(rng: Generator, higgs: Floats, h1: Floats, h2: Floats) -> tuple[Floats, Floats, Floats]:
    """The two taus in the Higgs boson's rest frame, and the spin coefficients."""
    first, second, coefficients = np.empty_like(higgs), np.empty_like(higgs), np.empty_like(h1)
    for event in range(len(higgs)):
        higgs_mass, axis = mass(load(higgs[event])), _isotropic(rng)
        _, x, y, z = scale(math.sqrt(two_body_momentum_squared(higgs_mass**2, TAU_MASS, TAU_MASS)), axis)
        store(first[event], (higgs_mass / 2, x, y, z))
        store(second[event], reverse((higgs_mass / 2, x, y, z)))
        c0, c_cos, c_sin = pair_coefficients(on_shell(h1[event], 0.0), on_shell(h2[event], 0.0), axis)
        store3(coefficients[event], (0.0, c0, c_cos, c_sin))
    return first, second, coefficients


@compiled()
def _to_laboratory(
    rng: Generator, at_rest: Floats, masses: Floats, taus: Floats, higgs: Floats
) -> tuple[Floats, Floats, Floats]:
    """The products, the tau neutrino and the decay vertex."""
    products, neutrino, vertex = np.empty_like(at_rest), np.empty((len(taus), 3)), np.empty((len(taus), 3))
    for event in range(len(taus)):
        tau, parent = load(taus[event]), load(higgs[event])
        remainder = tau_in_laboratory = boost(tau, parent)
        for index in range(len(masses)):
            product = boost(boost(on_shell(at_rest[event, index], masses[index]), tau), parent)
            store3(products[event, index], product)
            remainder = subtract(remainder, product)
        store3(neutrino[event], remainder)
        store3(vertex[event], scale(rng.exponential(TAU_DECAY_LENGTH) / TAU_MASS, tau_in_laboratory))
    return products, neutrino, vertex


def decay_higgs(channel: str, higgs: Floats, charge: ArrayLike, rng: Generator, current: str = "std") -> HiggsDecays:
    """Decay Higgs bosons, given as (E, px, py, pz), to taus. `charge` is that of the channel's first mode."""
    modes = channel_modes(channel)
    higgs = np.ascontiguousarray(higgs, dtype=float)
    if not np.all(higgs[:, 0] > np.hypot(np.linalg.norm(higgs[:, 1:], axis=1), 2 * TAU_MASS)):
        raise InputError("a Higgs momentum is too light to give two taus; give rows of (E, px, py, pz) in GeV")
    charges = checked_charges(charge, len(higgs))
    first = generate_decays(modes[0].name, charges, len(higgs), rng, current)
    second = generate_decays(modes[1].name, -charges, len(higgs), rng, current)
    tau1, tau2, coefficients = _split_higgs(rng, higgs, first.h, second.h)

    def fly(mode: Mode, sign: int, decays: Decays, taus: Floats) -> tuple[TrueTaus, Floats]:
        products, neutrino, vertex = _to_laboratory(rng, decays.products, np.array(mode.masses), taus, higgs)
        return TrueTaus(mode, sign * charges, products, neutrino), vertex

    (true1, vertex1), (true2, vertex2) = fly(modes[0], 1, first, tau1), fly(modes[1], -1, second, tau2)
    return HiggsDecays((true1, true2), (vertex1, vertex2), coefficients)
