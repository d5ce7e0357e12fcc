"""The true flavour of jets, and the parametrised b tag that is drawn from it."""

import math

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask, compiled
from yukawalab.config.detector import BTag
from yukawalab.events.schema import Particles, event_of_each, flat, offsets_of, stacked
from yukawalab.kinematics.momenta import azimuth, cosine, pseudorapidity

PARTON_PT_MIN = 1.0  # GeV
# A jet takes the flavour that comes last here. 0 is a jet with no parton, such as a lone lepton.
PRECEDENCE = np.array([0, 15, 21, 1, 2, 3, 4, 5], np.int8)


def exclusive_flavours(jets: Floats, partons: Particles) -> Ints:
    """|PDG codes| for jets of shape (events, jets, 4). Each parton of the hard process joins the nearest jet."""
    hard = partons[partons["hard"]]
    event = event_of_each(offsets_of(hard))
    nearest = np.argmax(cosine(jets[event], stacked(hard)[:, None]), axis=1)
    ranks = np.zeros(jets.shape[:2], int)
    np.maximum.at(ranks, (event, nearest), np.argmax(np.abs(flat(hard, "pdg"))[:, None] == PRECEDENCE, axis=1))
    return PRECEDENCE[ranks]


def b_tags(jets: Particles, partons: Particles, card: BTag, rng: np.random.Generator) -> Mask:
    """A flat array. A jet is a b or c jet if such a quark lies within its radius."""
    momenta, quarks = stacked(jets), stacked(partons)
    species = np.abs(flat(partons, "pdg"))
    rates = np.select([species == 5, species == 4], [card.b_efficiency, card.c_mistag], card.light_mistag)
    rank = np.where((species <= 5) & (np.hypot(quarks[:, 1], quarks[:, 2]) > PARTON_PT_MIN), species, 0)
    heaviest = _heaviest_within(
        (offsets_of(jets), pseudorapidity(momenta), azimuth(momenta)),
        (offsets_of(partons), pseudorapidity(quarks), azimuth(quarks)),
        rank,
        card.radius,
    )
    return np.asarray(rng.random(len(momenta)) < np.append(rates, card.light_mistag)[heaviest])


@compiled()
def _heaviest_within(
    jets: tuple[Ints, Floats, Floats], partons: tuple[Ints, Floats, Floats], rank: Ints, radius: float
) -> Ints:
    """For each jet, the row of its parton of highest positive rank, or −1. The tuples are (offsets, η, φ)."""
    found = np.full(len(jets[1]), -1)
    for event in range(len(jets[0]) - 1):
        for jet in range(jets[0][event], jets[0][event + 1]):
            highest = 0
            for i in range(partons[0][event], partons[0][event + 1]):
                turn = math.pi - abs(abs(jets[2][jet] - partons[2][i]) - math.pi)
                if rank[i] > highest and math.hypot(jets[1][jet] - partons[1][i], turn) < radius:
                    found[jet], highest = i, rank[i]
    return found
