"""Closed-form variables of each tau, among them its polarimeter vector for a few guesses of the neutrino.

Each tau is described as a τ− in axes of its own, so the variables do not change under rotations about the
tau, CP, or the exchange of identical pions. The `frame_` variables turn a polarimeter vector back.
"""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, compiled
from yukawalab.kinematics.lorentz import (
    Vector,
    add,
    cross3,
    dot,
    mass,
    norm3,
    polar_axes,
    scale,
    store,
    store3,
)
from yukawalab.tau.decays.currents import Current, hadronic_current, spin_analyser, total_momentum
from yukawalab.tau.decays.phase_space import current_strengths
from yukawalab.tau.integral.impact_likelihood import FLIGHT, Tracks, summarise_tracks
from yukawalab.tau.integral.light_front import (
    Axes,
    accommodating_tau_mass,
    pair_axes,
    plus_product,
    to_pion_frame,
    unit_plus,
    weighted_polarimeter,
)
from yukawalab.tau.measured import (
    MeasuredPairs,
    MeasuredTaus,
    Resolutions,
    TauResolutions,
    higgs_pt_likelihood,
    measured_higgs_pt,
    track_precisions,
)
from yukawalab.tau.modes import RHO, current_code

_GUESSES = {"low": -1.2, "mid": 0.0, "high": 1.2}  # of log P⁺, in widths of its estimate
_PULLS = np.array(list(_GUESSES.values()))
_SCAN_POINTS = 12
_LARGEST = 8.0  # only a badly mismeasured tau has a variable beyond this
_TYPICAL_HIGGS_PT = 15.0  # GeV

FRAME = ("frame_xx", "frame_xy", "frame_yx", "frame_yy", "frame_z")
_GROUPS = (
    ("log_x", "log_x_width", "least_log_x", "log_x_product"),
    ("mass", "log_momentum", "momentum_error", "beam_sine"),
    ("angle_error", "angle_error_cos", "angle_error_sin", "impact_error"),
    ("impact_x", "impact_y", "impact_significance", "flight_significance"),
    ("offset_x", "offset_y", "track_spread", "lifetimes"),
    ("current_xx", "current_yy", "current_zz", "current_xy"),
    ("current_xz", "current_yz", "dalitz_low", "dalitz_high"),
    ("current_spin_x", "current_spin_y", "current_spin_z", "last_pion_z"),
    *(
        tuple(f"{guess}_{part}" for part in ("omega", "hx", "hy", "hz"))
        for guess in ("collinear", *(f"{kind}_{pull}" for pull in _GUESSES for kind in ("vertex", "mean")))
    ),
)
VARIABLES = (*(name for group in _GROUPS for name in group), *FRAME)
# Where each kind of group starts in `_GROUPS`.
_ENERGY_GROUP = 0
_ERROR_GROUPS = 1
_TRACK_GROUPS = 3
_CURRENT_GROUPS = 5
_GUESS_GROUPS = 8


class _Taus(NamedTuple):
    """One tau of each event, as a compiled loop takes it."""

    four_momenta: Floats
    widths: Floats
    impacts: Floats
    impact_precisions: Floats  # 1/σ²
    charge: Floats
    masses: Floats
    mode: int


class _PlusEstimate(NamedTuple):
    log_plus: float  # of this tau
    width: float
    other_visible: float  # the other tau's visible p⁺, over P₁⁺ P₂⁺


@compiled()
def _estimate_log_plus(
    visible: tuple[Vector, Vector], axes: tuple[Axes, Axes], product: float, higgs_pt: Floats
) -> tuple[float, float]:
    """The mean and width of log P₁⁺, given the masses, the missing p_T, and a prior for low Higgs p_T."""
    plus1, plus2 = dot(visible[0], axes[0][0]), dot(visible[1], axes[1][0])
    mass1, mass2 = mass(visible[0]), mass(visible[1])
    low = max(plus1, product / plus2 * (mass2 / accommodating_tau_mass(mass2)) ** 2)
    high = min(product / plus2, plus1 * (accommodating_tau_mass(mass1) / mass1) ** 2)
    if not low < high:
        return math.log(low * high) / 2, 0.0
    direction1, direction2 = unit_plus(visible[0], axes[0]), unit_plus(visible[1], axes[1])
    step = math.log(high / low) / _SCAN_POINTS
    growth = math.exp(step)
    plus = low * math.exp(step / 2)
    total = first = second = 0.0
    for point in range(_SCAN_POINTS):
        higgs = add(scale(plus, direction1), scale(product / plus, direction2))
        softness = 1 / (higgs[1] ** 2 + higgs[2] ** 2 + _TYPICAL_HIGGS_PT**2)
        weight = softness * math.sqrt(softness) * higgs_pt_likelihood(higgs, higgs_pt)
        total += weight
        first += weight * point
        second += weight * point**2
        plus *= growth
    mean = first / total
    return math.log(low) + (mean + 0.5) * step, step * math.sqrt(max(second / total - mean**2, 0.0) + 1 / 12)


@compiled()
def _unit(value: complex) -> complex:
    length = math.sqrt(value.real**2 + value.imag**2)
    return value * (1 / length) if length > 1e-12 else 1 + 0j


@compiled()
def _own_axes(tracks: Tracks, last_pion: Floats, mode: int, charge: float, axes: Axes, frame: Floats) -> Axes:
    """x along a ρ's track, or else along the impact vector or the odd pion. A τ+ is mirrored in y."""
    pion = complex(last_pion[1], last_pion[2])
    if mode == RHO:
        x = _unit(-pion)
    elif tracks.precision > 0:
        x = _unit(tracks.impact)
    else:
        x = _unit(pion)
    handedness = -charge
    if mode == RHO and tracks.precision > 0:  # a ρ decay is its own mirror image, which frees the choice
        handedness = 1.0 if (tracks.impact * x.conjugate()).imag >= 0 else -1.0
    y = handedness * 1j * x
    store(frame, scale(-charge, (x.real, y.real, x.imag, y.imag)))
    frame[4] = -charge
    return (
        axes[0],
        add(scale(x.real, axes[1]), scale(x.imag, axes[2])),
        add(scale(y.real, axes[1]), scale(y.imag, axes[2])),
    )


@compiled()
def _decay_terms(hadrons: Current, pions_mass: float, energy: float, kick: complex, along: float) -> Vector:
    neutrino = (energy, kick.real, kick.imag, along)
    return weighted_polarimeter(spin_analyser(hadrons, neutrino, -1.0), neutrino, pions_mass, -1.0)


@compiled()
def _store_guess(out: Floats, terms: Vector, typical_omega: float) -> None:
    # A collinear guess puts the neutrino off its mass shell, where |h| may pass 1.
    store(out, scale(1 / max(terms[0], norm3(terms), 1e-9 * typical_omega), terms))
    out[0] = terms[0] / typical_omega


@compiled()
def _guess_neutrinos(
    hadrons: Current, tracks: Tracks, plus: float, pions_mass: float, log_x: float, width: float, out: Floats
) -> None:
    """Fill rows of (ω, h): a tau along its pions; then, for each P⁺, the vertex's azimuth and the mean."""
    energy = (accommodating_tau_mass(pions_mass) ** 2 - pions_mass**2) / (2 * pions_mass)
    typical_omega = 2 * energy * (pions_mass + energy) * sum(current_strengths(hadrons))
    pointing = _unit(tracks.impact)
    for index, pull in enumerate(_PULLS):
        neutrino_plus = min(
            max(pions_mass * math.expm1(pull * width - log_x), 0.02 * energy / (1 + energy)), 1.98 * energy
        )
        kick = math.sqrt(neutrino_plus * (2 * energy - neutrino_plus))
        along = neutrino_plus - energy
        if pull == 0:
            _store_guess(out[0], _decay_terms(hadrons, pions_mass, energy, 0j, along), typical_omega)
        # The tau lies where the line from the tracks along the impact vector meets a cone about the pions.
        offset = plus * (1 + neutrino_plus / pions_mass) * tracks.offset
        across = min(max(-(offset * pointing.conjugate()).imag / kick, -1.0), 1.0)
        vertex = kick * pointing * complex(math.sqrt(1 - across**2), across)
        terms = _decay_terms(hadrons, pions_mass, energy, vertex, along)
        _store_guess(out[1 + 2 * index], terms, typical_omega)
        for turn in (
            complex(-0.5, math.sqrt(0.75)),
            complex(-0.5, -math.sqrt(0.75)),
        ):  # three points are exact
            terms = add(terms, _decay_terms(hadrons, pions_mass, energy, vertex * turn, along))
        _store_guess(out[2 + 2 * index], scale(1 / 3, terms), typical_omega)


@compiled()
def _describe_errors(visible: Vector, widths: Floats, tracks: Tracks, axes: Axes, out: Floats) -> None:
    """Fill the groups on the resolutions. The last pion is a ρ's π0, and as poorly measured as any."""
    momentum = norm3(visible)
    polar, azimuthal = widths[-1, 0], widths[-1, 1]
    from_beam = polar_axes(visible)[0]
    beam = _unit(complex(dot(from_beam, axes[1]), dot(from_beam, axes[2])))
    beam_sine = math.sqrt(visible[1] ** 2 + visible[2] ** 2) / momentum
    store(out[0], (mass(visible), math.log(momentum), math.asinh(20 * widths[0, 2]), beam_sine))
    angle_error = math.sqrt(polar**2 + azimuthal**2)
    stretch = beam * beam * ((polar**2 - azimuthal**2) / angle_error**2 if angle_error > 0 else 0.0)
    impact_error = -math.log(tracks.precision) / 2 if tracks.precision > 0 else 0.0
    store(out[1], (math.asinh(5 * angle_error * momentum), stretch.real, stretch.imag, impact_error))


@compiled()
def _describe_tracks(tracks: Tracks, plus: float, out: Floats) -> None:
    significance = math.sqrt(tracks.precision * (tracks.impact.real**2 + tracks.impact.imag**2))
    impact = math.asinh(significance) * _unit(tracks.impact)
    lever = FLIGHT * plus * math.sqrt(tracks.spread)
    flight = FLIGHT * plus * tracks.convergence / (lever + 1e-3)
    store(out[0], (impact.real, impact.imag, math.asinh(significance), math.asinh(flight)))
    lifetimes = math.asinh(flight * lever / (1 + lever**2))
    store(out[1], (plus * tracks.offset.real, plus * tracks.offset.imag, math.asinh(lever), lifetimes))


@compiled()
def _describe_current(hadrons: Current, at_rest: Floats, out: Floats) -> None:
    """Fill the groups on J J†, which holds all that the pions say about the tau's spin."""
    norm = 1 / math.sqrt(sum(current_strengths(hadrons)))
    a, b = scale(norm, hadrons[0]), scale(norm, hadrons[1])
    recoil1, recoil2 = at_rest[0, 0], at_rest[min(1, len(at_rest) - 1), 0]
    store(
        out[0],
        (a[1] ** 2 + b[1] ** 2, a[2] ** 2 + b[2] ** 2, a[3] ** 2 + b[3] ** 2, a[1] * a[2] + b[1] * b[2]),
    )
    store(
        out[1],
        (a[1] * a[3] + b[1] * b[3], a[2] * a[3] + b[2] * b[3], min(recoil1, recoil2), max(recoil1, recoil2)),
    )
    store3(out[2], cross3(a, b))
    out[2, 3] = at_rest[-1, 3]


@compiled()
def _describe_tau(
    taus: _Taus,
    event: int,
    current: int,
    axes: Axes,
    estimate: _PlusEstimate,
    groups: Floats,
    frame: Floats,
) -> None:
    pions = taus.four_momenta[event]
    impacts = taus.impacts[event]
    precisions = taus.impact_precisions[event]
    at_rest = np.empty((len(taus.masses), 4))
    # The pions in the pair's axes fix the tau's own axes, in which all is then computed again.
    to_pion_frame(pions, taus.masses, axes, at_rest)
    tracks = summarise_tracks(pions, impacts, precisions, axes)
    axes = _own_axes(tracks, at_rest[-1], taus.mode, taus.charge[event], axes, frame)
    plus, pions_mass = to_pion_frame(pions, taus.masses, axes, at_rest)
    tracks = summarise_tracks(pions, impacts, precisions, axes)
    hadrons = hadronic_current(at_rest, taus.mode, current)

    log_x = math.log(plus) - estimate.log_plus
    least_log_x = 2 * math.log(pions_mass / accommodating_tau_mass(pions_mass))
    store(groups[_ENERGY_GROUP], (log_x, estimate.width, least_log_x, math.log(plus * estimate.other_visible)))
    _describe_errors(total_momentum(pions), taus.widths[event], tracks, axes, groups[_ERROR_GROUPS:])
    _describe_tracks(tracks, plus, groups[_TRACK_GROUPS:])
    _describe_current(hadrons, at_rest, groups[_CURRENT_GROUPS:])
    _guess_neutrinos(hadrons, tracks, plus, pions_mass, log_x, estimate.width, groups[_GUESS_GROUPS:])


@compiled()
def _describe_pairs(
    first: _Taus,
    second: _Taus,
    higgs_pt: Floats,
    higgs_mass: float,
    current: int,
    groups: Floats,
    frames: Floats,
) -> None:
    product = plus_product(higgs_mass)
    for event in range(len(higgs_pt)):
        visible1 = total_momentum(first.four_momenta[event])
        visible2 = total_momentum(second.four_momenta[event])
        axes1, axes2 = pair_axes(visible1, visible2)
        log_plus, width = _estimate_log_plus((visible1, visible2), (axes1, axes2), product, higgs_pt[event])
        estimate1 = _PlusEstimate(log_plus, width, dot(visible2, axes2[0]) / product)
        estimate2 = _PlusEstimate(math.log(product) - log_plus, width, dot(visible1, axes1[0]) / product)
        _describe_tau(first, event, current, axes1, estimate1, groups[event, 0], frames[event, 0])
        _describe_tau(second, event, current, axes2, estimate2, groups[event, 1], frames[event, 1])


def _for_the_loop(tau: MeasuredTaus, widths: TauResolutions) -> _Taus:
    impacts, impact_precisions = track_precisions(tau, widths)
    return _Taus(
        four_momenta=np.array(tau.four_momenta(), dtype=float, order="C"),
        widths=np.array(widths.pions, dtype=float, order="C"),
        impacts=impacts,
        impact_precisions=impact_precisions,
        charge=np.array(tau.charge, dtype=float),
        masses=np.array(tau.mode.masses),
        mode=tau.mode.code,
    )


def tau_variables(pairs: MeasuredPairs, resolutions: Resolutions, higgs_mass: float, current: str = "std") -> Floats:
    """Shape (events, 2, variables), in the order of `VARIABLES`."""
    first = _for_the_loop(pairs.taus[0], resolutions.taus[0])
    second = _for_the_loop(pairs.taus[1], resolutions.taus[1])
    groups = np.empty((pairs.events, 2, len(_GROUPS), 4), dtype=np.float32)
    frames = np.empty((pairs.events, 2, len(FRAME)), dtype=np.float32)
    code = current_code(current, *(tau.mode for tau in pairs.taus))
    _describe_pairs(first, second, measured_higgs_pt(pairs, resolutions), float(higgs_mass), code, groups, frames)
    np.clip(groups, -_LARGEST, _LARGEST, out=groups)
    return np.concatenate([groups.reshape(pairs.events, 2, 4 * len(_GROUPS)), frames], axis=-1)
