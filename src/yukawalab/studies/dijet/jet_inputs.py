"""What the jet tagger sees: the measured particles of each of an event's two Durham jets."""

import math

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.events.model import TRACK, Kind, Particles, flat, stacked
from yukawalab.jets.clustering import Durham
from yukawalab.kinematics.lorentz import Vector, add, cross3, dot3, load, mass, norm3, scale, subtract, unit3
from yukawalab.kinematics.momenta import transverse
from yukawalab.simulation.identification import HADRON_MASSES

INPUTS = (
    "present", "log_fraction", "fraction", "log_momentum", "log_angle", "log_kt",
    "charge", "is_electron", "is_muon", "is_photon", "is_neutral_hadron", "kaon", "proton",
    "significance", "significance_along", "significance_across", "log_impact", "log_impact_error",
    "crossing_length", "has_partner", "pair_chi", "pair_length", "pair_significance", "pair_mass",
    "pair_is_k_short", "pair_pointing", "partners", "vertex_mass", "vertex_fraction", "jet_multiplicity",
)  # fmt: skip
MOST_PARTICLES = 28
TRACK_PRIORITY = 4.0  # a crowded jet loses its softest particles, neutral ones first
DISPLACED = 2.5  # significance from which a track looks for partners
COMPATIBLE = 3.0  # standard deviations between two tracks of one vertex
K_SHORT_MASS = 0.4976


def jet_inputs(particles: Particles) -> Floats:
    """Shape (events, 2, MOST_PARTICLES, INPUTS), in float16. The harder jet comes first."""
    durham = Durham(particles)
    momenta, track = durham.momenta, stacked(particles, TRACK)
    # Each track as a straight line through its closest approach to the beam
    points = np.zeros_like(momenta)
    points[:, 1:3] = track[:, :1] * momenta[:, [2, 1]] * [1, -1] / transverse(momenta)[:, None]
    points[:, 3] = track[:, 1]
    labels = (durham.membership(2), flat(particles, "kind"), flat(particles, "charge"))
    return _fill(durham.offsets, durham.jets(2), momenta, points, track[:, 2:].copy(), labels).astype(np.float16)


@compiled()
def _fill(
    offsets: Ints,
    jets: Floats,
    momenta: Floats,
    points: Floats,
    track: Floats,
    labels: tuple[Ints, Ints, Ints],
) -> Floats:
    """`track` has the impact error and the kaon and proton probabilities; `labels` are jet, kind and charge."""
    membership, kind, charge = labels
    inputs = np.zeros((len(jets), 2, MOST_PARTICLES, len(INPUTS)), np.float32)
    for event in range(len(jets)):
        rows = np.arange(offsets[event], offsets[event + 1])
        for place in range(2):
            members = rows[membership[rows] == place]
            jet = load(jets[event, place])
            displaced = np.array(
                [i for i in members if charge[i] and _impact(points, momenta, i)[1] > DISPLACED * track[i, 0]]
            )
            priority = momenta[members, 0] * np.where(charge[members] != 0, TRACK_PRIORITY, 1.0)
            for slot, i in enumerate(members[np.argsort(-priority)][:MOST_PARTICLES]):
                p, out = load(momenta[i]), inputs[event, place, slot]
                fraction = norm3(p) / jet[0]
                angle = math.atan2(norm3(cross3(p, jet)), dot3(p, jet)) + 1e-3
                out[:6] = (
                    1.0,
                    math.log(fraction),
                    fraction,
                    math.log(norm3(p)),
                    math.log(angle),
                    math.log(norm3(p) * angle),
                )
                out[6] = charge[i]
                if kind[i] != Kind.CHARGED_HADRON.value:
                    out[6 + kind[i]] = 1.0
                out[-1] = math.log(len(members))
                if charge[i]:
                    out[11:13] = track[i, 1:]
                    out[13:19] = _displacement(_impact(points, momenta, i)[0], p, jet, track[i, 0])
                    if np.any(displaced == i):
                        out[19:29] = _vertex(i, displaced, points, momenta, track[:, 0], charge, jet)
    return inputs


@compiled()
def _impact(points: Floats, momenta: Floats, i: int) -> tuple[Vector, float]:
    """The shortest vector from the collision to a track, and its length."""
    point, direction = load(points[i]), unit3(load(momenta[i]))
    impact = subtract(point, scale(dot3(point, direction), direction))
    return impact, norm3(impact)


@compiled()
def _displacement(impact: Vector, p: Vector, jet: Vector, error: float) -> tuple[float, ...]:
    """A hadron that flew along the jet leaves impacts that point forward, in the plane of track and jet."""
    axis, direction = unit3(jet), unit3(p)
    sine = norm3(cross3(axis, direction)) + 1e-3
    along, across = dot3(impact, axis) / sine, abs(dot3(impact, cross3(axis, direction))) / sine
    length = norm3(impact)
    return (
        math.asinh(length / error),
        math.asinh(along / error),
        math.asinh(across / error),
        math.log1p(length / 0.01),
        math.log(error / 0.005),
        math.asinh(along / sine / 0.2),
    )


@compiled()
def _vertex(
    i: int, displaced: Ints, points: Floats, momenta: Floats, errors: Floats, charge: Ints, jet: Vector
) -> tuple[float, ...]:
    """Where a displaced track meets its closest partner, and the sum over all the tracks that it meets."""
    best = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    p, u = _as_pion(load(momenta[i])), unit3(load(momenta[i]))
    total, partners, least = p, 0.0, math.inf
    for j in displaced[displaced != i]:
        v, gap = unit3(load(momenta[j])), subtract(load(points[j]), load(points[i]))
        normal = cross3(u, v)
        sine, error = norm3(normal) + 1e-6, math.hypot(errors[i], errors[j])
        crossing = add(load(points[i]), scale(dot3(cross3(gap, v), normal) / sine**2, u))
        chi = abs(dot3(gap, normal)) / sine / error
        pair = add(p, _as_pion(load(momenta[j])))
        length = dot3(crossing, unit3(pair))
        if chi < COMPATIBLE and length > 0:
            total, partners = add(total, subtract(pair, p)), partners + 1
        if chi < least:
            least = chi
            is_k_short = (charge[i] != charge[j]) * math.exp(-abs(mass(pair) - K_SHORT_MASS) / 0.02)
            miss = norm3(cross3(crossing, unit3(pair))) / error
            significance = math.asinh(length * sine / error)
            best = (
                1.0,
                math.asinh(chi),
                math.asinh(length / 0.2),
                significance,
                math.log(mass(pair)),
                is_k_short,
                math.asinh(miss),
            )
    return best + (math.log1p(partners), math.log1p(mass(total)), total[0] / jet[0])  # noqa: RUF005


@compiled()
def _as_pion(p: Vector) -> Vector:
    return math.hypot(norm3(p), HADRON_MASSES[0]), p[1], p[2], p[3]
