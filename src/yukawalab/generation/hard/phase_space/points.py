"""Draws each point from one channel, and finds the density of every channel at it."""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.generation.hard.phase_space.channels import (
    Channels,
)
from yukawalab.generation.hard.phase_space.steps import State, find_invariants, locate, passes_cuts, radiate, split
from yukawalab.kinematics.lorentz import load, reverse, store

FB_PER_INVERSE_GEV2 = 0.3893793721e12


class Points(NamedTuple):
    """Those that pass the cuts."""

    momenta: Floats  # in the frame of the hard collision, the beams first
    beam_energies: Floats  # before ISR
    losses: Floats  # −ln x of each beam
    weight: Floats  # fb for a unit of |M|²
    bins: Ints  # by variable, where its u fell
    shares: Floats  # by channel, its part of the density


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
    state = State(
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
    state: State,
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
        first_loss, second_loss, radiator = radiate(channels, channel, numbers, s)
        state.mass[-1] = math.sqrt(s) * math.exp(-(first_loss + second_loss) / 2)
        split(channels, channel, numbers, randoms[event, 1 + dimensions :], state)
        find_invariants(channels, state)
        boost = beam_energies[event, 0] / beam_energies[event, 1] * math.exp(second_loss - first_loss)
        if not passes_cuts(channels, state, math.sqrt(boost)):
            continue

        locate(channels, state, s, first_loss + second_loss, numbers[1], located)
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
