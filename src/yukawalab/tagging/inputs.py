"""What the jet tagger sees: the measured particles of each of an event's two Durham jets."""

import math

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.events.schema import TRACK, Kind, Particles, flat, stacked
from yukawalab.kinematics.lorentz import Vector, cross3, dot3, load, norm3, store
from yukawalab.reconstruction.clustering import Durham
from yukawalab.reconstruction.displacement import (
    IMPACT_VARIABLES,
    VERTEX_VARIABLES,
    impact_variables,
    impact_vector,
    vertex_variables,
)
from yukawalab.reconstruction.neutral_decays import K_SHORT, neutral_decays

KINEMATICS = (
    "present", "log_fraction", "fraction", "log_momentum", "log_angle", "log_kt", "log_angle_to_leading",
    "log_kt_to_leading", "jet_multiplicity", "jet_cosine",
)  # fmt: skip
# `charge` is relative to that of the jet's hardest track, as quark and antiquark are one class. A Λ has its proton's.
IDENTITY = (
    "charge", "is_electron", "is_muon", "is_photon", "is_neutral_hadron", "is_k_short", "is_lambda", "kaon", "proton",
)  # fmt: skip
INPUTS = (*KINEMATICS, *IDENTITY, *IMPACT_VARIABLES, *VERTEX_VARIABLES)
CHARGE, KAON, IMPACT, VERTEX = map(INPUTS.index, ("charge", "kaon", IMPACT_VARIABLES[0], VERTEX_VARIABLES[0]))
IS_K_SHORT, IS_LAMBDA, ABSORBED = range(len(Kind), len(Kind) + 3)  # kinds, after those of the detector
ERROR = TRACK.index("impact_error")

MOST_PARTICLES = 28
NEUTRAL_PRIORITY = 0.25  # a crowded jet loses its softest particles, calorimeter clusters first
DISPLACED = 2.5  # significance from which a track looks for partners


def jet_inputs(particles: Particles, field_tesla: float) -> Floats:
    """Shape (events, 2, MOST_PARTICLES, INPUTS), in float16. The harder jet comes first."""
    durham = Durham(particles)
    labels = np.stack([durham.membership(2), flat(particles, "kind"), flat(particles, "charge")], axis=1, dtype=int)
    momenta, track = durham.momenta.copy(), stacked(particles, TRACK)
    return _events(durham.offsets, durham.jets(2), momenta, track, labels, float(field_tesla)).astype(np.float16)


@compiled()
def _events(offsets: Ints, jets: Floats, momenta: Floats, track: Floats, labels: Ints, field: float) -> Floats:
    """`labels` has the columns jet, kind and charge. A K_S or Λ takes the place of its two tracks."""
    inputs = np.zeros((len(jets), 2, MOST_PARTICLES, len(INPUTS)), np.float32)
    for event in range(len(jets)):
        rows = slice(offsets[event], offsets[event + 1])
        p, details = momenta[rows], track[rows]
        jet, kind, charge = labels[rows, 0], labels[rows, 1], labels[rows, 2]
        impacts, is_displaced = np.zeros_like(p), np.zeros(len(p), np.bool_)
        for row in np.flatnonzero(charge):
            store(impacts[row], impact_vector(load(p[row]), details[row, 0], details[row, 1]))
            is_displaced[row] = norm3(load(impacts[row])) > DISPLACED * details[row, ERROR]
        for i, j, species, parent in neutral_decays(np.flatnonzero(is_displaced), p, details, charge, field):
            kept, dropped = (i, j) if p[i, 0] > p[j, 0] else (j, i)
            store(p[kept], parent)
            kind[kept], kind[dropped] = IS_K_SHORT if species == K_SHORT else IS_LAMBDA, ABSORBED
            charge[kept] *= species != K_SHORT
            is_displaced[i] = is_displaced[j] = False
        for place in range(2):
            members = np.flatnonzero((jet == place) & (kind != ABSORBED))
            event_arrays = (p, details, impacts, kind, charge)
            _jet(inputs[event, place], load(jets[event, place]), members, members[is_displaced[members]], *event_arrays)
    return inputs


@compiled()
def _jet(
    out: Floats,
    jet: Vector,
    members: Ints,
    displaced: Ints,
    momenta: Floats,
    track: Floats,
    impacts: Floats,
    kind: Ints,
    charge: Ints,
) -> None:
    is_cluster = (kind[members] == Kind.PHOTON.value) | (kind[members] == Kind.NEUTRAL_HADRON.value)
    ordered = members[np.argsort(-momenta[members, 0] * np.where(is_cluster, NEUTRAL_PRIORITY, 1.0))]
    charges = charge[ordered][charge[ordered] != 0]
    for slot, i in enumerate(ordered[:MOST_PARTICLES]):
        p = load(momenta[i])
        out[slot, :CHARGE] = _kinematics(p, load(momenta[ordered[0]]), jet, len(members))
        if charge[i]:
            out[slot, CHARGE] = charge[i] * charges[0]
        if kind[i] != Kind.CHARGED_HADRON.value:
            out[slot, CHARGE + kind[i]] = 1.0
        if kind[i] <= Kind.MUON.value:
            out[slot, KAON:IMPACT] = track[i, ERROR + 1 :]
            out[slot, IMPACT:VERTEX] = impact_variables(load(impacts[i]), p, jet, track[i, ERROR])
        if np.any(displaced == i):
            out[slot, VERTEX:] = vertex_variables(i, displaced, impacts, momenta, track[:, ERROR], charge, jet)


@compiled()
def _kinematics(p: Vector, leading: Vector, jet: Vector, multiplicity: int) -> tuple[float, ...]:
    momentum = norm3(p)
    angle, to_leading = _angle(p, jet), _angle(p, leading)
    return (
        1.0,
        math.log(momentum / jet[0]),
        momentum / jet[0],
        math.log(momentum),
        math.log(angle),
        math.log(momentum * angle),
        math.log(to_leading),
        math.log(momentum * to_leading),
        math.log(multiplicity),
        abs(jet[3]) / jet[0],
    )


@compiled()
def _angle(a: Vector, b: Vector) -> float:
    """Never zero, as its logarithm is taken."""
    return math.atan2(norm3(cross3(a, b)), dot3(a, b)) + 3e-3
