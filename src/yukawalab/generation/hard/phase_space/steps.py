"""The steps of one point: from a channel's numbers to momenta, and from momenta to the numbers of every channel."""

import math
from typing import NamedTuple

from yukawalab.arrays import Floats, compiled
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


class State(NamedTuple):
    """Of one point, by set of final particles."""

    mass: Floats
    momentum: Floats
    transfer: Floats  # the electron's momentum less the set's
    virtuality: Floats  # the square of that
    light_cone: Floats  # p⁺, p⁻, p_x, p_y


@compiled(inline="always")
def radiate(channels: Channels, channel: int, numbers: Floats, s: float) -> tuple[float, float, float]:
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
def _angle_range(channels: Channels, variable: int, state: State) -> tuple[float, float, float]:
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
def split(channels: Channels, channel: int, numbers: Floats, azimuths: Floats, state: State) -> None:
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
def find_invariants(channels: Channels, state: State) -> None:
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
def passes_cuts(channels: Channels, state: State, boost: float) -> bool:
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
def locate(channels: Channels, state: State, s: float, loss: float, share: float, located: Floats) -> None:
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
