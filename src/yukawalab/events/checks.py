"""What no file of events may hold."""

from collections.abc import Mapping

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.errors import InputError
from yukawalab.events.record import STABLE, Record
from yukawalab.events.schema import Particles, event_of_each, offsets_of, stacked
from yukawalab.events.species import is_quark_or_gluon
from yukawalab.kinematics.momenta import magnitude

HIGHEST_GEV = 1e5  # twice a beam of FCC-hh
ROUNDING_GEV = 1e-3
MOST_PARTICLES = 5000  # in an event. An e+e- collision has about 100, and clustering takes the square of it in time


def refuse_events(source: object, first: int, events: Ints, problems: Mapping[str, Mask]) -> None:
    """Names the first event with a problem. The masks are over rows, of the `events` that follow `first` others."""
    for problem, rows in problems.items():
        if rows.any():
            raise InputError(f"{source}: event {first + events[np.argmax(rows)] + 1} {problem}")


def check_record(source: object, first: int, record: Record) -> None:
    """Only a stable particle has to be real: one inside a shower, or a parton of an NLO event, can have any energy."""
    momenta, is_stable = np.stack(record.momentum, axis=1), (record.status == STABLE) & ~is_quark_or_gluon(record.pdg)
    problems = _not_finite([*record.momentum, *record.vertex])
    problems |= {problem: rows & is_stable for problem, rows in _unphysical(momenta).items()}
    is_faster_than_light = is_stable & (magnitude(momenta) > 1.01 * momenta[:, 0] + ROUNDING_GEV)
    problems["has a particle with less energy than momentum: check the program that wrote it"] = is_faster_than_light
    refuse_events(source, first, event_of_each(record.offsets), problems)


def check_measured(source: object, first: int, particles: Particles) -> None:
    problems = _not_finite(list(stacked(particles, tuple(particles.fields)).T)) | _unphysical(stacked(particles))
    refuse_events(source, first, event_of_each(offsets_of(particles)), problems)


def check_multiplicity(source: object, first: int, particles: Particles) -> None:
    counts = np.diff(offsets_of(particles))
    problem = f"has more than the limit of {MOST_PARTICLES:,} particles: give each collision an event of its own"
    refuse_events(source, first, np.arange(len(counts)), {problem: counts > MOST_PARTICLES})


def _not_finite(columns: list[Floats]) -> dict[str, Mask]:
    problem = "has a particle whose momentum or position is not finite: remove that event, or write the file again"
    return {problem: ~np.all([np.isfinite(column) for column in columns], axis=0)}


def _unphysical(momenta: Floats) -> dict[str, Mask]:
    is_negative, is_huge = momenta[:, 0] < -ROUNDING_GEV, np.abs(momenta).max(axis=1) > HIGHEST_GEV
    return {
        "has a particle of negative energy: remove that event, or write the file again": is_negative,
        f"has a particle above {HIGHEST_GEV:,.0f} GeV: check the file's units, or remove that event": is_huge,
    }
