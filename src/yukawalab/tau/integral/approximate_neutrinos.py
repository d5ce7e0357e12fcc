"""Closed-form variables of each tau, among them its polarimeter vector for a few guesses of the neutrino.

Each tau is described as a τ− in axes of its own, so the variables do not change under rotations about the
tau, CP, or the exchange of identical pions. The `frame_` variables turn a polarimeter vector back.
"""

import math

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
from yukawalab.tau.integral.higgs_spectrum import higgs_pt_likelihood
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
from yukawalab.tau.measured import MeasuredPairs, Resolutions, measured_higgs_pt, track_precisions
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
_COLLINEAR_GROUP = 8

# Four-momenta, their widths, impact vectors, 1/σ² of those, charges, masses, and the mode.
_Side = tuple[Floats, Floats, Floats, Floats, Floats, Floats, int]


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
    growth, plus = math.exp(step), low * math.exp(step / 2)
    total = first = second = 0.0
    for point in range(_SCAN_POINTS):
        higgs = add(scale(plus, direction1), scale(product / plus, direction2))
        softness = 1 / (higgs[1] ** 2 + higgs[2] ** 2 + _TYPICAL_HIGGS_PT**2)
        weight = softness * math.sqrt(softness) * higgs_pt_likelihood(higgs, higgs_pt)
        total, first, second = total + weight, first + weight * point, second + weight * point**2
        plus *= growth
    mean = first / total
    return math.log(low) + (mean + 0.5) * step, step * math.sqrt(max(second / total - mean**2, 0.0) + 1 / 12)


@compiled()
def _unit(value: complex) -> complex:
    size = math.sqrt(value.real**2 + value.imag**2)
    return value * (1 / size) if size > 1e-12 else 1 + 0j


@compiled()
def _own_axes(tracks: Tracks, last_pion: Floats, mode: int, charge: float, axes: Axes, frame: Floats) -> Axes:
    """x along a ρ's track, or else along the impact vector or the odd pion. A τ+ is mirrored in y."""
    pion = complex(last_pion[1], last_pion[2])
    x = _unit(-pion if mode == RHO else tracks.impact if tracks.precision > 0 else pion)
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
        kick, along = math.sqrt(neutrino_plus * (2 * energy - neutrino_plus)), neutrino_plus - energy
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
    momentum, polar, azimuthal = norm3(visible), widths[-1, 0], widths[-1, 1]
    from_beam = polar_axes(visible)[0]
    beam = _unit(complex(dot(from_beam, axes[1]), dot(from_beam, axes[2])))
    beam_sine = math.sqrt(visible[1] ** 2 + visible[2] ** 2) / momentum
    store(out[0], (mass(visible), math.log(momentum), math.asinh(20 * widths[0, 2]), beam_sine))
    size = math.sqrt(polar**2 + azimuthal**2)
    stretch = beam * beam * ((polar**2 - azimuthal**2) / size**2 if size > 0 else 0.0)
    impact_error = -math.log(tracks.precision) / 2 if tracks.precision > 0 else 0.0
    store(out[1], (math.asinh(5 * size * momentum), stretch.real, stretch.imag, impact_error))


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
    side: _Side,
    event: int,
    current: int,
    axes: Axes,
    estimate: tuple[float, float, float],
    groups: Floats,
    frame: Floats,
) -> None:
    """`estimate` holds log P⁺, its width, and the other tau's visible p⁺ over P₁⁺ P₂⁺."""
    all_pions, widths, impacts, precisions, charges, masses, mode = side
    pions, at_rest = all_pions[event], np.empty((len(masses), 4))
    to_pion_frame(pions, masses, axes, at_rest)
    tracks = summarise_tracks(pions, impacts[event], precisions[event], axes)
    axes = _own_axes(tracks, at_rest[-1], mode, charges[event], axes, frame)
    plus, pions_mass = to_pion_frame(pions, masses, axes, at_rest)
    tracks = summarise_tracks(pions, impacts[event], precisions[event], axes)
    hadrons = hadronic_current(at_rest, mode, current)
    log_x, least_log_x = (
        math.log(plus) - estimate[0],
        2 * math.log(pions_mass / accommodating_tau_mass(pions_mass)),
    )
    store(groups[0], (log_x, estimate[1], least_log_x, math.log(plus * estimate[2])))
    _describe_errors(total_momentum(pions), widths[event], tracks, axes, groups[1:])
    _describe_tracks(tracks, plus, groups[3:])
    _describe_current(hadrons, at_rest, groups[5:])
    _guess_neutrinos(hadrons, tracks, plus, pions_mass, log_x, estimate[1], groups[_COLLINEAR_GROUP:])


@compiled()
def _describe_pairs(
    first: _Side,
    second: _Side,
    higgs_pt: Floats,
    higgs_mass: float,
    current: int,
    groups: Floats,
    frames: Floats,
) -> None:
    product = plus_product(higgs_mass)
    for event in range(len(higgs_pt)):
        visible1, visible2 = total_momentum(first[0][event]), total_momentum(second[0][event])
        axes1, axes2 = pair_axes(visible1, visible2)
        log_plus, width = _estimate_log_plus((visible1, visible2), (axes1, axes2), product, higgs_pt[event])
        estimate1 = log_plus, width, dot(visible2, axes2[0]) / product
        estimate2 = math.log(product) - log_plus, width, dot(visible1, axes1[0]) / product
        _describe_tau(first, event, current, axes1, estimate1, groups[event, 0], frames[event, 0])
        _describe_tau(second, event, current, axes2, estimate2, groups[event, 1], frames[event, 1])


def tau_variables(pairs: MeasuredPairs, resolutions: Resolutions, higgs_mass: float, current: str = "std") -> Floats:
    """Shape (events, 2, variables), in the order of `VARIABLES`."""
    first, second = (
        (
            np.array(tau.four_momenta(), dtype=float, order="C"),
            np.array(widths.pions, dtype=float, order="C"),
            *track_precisions(tau, widths),
            np.array(tau.charge, dtype=float),
            np.array(tau.mode.masses),
            tau.mode.code,
        )
        for tau, widths in zip(pairs.taus, resolutions.taus, strict=True)
    )
    groups = np.empty((pairs.events, 2, len(_GROUPS), 4), dtype=np.float32)
    frames = np.empty((pairs.events, 2, len(FRAME)), dtype=np.float32)
    code = current_code(current, *(tau.mode for tau in pairs.taus))
    _describe_pairs(first, second, measured_higgs_pt(pairs, resolutions), float(higgs_mass), code, groups, frames)
    np.clip(groups, -_LARGEST, _LARGEST, out=groups)
    return np.concatenate([groups.reshape(pairs.events, 2, 4 * len(_GROUPS)), frames], axis=-1)
