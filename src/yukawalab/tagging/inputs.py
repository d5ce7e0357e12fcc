"""What the jet tagger sees: the measured particles of each of an event's two Durham jets."""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask, compiled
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
# Where the compiled loops write in a particle's inputs
CHARGE = INPUTS.index("charge")
KAON = INPUTS.index("kaon")
PROTON = INPUTS.index("proton")
FIRST_IMPACT = INPUTS.index(IMPACT_VARIABLES[0])
FIRST_VERTEX = INPUTS.index(VERTEX_VARIABLES[0])
# Where they read in its track
D0 = TRACK.index("d0")
Z0 = TRACK.index("z0")
IMPACT_ERROR = TRACK.index("impact_error")
KAON_PROBABILITY = TRACK.index("kaon")
PROTON_PROBABILITY = TRACK.index("proton")

IS_K_SHORT, IS_LAMBDA, ABSORBED = range(len(Kind), len(Kind) + 3)  # kinds, after those of the detector
_FLAGS = {
    Kind.ELECTRON.value: "is_electron",
    Kind.MUON.value: "is_muon",
    Kind.PHOTON.value: "is_photon",
    Kind.NEUTRAL_HADRON.value: "is_neutral_hadron",
    IS_K_SHORT: "is_k_short",
    IS_LAMBDA: "is_lambda",
}
NO_FLAG = -1  # a charged hadron has none
FLAG_OF_KIND = tuple(INPUTS.index(_FLAGS[kind]) if kind in _FLAGS else NO_FLAG for kind in range(ABSORBED))
TRACKED_KINDS = (Kind.CHARGED_HADRON.value, Kind.ELECTRON.value, Kind.MUON.value)

MOST_PARTICLES = 28
NEUTRAL_PRIORITY = 0.25  # a crowded jet loses its softest particles, calorimeter clusters first
DISPLACED = 2.5  # significance from which a track looks for partners


class _Event(NamedTuple):
    """A row for each particle."""

    momenta: Floats
    track: Floats
    impacts: Floats
    kind: Ints
    charge: Ints
    is_displaced: Mask


def jet_inputs(particles: Particles, field_tesla: float) -> Floats:
    """Shape (events, 2, MOST_PARTICLES, INPUTS), in float16. The harder jet comes first."""
    durham = Durham(particles)
    inputs = _events(
        durham.offsets,
        durham.jets(2),
        durham.membership(2).astype(int),
        durham.momenta.copy(),  # the search for K_S and Λ changes this, the kind and the charge
        stacked(particles, TRACK),
        flat(particles, "kind").astype(int),
        flat(particles, "charge").astype(int),
        float(field_tesla),
    )
    return inputs.astype(np.float16)


@compiled()
def _events(
    offsets: Ints,
    jets: Floats,
    membership: Ints,
    momenta: Floats,
    track: Floats,
    kind: Ints,
    charge: Ints,
    field: float,
) -> Floats:
    inputs = np.zeros((len(jets), 2, MOST_PARTICLES, len(INPUTS)), np.float32)
    for number in range(len(jets)):
        rows = slice(offsets[number], offsets[number + 1])
        impacts = np.zeros_like(momenta[rows])
        is_displaced = np.zeros(len(impacts), np.bool_)
        event = _Event(momenta[rows], track[rows], impacts, kind[rows], charge[rows], is_displaced)
        _find_impacts(event)
        _join_neutral_decays(event, field)
        for jet in range(2):
            members = np.flatnonzero((membership[rows] == jet) & (event.kind != ABSORBED))
            _jet(inputs[number, jet], load(jets[number, jet]), members, event)
    return inputs


@compiled()
def _find_impacts(event: _Event) -> None:
    for i in np.flatnonzero(event.charge):
        store(event.impacts[i], impact_vector(load(event.momenta[i]), event.track[i, D0], event.track[i, Z0]))
        event.is_displaced[i] = norm3(load(event.impacts[i])) > DISPLACED * event.track[i, IMPACT_ERROR]


@compiled()
def _join_neutral_decays(event: _Event, field: float) -> None:
    """A K_S or Λ stands in for its two tracks."""
    displaced = np.flatnonzero(event.is_displaced)
    for i, j, species, parent in neutral_decays(displaced, event.momenta, event.track, event.charge, field):
        kept, dropped = (i, j) if event.momenta[i, 0] > event.momenta[j, 0] else (j, i)
        store(event.momenta[kept], parent)
        if species == K_SHORT:
            event.kind[kept] = IS_K_SHORT
            event.charge[kept] = 0
        else:
            event.kind[kept] = IS_LAMBDA
        event.kind[dropped] = ABSORBED
        event.is_displaced[kept] = False
        event.is_displaced[dropped] = False


@compiled()
def _jet(out: Floats, jet: Vector, members: Ints, event: _Event) -> None:
    momenta, track, impacts, kind, charge, is_displaced = event
    errors = track[:, IMPACT_ERROR]
    displaced = members[is_displaced[members]]
    is_cluster = (kind[members] == Kind.PHOTON.value) | (kind[members] == Kind.NEUTRAL_HADRON.value)
    ordered = members[np.argsort(-momenta[members, 0] * np.where(is_cluster, NEUTRAL_PRIORITY, 1.0))]
    charges = charge[ordered][charge[ordered] != 0]
    for slot, i in enumerate(ordered[:MOST_PARTICLES]):
        p = load(momenta[i])
        out[slot, : len(KINEMATICS)] = _kinematics(p, load(momenta[ordered[0]]), jet, len(members))
        if charge[i]:
            out[slot, CHARGE] = charge[i] * charges[0]
        if FLAG_OF_KIND[kind[i]] != NO_FLAG:
            out[slot, FLAG_OF_KIND[kind[i]]] = 1.0
        if kind[i] in TRACKED_KINDS:
            out[slot, KAON] = track[i, KAON_PROBABILITY]
            out[slot, PROTON] = track[i, PROTON_PROBABILITY]
            out[slot, FIRST_IMPACT:FIRST_VERTEX] = impact_variables(load(impacts[i]), p, jet, errors[i])
        if is_displaced[i]:
            out[slot, FIRST_VERTEX:] = vertex_variables(i, displaced, impacts, momenta, errors, charge, jet)


@compiled()
def _kinematics(p: Vector, leading: Vector, jet: Vector, multiplicity: int) -> tuple[float, ...]:
    momentum = norm3(p)
    angle = _angle(p, jet)
    to_leading = _angle(p, leading)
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
