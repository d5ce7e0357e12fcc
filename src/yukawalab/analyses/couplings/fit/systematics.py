"""The systematic uncertainties of the fit of the couplings: what each nuisance does to events and to rates."""

from typing import NamedTuple

import numpy as np

from yukawalab.analyses.couplings.decays import HIGGS_DECAYS, OTHER
from yukawalab.arrays import Floats, Ints
from yukawalab.config.dijet import Systematics
from yukawalab.tagging.flavours import FLAVOURS
from yukawalab.tagging.performance import TaggedJets

LARGEST_SHIFT = 0.9  # of a bin's content, so that it stays positive at −1σ
VARIED_FLAVOURS = tuple(flavour for flavour in FLAVOURS if flavour != "tau")  # those whose tag rates are nuisances


class JetTags(NamedTuple):
    """Of one jet in each event."""

    flavour: Ints  # the index of its true flavour; negative if that is unknown
    cell: Ints  # what the tagger says of it


def normalisations(sizes: Systematics, backgrounds: list[str]) -> dict[str, dict[str, float]]:
    """For each term of the template, the relative change of its rate under each nuisance that has a size."""
    changes = {decay.template: {"luminosity": sizes.luminosity} for decay in HIGGS_DECAYS}
    changes[OTHER.template]["other_higgs_decays"] = sizes.other_higgs_decays
    for name in backgrounds:
        changes[name] = {"luminosity": sizes.luminosity, name: sizes.background}
    return {name: _nonzero(by_nuisance) for name, by_nuisance in changes.items()}


def _nonzero(changes: dict[str, float]) -> dict[str, float]:
    return {nuisance: change for nuisance, change in changes.items() if change}


def tag_rate_changes(sizes: Systematics, nominal: TaggedJets, other_tune: TaggedJets) -> dict[str, Floats]:
    """For each nuisance, the relative change of the tag rates, by true flavour and cell."""
    changes = {f"tag_{flavour}": nominal.right_tag_change(flavour, sizes.tagging) for flavour in VARIED_FLAVOURS}
    return changes | {"hadronisation": nominal.change_to(other_tune)}


def weight_change(jets: list[JetTags], rate_change: Floats) -> Floats:
    """Each event's relative change of weight, to first order, from a change of the tag rates."""
    by_jet = [np.where(jet.flavour >= 0, rate_change[jet.flavour, jet.cell], 0) for jet in jets]
    return np.asarray(np.sum(by_jet, axis=0))


def clipped(shift: Floats, counts: Floats) -> Floats:
    largest = LARGEST_SHIFT * np.abs(counts)
    return np.asarray(np.clip(shift, -largest, largest))
