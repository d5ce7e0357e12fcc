"""Gaussian measurement of the pions of a tau pair, their impact parameters and the missing p_T."""

import numpy as np
from numpy.random import Generator

from yukawalab.arrays import Floats
from yukawalab.config.tau import PionDetector, PionLevel
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus, Resolutions, TauResolutions
from yukawalab.tau.spin.weights import TrueTaus


def measure(
    taus: tuple[TrueTaus, TrueTaus],
    vertices: tuple[Floats, Floats],
    card: PionDetector,
    detector: PionLevel,
    rng: Generator,
) -> MeasuredPairs:
    """The noise is drawn in units of the resolutions, so one seed gives related events for related cards."""
    measured = []
    for tau, vertex in zip(taus, vertices, strict=True):
        noise = rng.standard_normal(tau.products.shape)
        pions = _smeared_pions(tau, card, noise) if detector == "smeared" else tau.products
        impacts = None if card.impact is None else _impacts(tau, vertex, pions, card, rng)
        measured.append(MeasuredTaus(tau.mode, tau.charge, pions, impacts))
    missing_pt = None
    if card.missing_pt is not None:
        neutrinos = (taus[0].neutrino + taus[1].neutrino)[:, :2]
        missing_pt = neutrinos + card.missing_pt * rng.standard_normal(neutrinos.shape)
    return MeasuredPairs((measured[0], measured[1]), missing_pt)


def twisted(pairs: MeasuredPairs, twist: float) -> MeasuredPairs:
    """As a twisted tracker sees them: each track turned about the beam by `twist` × η radians, and no π0.

    The twist has a handedness, so it is CP-odd and can move the mixing angle.
    """
    taus = []
    for tau in pairs.taus:
        angle = twist * np.arcsinh(tau.pions[..., 2] / _pt(tau.pions)) * np.array(tau.mode.charged)
        impacts = None if tau.impacts is None else _turned(tau.impacts, angle)
        taus.append(tau._replace(pions=_turned(tau.pions, angle), impacts=impacts))
    return MeasuredPairs((taus[0], taus[1]), pairs.missing_pt)


def resolutions(pairs: MeasuredPairs, card: PionDetector, detector: PionLevel) -> Resolutions:
    """The widths that an analyst would assign, from the measured momenta."""
    per_tau = []
    for tau in pairs.taus:
        pt = _pt(tau.pions)
        momentum = _magnitude(tau.pions)
        sin_theta = pt / momentum
        charged = np.array(tau.mode.charged)
        polar = np.where(charged, card.track_theta, card.neutral_eta * sin_theta)
        azimuthal = np.where(charged, card.track_phi, card.neutral_phi) * sin_theta
        relative = np.where(charged, card.track_inverse_momentum * momentum, card.neutral_relative_et)
        widths = np.stack([polar, azimuthal, relative], axis=-1)
        if detector == "exact":
            widths = np.zeros_like(widths)
        per_tau.append(TauResolutions(widths, _impact_width(pt, card)))
    return Resolutions((per_tau[0], per_tau[1]), np.full(pairs.events, card.missing_pt or np.inf))


def _smeared_pions(tau: TrueTaus, card: PionDetector, noise: Floats) -> Floats:
    pions = np.empty_like(tau.products)
    for index, charged in enumerate(tau.mode.charged):
        true = tau.products[:, index]
        polar, azimuthal, radial = noise[:, index].T
        phi = np.arctan2(true[:, 1], true[:, 0])
        pt = _pt(true)
        if charged:
            phi += card.track_phi * azimuthal
            theta = np.arctan2(pt, true[:, 2]) + card.track_theta * polar
            # A curvature smeared through zero would flip the charge, which we take as known.
            momentum = 1 / np.abs(1 / _magnitude(true) + card.track_inverse_momentum * radial)
            pt = momentum * np.sin(theta)
            pz = momentum * np.cos(theta)
        else:
            phi += card.neutral_phi * azimuthal
            eta = np.arcsinh(true[:, 2] / pt) + card.neutral_eta * polar
            pt = pt * np.abs(1 + card.neutral_relative_et * radial)
            pz = pt * np.sinh(eta)
        pions[:, index] = np.column_stack([pt * np.cos(phi), pt * np.sin(phi), pz])
    return pions


def _impacts(tau: TrueTaus, vertex: Floats, measured: Floats, card: PionDetector, rng: Generator) -> Floats:
    """The point of each straight track that is closest to the primary vertex."""
    true = _across(vertex[:, None, :], tau.products)
    noise = _impact_width(_pt(tau.products), card)[..., None] * rng.standard_normal(true.shape)
    return np.where(np.array(tau.mode.charged)[:, None], _across(true + noise, measured), 0.0)


def _turned(vectors: Floats, angle: Floats) -> Floats:
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.stack([x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle), z], axis=-1)


def _impact_width(pt: Floats, card: PionDetector) -> Floats:
    return np.asarray(np.hypot(card.impact or np.inf, card.impact_scattering / pt))


def _across(vector: Floats, track: Floats) -> Floats:
    along: Floats = np.sum(vector * track, axis=-1) / _magnitude(track) ** 2
    return vector - along[..., None] * track


def _pt(momenta: Floats) -> Floats:
    return np.sqrt(momenta[..., 0] ** 2 + momenta[..., 1] ** 2)


def _magnitude(momenta: Floats) -> Floats:
    return np.sqrt(_pt(momenta) ** 2 + momenta[..., 2] ** 2)
