"""A form of the preselection that keeps the same fraction of the background at every dijet mass."""

import numpy as np

from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.config.dijet_catalogue import PRESELECTION
from yukawalab.inference.thresholds import GROUPS, select_for_significance

METHOD = f"{PRESELECTION}-decorrelated"
MASS_EDGES = np.arange(95.0, 146.0, 2.0)  # GeV: the range of a sideband fit
PEAK = (115.0, 131.0)


def decorrelated_score(score: Floats, mass: Floats, background: Floats, group: Ints) -> Floats:
    """Minus the fraction of the background at the event's mass that scores higher, in the other groups."""
    flat = np.full(len(score), -np.inf)
    mass_bin = np.digitize(mass, MASS_EDGES)
    for number in range(1, len(MASS_EDGES)):
        rows = np.flatnonzero(mass_bin == number)
        rows = rows[np.argsort(-score[rows])]
        for own in range(GROUPS):
            is_own = group[rows] == own
            above = np.cumsum(background[rows] * ~is_own)
            if is_own.any() and above[-1] > 0:
                flat[rows[is_own]] = -above[is_own] / above[-1]
    return flat


def above_floors(yields: Yields) -> Mask:
    """The events whose mass shape is kept. Below the floors, a few very heavy lepton pairs would set that shape."""
    is_above = np.ones(len(yields.background), bool)
    for name, floor in yields.channel.floors.items():
        is_above &= yields.data.columns[name] >= floor
    return is_above


def decorrelated_selection(yields: Yields) -> tuple[Mask, Mask]:
    """The events selected over the whole range, and those of them in the peak, where it is optimised."""
    mass = yields.data.columns[yields.channel.higgs_mass.name]
    is_above = above_floors(yields)
    score = decorrelated_score(yields.scores[PRESELECTION], mass, yields.background * is_above, yields.group)
    score[~is_above] = -np.inf
    in_peak = (mass > PEAK[0]) & (mass < PEAK[1])
    signal = yields.signal * in_peak
    background = yields.background * in_peak
    selected = select_for_significance([score], signal, background, yields.group, yields.origins[PRESELECTION])
    return selected, selected & in_peak
