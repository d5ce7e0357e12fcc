"""The detector: from an event's stable particles to its measured ones."""

import math

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.config.detector import Detector
from yukawalab.detector.calorimeter import (
    Towers,
    energy_shares,
    neutral_momentum,
    particle_flow,
    tower_at,
    towers_of,
)
from yukawalab.detector.identification import Sensors, ionisation_curve, sensors_of, tagged_kind
from yukawalab.detector.propagation import helix, line_exit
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

LEAST_PT_SQUARED = 1e-9  # GeV²; anything with less stays in the beam pipe


def detect(generated: Particles, card: Detector, rng: np.random.Generator) -> Particles:
    """Particle-flow objects: each event's tracks, then its photons and neutral hadrons."""
    offsets, labels, values = _respond(
        offsets_of(generated),
        flat(generated, "pdg").astype(np.int32, copy=False),
        flat(generated, "charge").astype(np.int8, copy=False),
        tuple(flat(generated, field).astype(float, copy=False) for field in (*MOMENTUM, *VERTEX)),
        volume_of(card.tracker),
        (resolution_table(card.tracker.hadron_resolution), resolution_table(card.tracker.lepton_resolution)),
        (towers_of(card.ecal), towers_of(card.hcal)),
        sensors_of(card),
        ionisation_curve(card),
        rng,
    )
    return jagged(offsets, {"kind": labels[0], "charge": labels[1]} | named((*MOMENTUM, *TRACK), values.T))


@compiled()
def _respond(
    offsets: Ints,
    pdg: Ints,
    charge: Ints,
    true: tuple[Floats, ...],
    volume: Volume,
    resolutions: tuple[Floats, Floats],
    calorimeters: tuple[Towers, Towers],
    sensors: Sensors,
    curve: Floats,
    rng: np.random.Generator,
) -> tuple[Ints, Ints, Floats]:
    """Returns offsets, the rows (kind, charge), and the rows MOMENTUM and TRACK."""
    hadron_resolution, lepton_resolution = resolutions
    radius, half_length = volume.radius_mm, volume.half_length_mm
    out_offsets = np.zeros(len(offsets), np.int64)
    labels = np.zeros((2, 2 * len(pdg)), np.int8)  # a particle gives at most a track and a tower, or two towers
    values = np.zeros((9, 2 * len(pdg)), np.float32)

    # Each tower that an event hits gets a slot, with the sums that `particle_flow` takes.
    most = 2 * np.max(offsets[1:] - offsets[:-1]) if len(pdg) else 0
    slot_of = np.full((2, max([c.eta_towers * c.phi_towers for c in calorimeters])), -1, np.int32)
    slot_tower, sums = np.empty((most, 2), np.int64), np.empty((most, 3))
    track_slot, track_factor = np.empty(most, np.int64), np.empty(most)

    written = 0
    for event in range(len(offsets) - 1):
        slots = 0
        for i in range(offsets[event], offsets[event + 1]):
            p, origin = (
                (true[0][i], true[1][i], true[2][i], true[3][i]),
                (true[4][i], true[5][i], true[6][i], true[7][i]),
            )
            species, pt_squared = abs(pdg[i]), p[1] * p[1] + p[2] * p[2]
            is_outside = origin[1] ** 2 + origin[2] ** 2 > radius**2 or abs(origin[3]) > half_length
            if is_outside or pt_squared < LEAST_PT_SQUARED:
                continue
            if charge[i]:
                path = helix(p, origin, charge[i], volume.field_tesla, radius, half_length)
                x, y, z = path.x, path.y, path.z
            else:
                x, y, z = line_exit(p, origin, radius, half_length)
            eta = math.copysign(math.log((math.sqrt(x * x + y * y + z * z) + abs(z)) ** 2 / (x * x + y * y)) / 2, z)
            phi = math.atan2(y, x)

            track, track_energy, resolution = -1, 0.0, 0.0
            is_in_range = charge[i] and pt_squared > volume.pt_min_gev**2 and abs(eta) <= volume.eta_max
            if is_in_range and rng.random() < volume.efficiency:
                table = lepton_resolution if species == 11 or species == 13 else hadron_resolution
                resolution = pt_resolution(table, abs(eta), math.sqrt(pt_squared))
                kind = tagged_kind(sensors, species, p[0], rng)
                measured = measured_momentum(volume, p, path, resolution, kind, rng)
                details = track_details(sensors, curve, radius, p, origin[0], path, measured, rng)
                for row, value in enumerate(measured + details):
                    values[row, written] = value
                labels[0, written], labels[1, written] = kind, charge[i]
                track, track_energy = written - out_offsets[event], measured[0]
                track_slot[track] = -1
                written += 1

            for layer, share in enumerate(energy_shares(species)):
                tower = tower_at(calorimeters[layer], eta, phi) if share else -1
                if tower < 0:
                    continue
                if slot_of[layer, tower] < 0:
                    slot_of[layer, tower] = slots
                    slot_tower[slots, 0], slot_tower[slots, 1] = layer, tower
                    sums[slots, 0] = sums[slots, 1] = sums[slots, 2] = 0.0
                    slots += 1
                slot = slot_of[layer, tower]
                sums[slot, 0] += share * p[0]
                if track >= 0:
                    track_slot[track] = slot
                    sums[slot, 1] += share * track_energy
                    sums[slot, 2] += (resolution * track_energy) ** 2

        tracks = written - out_offsets[event]
        for slot in range(slots):
            layer, tower = slot_tower[slot, 0], slot_tower[slot, 1]
            slot_of[layer, tower] = -1
            tower_sums = (sums[slot, 0], sums[slot, 1], sums[slot, 2])
            neutral, track_factor[slot] = particle_flow(calorimeters[layer], tower_sums, rng)
            if neutral:
                for row, value in enumerate(neutral_momentum(calorimeters[layer], tower, neutral, rng)):
                    values[row, written] = value
                labels[0, written] = Kind.NEUTRAL_HADRON.value if layer else Kind.PHOTON.value
                written += 1
        for track in range(tracks):
            if track_slot[track] >= 0:
                for row in range(4):
                    values[row, out_offsets[event] + track] *= track_factor[track_slot[track]]
        out_offsets[event + 1] = written
    return out_offsets, labels[:, :written], values[:, :written]
