"""Whether a user's LHE file can be showered, and whether its initial-state radiation is still to be made."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from yukawalab.errors import InputError
from yukawalab.events.checks import refuse_events
from yukawalab.events.hard_events import INCOMING, OUTGOING, RESONANCE, HardEvents
from yukawalab.formats.readers.base import Batch
from yukawalab.formats.readers.lhe import LHEFile
from yukawalab.generation.shower import shower
from yukawalab.kinematics.momenta import sums_by, transverse

# Shares of a beam's energy
LARGEST_SPREAD = 0.02  # ten times the spread of FCC-ee's or the ILC's beams
LARGEST_DIVERGENCE = 0.002
LARGEST_IMBALANCE = 0.01
LARGEST_EXCESS = 0.1


def shower_file(file: LHEFile, settings: Sequence[str], seed: int) -> Iterator[Batch]:
    """In the collision's frame.

    Pythia adds photons only where the generator took energy from the beams, and gave neither photons nor their recoil.
    """
    first, has_lost_energy, has_radiated = 0, False, False
    beam_energy = file.beams.energy_gev / 2
    for events in _in_collision_frame(file):
        _check(file, first, events)
        first += len(events.weight)
        incoming = events.momenta[events.status == INCOMING]
        has_lost_energy |= bool((incoming[:, 0] < (1 - LARGEST_SPREAD) * beam_energy).any())
        has_radiated |= bool((transverse(incoming) > LARGEST_DIVERGENCE * beam_energy).any())
        has_radiated |= bool((events.from_beams & (events.status == OUTGOING)).any())
    if any(abs(run.weighting) < 3 for run in file.runs):
        raise InputError(f"{file.path} leaves the unweighting to the shower: write it with IDWTUP = ±3 or ±4")
    add_isr = has_lost_energy and not has_radiated
    return shower(_in_collision_frame(file), file.beams, add_isr, settings, seed, str(file.path))


def _in_collision_frame(file: LHEFile) -> Iterator[HardEvents]:
    matrix = file.beams.to_collision
    for events in file.hard_events():
        yield events if matrix is None else replace(events, momenta=events.momenta @ matrix.T)


def _check(file: LHEFile, first: int, events: HardEvents) -> None:
    count, beam_energy = len(events.weight), file.beams.energy_gev / 2
    is_incoming, is_outgoing = events.status == INCOMING, events.status == OUTGOING
    is_produced = is_outgoing & ~events.from_beams
    incoming, outgoing, produced = (
        sums_by(events.event[rows], events.momenta[rows], count) for rows in (is_incoming, is_outgoing, is_produced)
    )
    # Generators list the incoming particles either before or after they radiate.
    imbalance = np.minimum(np.abs(outgoing - incoming).max(axis=1), np.abs(produced - incoming).max(axis=1))
    is_mother = np.isin(np.arange(len(events.pdg)), events.mothers[:, 0])
    has_wrong_status = np.where(is_mother, is_outgoing, events.status == RESONANCE) & ~events.from_beams
    is_not_finite = ~np.isfinite(events.mass + events.lifetime + events.spin + events.scale[events.event])
    problems = {
        "does not have two incoming particles, of status -1": np.bincount(events.event, is_incoming) != 2,
        "has no outgoing particle, of status 1": np.bincount(events.event, is_produced) == 0,
        "has a mass, lifetime, spin or scale that is not finite": np.bincount(events.event, is_not_finite) > 0,
        "has a decay of status 1, or status 2 without a decay": np.bincount(events.event, has_wrong_status) > 0,
        "has a parton of negative energy": np.bincount(events.event, is_produced & (events.momenta[:, 0] < 0)) > 0,
        "does not conserve four-momentum": imbalance > LARGEST_IMBALANCE * beam_energy,
        "has more energy than the header's beams": outgoing[:, 0] > (1 + LARGEST_EXCESS) * 2 * beam_energy,
    }
    advised = {f"{problem}: correct or remove that event": found for problem, found in problems.items()}
    refuse_events(file.path, first, np.arange(count), advised)
