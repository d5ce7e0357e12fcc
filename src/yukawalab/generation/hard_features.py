"""What a hard event foretells of the measured one. These are the inputs of the learnt sampling."""

import math

import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.kinematics.lorentz import Vector, add, dot, dot3, load, scale

FEATURES = 28
FIRST_PARTONS, FURTHER_PARTONS, TAUS, HIGGS_BOSONS = 19, 20, 22, 23  # the indices of some
ACCEPTANCE = 0.995  # |cos θ| up to which a lepton or photon is seen
JET_WIDTH = 0.13  # rad: a jet at this angle to the beam shows half its energy
SOFTEST = 0.5  # GeV
TAU_FRACTION = 0.5  # of a tau's momentum that is seen; the inputs hold the event without it and with it
STRANGE, CHARM, BOTTOM, ELECTRON, MUON, TAU, GLUON, PHOTON, HIGGS = 3, 4, 5, 11, 13, 15, 21, 22, 25


def relative_time(features: Floats) -> Floats:
    """Roughly how long Pythia takes over each event, where one of two jets takes 1."""
    partons = features[:, FIRST_PARTONS] + features[:, FURTHER_PARTONS] - 2
    return np.asarray(0.3 + 0.35 * partons + 2.2 * features[:, TAUS] + 1.1 * features[:, HIGGS_BOSONS])


@compiled()
def hard_features(pdg: Ints, momenta: Floats, energy: float) -> Floats:
    """By event and feature, for `momenta` by event and final particle."""
    features = np.zeros((len(momenta), FEATURES), np.float32)
    for event in range(len(momenta)):
        _describe(pdg, momenta[event], energy, features[event])
    return features


@compiled()
def _describe(pdg: Ints, momenta: Floats, energy: float, features: Floats) -> None:
    nothing = (0.0, 0.0, 0.0, 0.0)
    seen, jets, taus = nothing, nothing, nothing
    lepton, photon, tau = nothing, nothing, nothing  # the hardest that is seen of each
    partons = leptons = tau_count = strange = charm = bottom = higgs = 0
    least_angle, least_energy = 1.0, energy
    for index in range(len(pdg)):
        species, p = abs(pdg[index]), load(momenta[index])
        if species == HIGGS:
            higgs, seen, jets = 1, add(seen, p), add(jets, p)
        elif species <= BOTTOM or species == GLUON:
            partons, jets = partons + 1, add(jets, p)
            strange += species == STRANGE
            charm += species == CHARM
            bottom += species == BOTTOM
            angle = _sine(p)
            seen = add(seen, scale(angle**2 / (angle**2 + JET_WIDTH**2) * (1 + JET_WIDTH**2), p))
            least_angle, least_energy = min(least_angle, angle), min(least_energy, p[0])
        elif p[0] < SOFTEST or abs(p[3]) > ACCEPTANCE * p[0]:
            continue
        elif species == TAU:
            tau_count, taus, tau = tau_count + 1, add(taus, p), p if p[0] > tau[0] else tau
        elif species in (ELECTRON, MUON):
            leptons, seen, lepton = leptons + 1, add(seen, p), p if p[0] > lepton[0] else lepton
        elif species == PHOTON:
            seen, photon = add(seen, p), p if p[0] > photon[0] else photon

    visible = _kinematics(seen, energy) + _kinematics(add(seen, scale(TAU_FRACTION, taus)), energy)
    of_jets = (_root(dot(jets, jets)), jets[0], math.log(least_angle + 0.02), math.log(least_energy + SOFTEST))
    isolation = _isolation(pdg, momenta, lepton if lepton[0] > tau[0] else tau)
    of_leptons = (lepton[0], math.log(lepton[0] + SOFTEST), tau[0], _sine(tau), isolation)
    content = (float(min(partons, 2)), float(max(partons, 2)), float(leptons), float(tau_count), float(higgs))
    flavours = (float(strange), float(charm), float(bottom))
    for index, value in enumerate(visible + of_jets + of_leptons + content + flavours):
        features[index] = value
    features[-1] = math.log(photon[0] + SOFTEST)


@compiled()
def _kinematics(p: Vector, energy: float) -> tuple[float, float, float, float, float]:
    """Mass, recoil mass, energy, p_T and |p_z|."""
    mass_squared = dot(p, p)
    recoil_squared = energy**2 - 2 * energy * p[0] + mass_squared
    return _root(mass_squared), _root(recoil_squared), p[0], math.hypot(p[1], p[2]), abs(p[3])


@compiled()
def _isolation(pdg: Ints, momenta: Floats, lepton: Vector) -> float:
    """The logarithm of 1 − cos θ to the nearest quark."""
    nearest = 1.0
    for index in range(len(pdg)):
        if abs(pdg[index]) <= BOTTOM and lepton[0] > 0:
            quark = load(momenta[index])
            nearest = min(nearest, 1 - dot3(quark, lepton) / (quark[0] * lepton[0]))
    return math.log(nearest + 0.005)


@compiled()
def _sine(p: Vector) -> float:
    return math.hypot(p[1], p[2]) / max(p[0], SOFTEST)


@compiled()
def _root(square: float) -> float:
    return math.sqrt(max(square, 0.0))
