"""The classes into which the diagrams of a final state fall, by how their fermion lines run.

Each class is gauge invariant, and is what people mean by a process such as WW or single W. A final state may have
several: e- ve~ u d~ comes from WW and from single W.
"""

from collections.abc import Set
from functools import cache

from yukawalab.generation.hard.diagrams import BEAMS, Branch, diagrams_of, members
from yukawalab.generation.hard.model import is_fermion

ALL = "all"
ANNIHILATION = "annihilation"  # the beams share a line, and each final pair is neutral: f f~, ZZ, Zγ*, ZH
W_PAIR = "w_pair"  # the beams share a line, and the final pairs are charged
SCATTERING = "scattering"  # both beams stay electrons: eeZ, eeγ*, ZZ fusion, the t channel of Bhabha scattering
TWO_PHOTON = "two_photon"  # the same, where a boson from each beam meets the other pair's line
SINGLE_W = "single_w"  # one beam turns into a neutrino
W_FUSION = "w_fusion"  # both do

WITH_SCATTERED_ELECTRON = (SCATTERING, TWO_PHOTON, SINGLE_W)


def mechanism_of(final: tuple[int, ...], pairs: Set[int]) -> str:
    """Of the diagrams in which these pairs of legs each merge into a boson. Two fermions at most are left over."""
    particles = diagrams_of(final).particles
    fermions = sum(1 << leg for leg, particle in enumerate(particles) if is_fermion(particle))
    lines = {*pairs, fermions ^ sum(pairs)} - {0}
    charged = [line for line in lines if sum(particles[leg] for leg in members(line))]
    if BEAMS in lines:
        return W_PAIR if charged else ANNIHILATION
    if charged_beams := sum(bool(line & BEAMS) for line in charged):
        return SINGLE_W if charged_beams == 1 else W_FUSION
    return TWO_PHOTON if len(lines) == 3 and all(pair & BEAMS for pair in pairs) else SCATTERING


@cache
def diagrams_by_mechanism(final: tuple[int, ...]) -> dict[str, list[frozenset[Branch]]]:
    """The internal lines of each diagram, for each mechanism that the final state has, and for `ALL`."""
    everything = diagrams_of(final).propagators()
    found = {ALL: everything}
    for lines in everything:
        pairs = {line.legs for line in lines if line.legs.bit_count() == 2 and not is_fermion(line.particle)}
        found.setdefault(mechanism_of(final, pairs), []).append(lines)
    return found


def mechanisms_of(final: tuple[int, ...]) -> set[str]:
    return set(diagrams_by_mechanism(final)) - {ALL}
