"""Draws each point from one channel, and finds the density of every channel at it."""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.generation.hard.light_cone import plus_and_minus
from yukawalab.generation.hard.phase_space.channels import (
    DECAY,
    MASS,
    RADIATION_SHARE,
    RADIATIVE_RETURN,
    SCATTERING,
    SOFT_RADIATION,
    Channels,
)
from yukawalab.generation.hard.phase_space.mappings import (
    draw_angle,
    draw_square_mass,
    locate_angle,
    locate_square_mass,
    momentum_at_rest,
    transfer_range,
)
from yukawalab.generation.hard.structure_function import regular_part
from yukawalab.kinematics.lorentz import Vector, add, dot3, load, polar_axes, reverse, scale, store, subtract

FB_PER_INVERSE_GEV2 = 0.3893793721e12


class Points(NamedTuple):
    """Those that pass the cuts."""

    momenta: Floats  # in the frame of the hard collision, the beams first
    beam_energies: Floats  # before ISR
    losses: Floats  # −ln x of each beam
    weight: Floats  # fb for a unit of |M|²
    bins: Ints  # by variable, where its u fell
    shares: Floats  # by channel, its part of the density


class _State(NamedTuple):
    """Of one point, by set of final particles."""

    mass: Floats
    momentum: Floats
    transfer: Floats  # the electron's momentum less the set's
    virtuality: Floats  # the square of that
    light_cone: Floats  # p⁺, p⁻, p_x, p_y


def draw_points(
    channels: Channels, weights: Floats, probabilities: Floats, beam_energies: Floats, rng: np.random.Generator
) -> Points:
    """`weights` is by channel, and `probabilities` by channel, dimension and bin of u."""
    count, particles, sets = len(beam_energies), len(channels.is_electron), len(channels.lowest_masses)
    randoms = rng.random((count, channels.variables_of.shape[1] + particles))  # the channel, each u, each azimuth
    points = Points(
        np.zeros((count, 2 + particles, 4)),
        np.empty((count, 2)),
        np.empty((count, 2)),
        np.empty(count),
        np.empty((count, len(channels.sets)), np.uint8),
        np.empty((count, len(weights)), np.float32),
    )
    state = _State(
        channels.lowest_masses.copy(), np.zeros((sets, 4)), np.zeros((sets, 4)), np.zeros(sets), np.zeros((sets, 4))
    )
    edges = np.cumsum(probabilities, axis=2)
    heights = probabilities * probabilities.shape[2]
    kept = _draw_all(channels, weights, np.cumsum(weights), heights, edges, beam_energies, randoms, state, points)
    return Points(*(column[:kept] for column in points))  # type: ignore[arg-type]


@compiled()
def _draw_all(
    channels: Channels,
    weights: Floats,
    weight_edges: Floats,
    heights: Floats,
    edges: Floats,
    beam_energies: Floats,
    randoms: Floats,
    state: _State,
    points: Points,
) -> int:
    variables_of, point_bins, shares = channels.variables_of, points.bins, points.shares
    dimensions, bins = heights.shape[1], heights.shape[2]
    numbers, located = np.empty(dimensions), np.empty((len(channels.sets), 2))
    densities = np.empty(len(weights))
    kept = 0
    for event in range(len(randoms)):
        channel = 0
        while channel < len(weights) - 1 and weight_edges[channel] < randoms[event, 0]:
            channel += 1
        for dimension in range(dimensions):
            random = randoms[event, 1 + dimension]
            below = 0
            for edge in range(bins - 1):
                below += edges[channel, dimension, edge] < random
            inside = (edges[channel, dimension, below] - random) / heights[channel, dimension, below]
            numbers[dimension] = (below + 1) / bins - inside

        s = 4 * beam_energies[event, 0] * beam_energies[event, 1]
        if s <= channels.lowest_masses[-1] ** 2:
            continue
        first_loss, second_loss, radiator = _radiate(channels, channel, numbers, s)
        state.mass[-1] = math.sqrt(s) * math.exp(-(first_loss + second_loss) / 2)
        _split(channels, channel, numbers, randoms[event, 1 + dimensions :], state)
        _find_invariants(channels, state)
        boost = beam_energies[event, 0] / beam_energies[event, 1] * math.exp(second_loss - first_loss)
        if not _passes(channels, state, math.sqrt(boost)):
            continue

        _locate(channels, state, s, first_loss + second_loss, numbers[1], located)
        for variable in range(len(located)):
            point_bins[kept, variable] = (
                min(int(located[variable, 0] * bins), bins - 1) if located[variable, 0] > 0 else 0
            )
        total = 0.0
        for other in range(len(weights)):
            density = weights[other]
            for dimension in range(dimensions):
                variable = variables_of[other, dimension]
                density *= located[variable, 1] * heights[other, dimension, point_bins[kept, variable]]
            densities[other] = density
            total += density
        if not 0 < total < math.inf:  # on the very edge of phase space
            continue
        for other in range(len(weights)):
            shares[kept, other] = densities[other] / total
        points.weight[kept] = FB_PER_INVERSE_GEV2 * radiator / (2 * state.mass[-1] ** 2 * total)
        points.losses[kept, 0], points.losses[kept, 1] = first_loss, second_loss
        points.beam_energies[kept, 0], points.beam_energies[kept, 1] = beam_energies[event, 0], beam_energies[event, 1]
        electron = load(state.transfer[0])
        store(points.momenta[kept, 0], electron)
        store(points.momenta[kept, 1], reverse(electron))
        for particle in range(len(channels.is_electron)):
            store(points.momenta[kept, 2 + particle], load(state.momentum[1 << particle]))
        kept += 1
    return kept


@compiled(inline="always")
def _radiate(channels: Channels, channel: int, numbers: Floats, s: float) -> tuple[float, float, float]:
    """Each beam's loss l = −ln x, and D(x₁) D(x₂) dx₁ dx₂ per unit of (l₁ + l₂)^(2ε) and of the second number."""
    epsilon = channels.epsilon
    if epsilon == 0:
        return 0.0, 0.0, 1.0
    variable, lowest = channels.variables_of[channel, 0], channels.lowest_masses[-1] ** 2
    if channels.sets[variable, 0] == SOFT_RADIATION:
        loss = math.log(s / lowest) * numbers[0] ** (0.5 / epsilon)
    else:
        mass, width = channels.poles[variable, 0], channels.poles[variable, 1]
        loss = max(math.log(s / draw_square_mass(numbers[0], lowest, s, mass, width, 0.0)), 0.0)
    # One beam nearly always loses much less than the other. In the middle of the range they lose alike.
    lesser = 0.5 * (2 * min(numbers[1], 1 - numbers[1])) ** (1 / epsilon)
    small, large = lesser * loss, (1 - lesser) * loss
    radiator = regular_part(small, epsilon, channels.soft_norm) * regular_part(large, epsilon, channels.soft_norm)
    radiator *= (2 * (1 - lesser)) ** (epsilon - 1) * 4 ** (1 - epsilon) / (2 * epsilon**2)
    return (small, large, radiator) if numbers[1] < 0.5 else (large, small, radiator)


@compiled(inline="always")
def _mass_range(channels: Channels, variable: int, mass: Floats) -> tuple[float, float]:
    system, part, drawn = channels.sets[variable, 1], channels.sets[variable, 2], channels.sets[variable, 3]
    outside = mass[drawn] if drawn else channels.lowest_masses[(len(mass) - 1) ^ system]
    return max(channels.lowest_masses[system], mass[part] + mass[system ^ part]) ** 2, (mass[-1] - outside) ** 2


@compiled(inline="always")
def _angle_range(channels: Channels, variable: int, state: _State) -> tuple[float, float, float]:
    """t₀, the slope, and the width in 1 − cos θ of the propagator's peak."""
    system, part, before = channels.sets[variable, 1], channels.sets[variable, 2], channels.sets[variable, 3]
    mass, virtuality = state.mass, state.virtuality
    forward, slope = transfer_range(
        mass[system], mass[part], mass[system ^ part], virtuality[before], virtuality[before | system]
    )
    peak = (channels.poles[variable, 0] ** 2 - forward) / slope
    return forward, slope, min(max(peak, channels.poles[variable, 2]), 1e3)


@compiled()
def _boost(p: Vector, frame: Vector, frame_mass: float) -> Vector:
    """With the mass given, since a fast frame's own components have lost its digits."""
    energy = (p[0] * frame[0] + dot3(p, frame)) / frame_mass
    along = (p[0] + energy) / (frame[0] + frame_mass)
    return energy, p[1] + along * frame[1], p[2] + along * frame[2], p[3] + along * frame[3]


@compiled(inline="always")
def _split(channels: Channels, channel: int, numbers: Floats, azimuths: Floats, state: _State) -> None:
    mass, momentum, transfer, virtuality = state.mass, state.momentum, state.transfer, state.virtuality
    store(momentum[-1], (mass[-1], 0.0, 0.0, 0.0))
    store(transfer[0], (mass[-1] / 2, 0.0, 0.0, math.sqrt(mass[-1] ** 2 / 4 - channels.electron_mass**2)))
    virtuality[0] = virtuality[-1] = channels.electron_mass**2
    splits = 0
    for dimension in range(len(numbers)):
        variable, u = channels.variables_of[channel, dimension], numbers[dimension]
        kind, system = channels.sets[variable, 0], channels.sets[variable, 1]
        part, before = channels.sets[variable, 2], channels.sets[variable, 3]
        if kind == MASS:
            low, high = _mass_range(channels, variable, mass)
            poles = channels.poles
            mass[system] = math.sqrt(
                draw_square_mass(u, low, high, poles[variable, 0], poles[variable, 1], poles[variable, 2])
            )
        elif kind >= SCATTERING:
            y = 2 * u
            if kind == SCATTERING:
                forward, slope, peak = _angle_range(channels, variable, state)
                y = draw_angle(u, peak)
                virtuality[before | part] = forward - slope * y
            frame, incoming = load(momentum[system]), load(transfer[before])
            polar, azimuthal, axis = polar_axes(_boost(incoming, reverse(frame), mass[system]))
            size = momentum_at_rest(mass[system], mass[part], mass[system ^ part])
            sideways, azimuth = size * math.sqrt(y * (2 - y)), 2 * math.pi * azimuths[splits]
            across = add(scale(sideways * math.cos(azimuth), polar), scale(sideways * math.sin(azimuth), azimuthal))
            _, x, y, z = add(across, scale(size * (1 - y), axis))
            first = _boost((math.sqrt(size**2 + mass[part] ** 2), x, y, z), frame, mass[system])
            second = _boost((math.sqrt(size**2 + mass[system ^ part] ** 2), -x, -y, -z), frame, mass[system])
            store(momentum[part], first)
            store(momentum[system ^ part], second)
            store(transfer[before | part], subtract(incoming, first))
            splits += 1


@compiled(inline="always")
def _find_invariants(channels: Channels, state: _State) -> None:
    """The mass and the virtuality of every set, from the single particles."""
    mass, sums = state.mass, state.light_cone
    everything = len(mass) - 1
    for subset in range(1, everything):
        single = subset & -subset
        if subset == single:
            p = load(state.momentum[subset])
            sums[subset, 0], sums[subset, 1] = plus_and_minus(p, mass[subset])
            sums[subset, 2], sums[subset, 3] = p[1], p[2]
        else:
            plus, minus, x, y = add(load(sums[single]), load(sums[subset ^ single]))
            store(sums[subset], (plus, minus, x, y))
            mass[subset] = math.sqrt(max(plus * minus - x * x - y * y, 0.0))
    small = channels.electron_mass**2 / mass[-1]  # p⁻ of the electron, and p⁺ of the positron
    for subset in range(1, everything):
        longitudinal = (small - sums[subset, 1]) * (sums[everything ^ subset, 0] - small)
        state.virtuality[subset] = longitudinal - sums[subset, 2] ** 2 - sums[subset, 3] ** 2


@compiled(inline="always")
def _passes(channels: Channels, state: _State, boost: float) -> bool:
    """`boost` is the factor on p⁺ from the hard collision's frame to the laboratory."""
    passes = True
    for subset in range(1, len(state.mass)):
        passes &= state.mass[subset] >= channels.lowest_masses[subset]
    for particle in range(len(channels.is_electron)):
        if channels.is_electron[particle]:
            plus, minus = state.light_cone[1 << particle, 0] * boost, state.light_cone[1 << particle, 1] / boost
            square = state.light_cone[1 << particle, 2] ** 2 + state.light_cone[1 << particle, 3] ** 2
            along = abs(plus - minus) / 2
            passes &= square >= channels.electron_tangent * (math.sqrt(square + along * along) + along) ** 2
            passes &= plus + minus >= 2 * channels.electron_energy
    return passes


@compiled(inline="always")
def _locate(channels: Channels, state: _State, s: float, loss: float, share: float, located: Floats) -> None:
    """Each variable's u, and its factor in the density over dΦ = Π ds/(2π) Π |p|/(8π √s) d(cos θ)."""
    mass, poles, epsilon = state.mass, channels.poles, channels.epsilon
    for variable in range(len(located)):
        kind, system = channels.sets[variable, 0], channels.sets[variable, 1]
        part, before = channels.sets[variable, 2], channels.sets[variable, 3]
        if kind == SOFT_RADIATION:
            density = math.log(s / channels.lowest_masses[-1] ** 2) ** (-2 * epsilon)
            u = loss ** (2 * epsilon) * density
        elif kind == RADIATIVE_RETURN:
            lowest = channels.lowest_masses[-1] ** 2
            u, density = locate_square_mass(mass[-1] ** 2, lowest, s, poles[variable, 0], poles[variable, 1], 0.0)
            density *= mass[-1] ** 2 * loss ** (1 - 2 * epsilon) / (2 * epsilon)
        elif kind == RADIATION_SHARE:
            u, density = share, 1.0
        elif kind == MASS:
            low, high = _mass_range(channels, variable, mass)
            u, density = locate_square_mass(
                mass[system] ** 2, low, high, poles[variable, 0], poles[variable, 1], poles[variable, 2]
            )
            density *= 2 * math.pi
        else:
            forward, slope, peak = _angle_range(channels, variable, state)
            y = min(max((forward - state.virtuality[before | part]) / slope, 0.0), 2.0)
            u, density = (y / 2, 0.5) if kind == DECAY else locate_angle(y, peak)
            density *= 8 * math.pi * mass[system] / momentum_at_rest(mass[system], mass[part], mass[system ^ part])
        located[variable, 0], located[variable, 1] = u, density
