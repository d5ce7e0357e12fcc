"""One sample of our own hard processes serves every polarisation of the beams, through its weights."""

from dataclasses import replace

import awkward as ak
import numpy as np

from yukawalab.events.schema import HELICITY_WEIGHTS, Events
from yukawalab.events.shards import Normalisation

Polarisation = tuple[float, float]  # of the electron and the positron; +1 is right-handed
UNPOLARISED = (0.0, 0.0)


def helicity_fractions(polarisation: Polarisation) -> list[float]:
    """Of LL, LR, RL and RR collisions."""
    electron, positron = polarisation
    return [(1 + first * electron) * (1 + second * positron) / 4 for first in (-1, 1) for second in (-1, 1)]


def polarised_events(events: Events, polarisation: Polarisation) -> Events:
    """Events without weights by helicity, such as those of a user's files, stay as they are."""
    if polarisation == UNPOLARISED or HELICITY_WEIGHTS[0] not in events.fields:
        return events
    weights = [ak.to_numpy(events[name]) for name in HELICITY_WEIGHTS]
    return ak.with_field(events, np.dot(helicity_fractions(polarisation), weights), "weight")


def polarised_normalisation(normalisation: Normalisation, polarisation: Polarisation) -> Normalisation:
    """To go with `polarised_events`. A unit of weight stands for the same cross section as before."""
    if polarisation == UNPOLARISED or normalisation.helicity_cross_sections_fb is None:
        return normalisation
    cross_section = float(np.dot(helicity_fractions(polarisation), normalisation.helicity_cross_sections_fb))
    ratio = cross_section / normalisation.cross_section_fb
    return replace(
        normalisation,
        cross_section_fb=cross_section,
        cross_section_error_fb=ratio * normalisation.cross_section_error_fb,
        sum_weights=ratio * normalisation.sum_weights or normalisation.sum_weights,  # a rate of 0 must not give 0/0
    )
