"""The schema of e+e- collisions: an awkward array with a record for each event. GeV and mm.

    weight      the generator's weight, over the probability with which the event was kept
    particles   generated (the stable ones, with pdg, charge, MOMENTUM and VERTEX) or measured (MEASURED)
    higgs_decay truth: the |PDG code| of a daughter of the Higgs boson, or 0
    partons     truth: quarks, gluons and taus that give a jet its flavour, with pdg, MOMENTUM and `hard`,
                which marks those of the hard process

Events of our own hard processes also have HELICITY_WEIGHTS: the weight if the electron and the positron were fully
left- or right-handed. `weight` is their mean, which holds for unpolarised beams.

A particle's track passes closest to the beam at d0 (sin φ, −cos φ) and z0.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from yukawalab.arrays import Floats, Ints

MOMENTUM = ("E", "px", "py", "pz")
VERTEX = ("t", "x", "y", "z")
# `impact_error` holds across the track. `kaon` and `proton` are probabilities against a pion, at equal priors.
TRACK = ("d0", "z0", "impact_error", "kaon", "proton")

HELICITY_WEIGHTS = ("weight_ll", "weight_lr", "weight_rl", "weight_rr")

MEASURED = ("kind", "charge", *MOMENTUM, *TRACK)

Events = Any  # awkward has no types
Particles = Any


class Kind(IntEnum):
    """What the detector takes a particle for."""

    CHARGED_HADRON = 0
    ELECTRON = 1
    MUON = 2
    PHOTON = 3
    NEUTRAL_HADRON = 4


def jagged(offsets: Ints, columns: Mapping[str, NDArray[Any]]) -> Particles:
    """A list of records for each event, from flat columns. Event i has the rows offsets[i]:offsets[i + 1]."""
    contents = [ak.contents.NumpyArray(np.ascontiguousarray(column)) for column in columns.values()]
    records = ak.contents.RecordArray(contents, list(columns))
    return ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(offsets.astype(np.int64)), records))


def make_events(
    weight: Floats, particles: Particles, partons: Particles | None = None, higgs_decay: Ints | None = None
) -> Events:
    if higgs_decay is None:
        higgs_decay = np.zeros(len(weight), np.int32)
    if partons is None:
        empty = {"pdg": np.empty(0, np.int32), "hard": np.empty(0, bool)} | named(MOMENTUM, np.empty((0, 4)))
        partons = jagged(np.zeros(len(weight) + 1, int), empty)
    fields = {"weight": weight, "particles": particles, "higgs_decay": higgs_decay, "partons": partons}
    return ak.zip(fields, depth_limit=1)


def offsets_of(particles: Particles) -> Ints:
    return offsets_from(ak.to_numpy(ak.num(particles)))


def offsets_from(counts: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def event_of_each(offsets: Ints) -> Ints:
    """For each particle, the number of its event."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def flat(particles: Particles, field: str) -> NDArray[Any]:
    return np.asarray(np.require(ak.to_numpy(ak.flatten(particles[field])), requirements=["C", "W"]))


def stacked(particles: Particles, fields: tuple[str, ...] = MOMENTUM) -> Floats:
    """The fields of all particles, as an array of shape (particles, fields)."""
    return np.stack([flat(particles, field) for field in fields], axis=1, dtype=np.float64)


def transformed(particles: Particles, matrix: Floats) -> Particles:
    """With a Lorentz transformation applied to their momenta."""
    columns = {name: flat(particles, name) for name in particles.fields}
    momenta = (stacked(particles) @ matrix.T).astype(columns["E"].dtype)
    return jagged(offsets_of(particles), columns | named(MOMENTUM, momenta))


def named(fields: tuple[str, ...], rows: Floats) -> dict[str, Floats]:
    """The inverse of `stacked`, as flat columns."""
    return dict(zip(fields, rows.T, strict=True))
