"""The detector: from an event's stable particles to its measured ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.config.detector import Detector
from yukawalab.detector.calorimeter import (
    Towers,
    energy_fractions,
    neutral_momentum,
    particle_flow,
    tower_at,
    towers_of,
)
from yukawalab.detector.identification import Sensors, ionisation_curve, sensors_of, tagged_kind
from yukawalab.detector.propagation import Helix, helix, line_exit
from yukawalab.detector.tracker import (
    Volume,
    measured_momentum,
    pt_resolution,
    resolution_table,
    track_details,
    volume_of,
)
from yukawalab.events.schema import (
    MOMENTUM,
    TRACK,
    VERTEX,
    Kind,
    Particles,
    flat,
    jagged,
    named,
    offsets_of,
)
from yukawalab.kinematics.lorentz import Vector

LEAST_PT_SQUARED = 1e-9  # GeV²; anything with less stays in the beam pipe
ELECTRON, MUON = 11, 13  # PDG codes
HCAL = 1  # the second calorimeter
NONE = -1  # no track, or no deposit
MEASURED_NUMBERS = len(MOMENTUM) + len(TRACK)


class Apparatus(NamedTuple):
    """The detector card, for compiled code."""

    volume: Volume
    hadron_resolution: Floats
    lepton_resolution: Floats
    calorimeters: tuple[Towers, Towers]  # ECAL and HCAL
    sensors: Sensors
    ionisation_curve: Floats


class TrueParticles(NamedTuple):
    """Flat columns: event i has the rows offsets[i]:offsets[i + 1]."""

    offsets: Ints
    pdg: Ints
    charge: Ints
    momentum: tuple[Floats, ...]  # E, px, py, pz
    vertex: tuple[Floats, ...]  # c t, x, y, z


class MeasuredParticles(NamedTuple):
    offsets: Ints
    kind: Ints
    charge: Ints
    numbers: Floats  # a row for each of MOMENTUM and TRACK


class Deposits(NamedTuple):
    """Room for one event's towers that were hit, in the order of their first hits."""

    of_tower: Ints  # by calorimeter and tower: its deposit, or NONE
    of_track: Ints  # by the track's index in its event: the deposit that it points to, or NONE
    calorimeter: Ints
    tower: Ints
    true_energy: Floats
    track_energy: Floats
    track_variance: Floats
    track_factor: Floats  # by which the particle flow rescales its tracks


class Track(NamedTuple):
    number: int  # within its event, or NONE for a particle that left no track
    energy: float
    resolution: float  # σ(p_T)/p_T


def detect(generated: Particles, card: Detector, rng: Generator) -> Particles:
    """Particle-flow objects: each event's tracks, then its photons and neutral hadrons."""
    true = TrueParticles(
        offsets_of(generated),
        flat(generated, "pdg").astype(np.int32, copy=False),
        flat(generated, "charge").astype(np.int8, copy=False),
        tuple(flat(generated, field).astype(float, copy=False) for field in MOMENTUM),
        tuple(flat(generated, field).astype(float, copy=False) for field in VERTEX),
    )
    apparatus = _apparatus_of(card)
    room = 2 * len(true.pdg)  # a particle gives at most a track and a tower, or two towers
    measured = MeasuredParticles(
        offsets=np.zeros(len(true.offsets), np.int64),
        kind=np.zeros(room, np.int8),
        charge=np.zeros(room, np.int8),
        numbers=np.zeros((MEASURED_NUMBERS, room), np.float32),
    )
    _respond(true, apparatus, _empty_deposits(true, apparatus), measured, rng)
    filled = slice(measured.offsets[-1])
    labels = {"kind": measured.kind[filled], "charge": measured.charge[filled]}
    return jagged(measured.offsets, labels | named((*MOMENTUM, *TRACK), measured.numbers[:, filled].T))


def _apparatus_of(card: Detector) -> Apparatus:
    return Apparatus(
        volume_of(card.tracker),
        resolution_table(card.tracker.hadron_resolution),
        resolution_table(card.tracker.lepton_resolution),
        (towers_of(card.ecal), towers_of(card.hcal)),
        sensors_of(card),
        ionisation_curve(card),
    )


def _empty_deposits(true: TrueParticles, apparatus: Apparatus) -> Deposits:
    room = 2 * int(np.diff(true.offsets).max(initial=0))
    towers = max(each.eta_towers * each.phi_towers for each in apparatus.calorimeters)
    return Deposits(
        of_tower=np.full((2, towers), NONE, np.int32),
        of_track=np.empty(room, np.int64),
        calorimeter=np.empty(room, np.int64),
        tower=np.empty(room, np.int64),
        true_energy=np.empty(room),
        track_energy=np.empty(room),
        track_variance=np.empty(room),
        track_factor=np.empty(room),
    )


# These loops allocate nothing. Without numba's runtime they count no references, which would slow them by a third.
@compiled(_nrt=False)
def _respond(
    true: TrueParticles, apparatus: Apparatus, deposits: Deposits, measured: MeasuredParticles, rng: Generator
) -> None:
    """Follow each particle through the tracker into the calorimeters, and then run the event's particle flow."""
    volume, row = apparatus.volume, 0
    for event in range(len(true.offsets) - 1):
        first_row, hit_towers = row, 0
        for i in range(true.offsets[event], true.offsets[event + 1]):
            p, origin, charge = _vector(true.momentum, i), _vector(true.vertex, i), true.charge[i]
            if not _crosses_detector(volume, p, origin):
                continue
            track = Track(NONE, 0.0, 0.0)
            if charge:
                path = helix(p, origin, charge, volume.field_tesla, volume.radius_mm, volume.half_length_mm)
                eta, phi = _direction_of(path.x, path.y, path.z)
                if _is_found(volume, p, eta, rng):
                    energy, resolution = _write_track(true, i, path, eta, apparatus, measured, row, rng)
                    track = Track(row - first_row, energy, resolution)
                    deposits.of_track[track.number] = NONE
                    row += 1
            else:
                x, y, z = line_exit(p, origin, volume.radius_mm, volume.half_length_mm)
                eta, phi = _direction_of(x, y, z)
            hit_towers = _deposit(apparatus, deposits, hit_towers, abs(true.pdg[i]), p[0], (eta, phi), track)

        tracks = row - first_row
        row = _write_neutrals(apparatus, deposits, hit_towers, measured, row, rng)
        _rescale_tracks(deposits, measured, first_row, tracks)
        measured.offsets[event + 1] = row


@compiled(inline="always")
def _vector(columns: tuple[Floats, ...], i: int) -> Vector:
    return columns[0][i], columns[1][i], columns[2][i], columns[3][i]


@compiled(inline="always")
def _crosses_detector(volume: Volume, p: Vector, origin: Vector) -> bool:
    is_outside = origin[1] ** 2 + origin[2] ** 2 > volume.radius_mm**2 or abs(origin[3]) > volume.half_length_mm
    return not (is_outside or p[1] * p[1] + p[2] * p[2] < LEAST_PT_SQUARED)


@compiled(inline="always")
def _direction_of(x: float, y: float, z: float) -> tuple[float, float]:
    """η and φ of a point."""
    eta = math.copysign(math.log((math.sqrt(x * x + y * y + z * z) + abs(z)) ** 2 / (x * x + y * y)) / 2, z)
    return eta, math.atan2(y, x)


@compiled(inline="always")
def _is_found(volume: Volume, p: Vector, eta: float, rng: Generator) -> bool:
    is_in_range = p[1] * p[1] + p[2] * p[2] > volume.pt_min_gev**2 and abs(eta) <= volume.eta_max
    return is_in_range and rng.random() < volume.efficiency


@compiled(inline="always")
def _write_track(
    true: TrueParticles,
    i: int,
    path: Helix,
    eta: float,
    apparatus: Apparatus,
    measured: MeasuredParticles,
    row: int,
    rng: Generator,
) -> tuple[float, float]:
    """Measure the true particle `i` into `row`. Returns the track's energy and its σ(p_T)/p_T."""
    p, species, volume = _vector(true.momentum, i), abs(true.pdg[i]), apparatus.volume
    table = apparatus.lepton_resolution if species in (ELECTRON, MUON) else apparatus.hadron_resolution
    resolution = pt_resolution(table, abs(eta), math.sqrt(p[1] * p[1] + p[2] * p[2]))
    kind = tagged_kind(apparatus.sensors, species, p[0], rng)
    momentum = measured_momentum(volume, p, path, resolution, kind, rng)
    start_time = true.vertex[0][i]
    details = track_details(
        apparatus.sensors, apparatus.ionisation_curve, volume.radius_mm, p, start_time, path, momentum, rng
    )
    for field, value in enumerate(momentum + details):
        measured.numbers[field, row] = value
    measured.kind[row], measured.charge[row] = kind, true.charge[i]
    return momentum[0], resolution


@compiled(inline="always")
def _deposit(
    apparatus: Apparatus,
    deposits: Deposits,
    hit_towers: int,
    species: int,
    energy: float,
    direction: tuple[float, float],
    track: Track,
) -> int:
    """Add a particle to the towers that it reaches. Returns the new number of towers hit."""
    for calorimeter, fraction in enumerate(energy_fractions(species)):
        tower = tower_at(apparatus.calorimeters[calorimeter], direction[0], direction[1]) if fraction else NONE
        if tower == NONE:
            continue
        if deposits.of_tower[calorimeter, tower] == NONE:
            deposits.of_tower[calorimeter, tower] = hit_towers
            deposits.calorimeter[hit_towers], deposits.tower[hit_towers] = calorimeter, tower
            deposits.true_energy[hit_towers] = 0.0
            deposits.track_energy[hit_towers] = deposits.track_variance[hit_towers] = 0.0
            hit_towers += 1
        deposit = deposits.of_tower[calorimeter, tower]
        deposits.true_energy[deposit] += fraction * energy
        if track.number != NONE:
            deposits.of_track[track.number] = deposit
            deposits.track_energy[deposit] += fraction * track.energy
            deposits.track_variance[deposit] += (track.resolution * track.energy) ** 2
    return hit_towers


@compiled(inline="always")
def _write_neutrals(
    apparatus: Apparatus, deposits: Deposits, hit_towers: int, measured: MeasuredParticles, row: int, rng: Generator
) -> int:
    """The energy that tracks do not explain, from `row` on. It empties the towers, and returns the next free row."""
    for deposit in range(hit_towers):
        calorimeter, tower = deposits.calorimeter[deposit], deposits.tower[deposit]
        deposits.of_tower[calorimeter, tower] = NONE
        towers = apparatus.calorimeters[calorimeter]
        sums = (deposits.true_energy[deposit], deposits.track_energy[deposit], deposits.track_variance[deposit])
        neutral_energy, deposits.track_factor[deposit] = particle_flow(towers, sums, rng)
        if neutral_energy:
            for field, value in enumerate(neutral_momentum(towers, tower, neutral_energy, rng)):
                measured.numbers[field, row] = value
            measured.kind[row] = Kind.NEUTRAL_HADRON.value if calorimeter == HCAL else Kind.PHOTON.value
            row += 1
    return row


@compiled(inline="always")
def _rescale_tracks(deposits: Deposits, measured: MeasuredParticles, first_row: int, tracks: int) -> None:
    for track in range(tracks):
        deposit = deposits.of_track[track]
        if deposit != NONE:
            for component in range(4):
                measured.numbers[component, first_row + track] *= deposits.track_factor[deposit]
