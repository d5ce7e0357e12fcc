"""The observables that analysts use today, each as a point (r cos, r sin) that the same fit can take.

Each method is helped as far as its idea allows. Events are graded by their analysing power r, not only split
by its sign. A tau may fall back on its decay plane or a collinear neutrino where that does better, and the
validation events decide.
"""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.features import Plane, acoplanarity, planes, rest_share, squared_mass
from yukawalab.analyses.tau_cp.estimators.model_files import Assumptions, write_json
from yukawalab.analyses.tau_cp.fit.mixing_angle import sample_information
from yukawalab.arrays import Floats
from yukawalab.events.shards import Columns, read_columns
from yukawalab.tau.integral.approximate_neutrinos import FRAME, VARIABLES, tau_variables
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus, Resolutions, TauResolutions
from yukawalab.tau.modes import Mode, channel_modes

METHOD_INPUTS = {
    "acoplanarity": "pions",
    "impact-parameter": "pions+met+ip",
    "polarimetric-collinear": "pions+met",
    "polarimetric-vertex": "pions+met+ip",
}
_RHO_MASS = 0.775
_DECAY_PLANES = {1: [], 2: ["rho"], 3: ["rho", "a1"]}

Variant = tuple[str, str]


def variants(method: str, channel: str) -> list[Variant]:
    """What the method may use for each of the two taus. Empty if it does not apply to the channel."""

    def options(mode: Mode) -> list[str]:
        decay_planes, collinear = _DECAY_PLANES[mode.size], ["collinear"] * (mode.size > 1)
        return {
            "acoplanarity": decay_planes,
            "impact-parameter": ["impact", *decay_planes],
            "polarimetric-collinear": collinear,
            "polarimetric-vertex": ["vertex_mid", *collinear],
        }[method]

    first, second = (options(mode) for mode in channel_modes(channel))
    return list(itertools.product(first, second))


def _confidence(significance: Floats) -> Floats:
    """About the mean cosine between an impact vector of this significance and the true one."""
    return np.tanh(significance / 2)


def _decay_plane(tau: MeasuredTaus, kind: str) -> Plane:
    """For an a1, the one built on the pair whose mass is nearer the ρ's."""
    candidates = planes(tau)
    if len(candidates) == 1:
        return candidates[0]
    distances = [np.abs(squared_mass(plane.total) - _RHO_MASS**2) for plane in candidates[:2]]
    one, other = candidates[:2] if kind == "rho" else candidates[2:]
    nearer = (distances[0] <= distances[1])[:, None]
    return Plane(kind, np.where(nearer, one.first, other.first), np.where(nearer, one.second, other.second))


def _impact_plane(tau: MeasuredTaus, widths: TauResolutions) -> tuple[Plane, Floats]:
    """The leading track with its impact vector, and the confidence in that."""
    assert tau.impacts is not None
    leading = (
        np.arange(len(tau.pions)),
        np.argmax(np.linalg.norm(tau.pions, axis=2) * tau.mode.charged, axis=1),
    )
    impact = tau.impacts[leading]
    plane = Plane("impact", tau.four_momenta()[leading], np.column_stack([np.zeros(len(impact)), impact]))
    return plane, _confidence(np.linalg.norm(impact, axis=1) / widths.impacts[leading])


def _between_planes(pairs: MeasuredPairs, resolutions: Resolutions, variant: Variant) -> np.ndarray:
    chosen, power = [], np.ones(pairs.events)
    for tau, widths, kind in zip(pairs.taus, resolutions.taus, variant, strict=True):
        plane, confidence = _impact_plane(tau, widths) if kind == "impact" else (_decay_plane(tau, kind), 1.0)
        chosen.append(plane)
        power = power * confidence
    one, other = chosen
    frame = sum(plane.first if plane.name == "impact" else plane.total for plane in chosen)
    angle, *energy_shares = acoplanarity(one.first, one.second, other.first, other.second, np.asarray(frame))
    for plane, share in zip(chosen, energy_shares, strict=True):
        if plane.name != "impact":
            power = power * 2 * (share - (rest_share(plane) if plane.is_a1 else 0.5))
    return np.asarray(power * np.exp(1j * angle))


def _between_polarimeters(both: Floats, variant: Variant) -> np.ndarray:
    product = np.ones(len(both), dtype=complex)
    for side, guess in enumerate(variant):
        variables = dict(zip(VARIABLES, both[:, side].T, strict=True))
        xx, xy, yx, yy = (variables[name] for name in FRAME[:4])
        product *= (xx + 1j * yx) * variables[f"{guess}_hx"] + (xy + 1j * yy) * variables[f"{guess}_hy"]
        if guess != "collinear":
            product *= _confidence(np.sinh(variables["impact_significance"]))
    return product


def _observable(events: Columns, assumptions: Assumptions, method: str, variant: Variant, signs: Floats) -> Floats:
    pairs, resolutions = assumptions.measured(events)
    mirrored, sign = pairs.mirrored()
    if method.startswith("polarimetric"):
        point = _between_polarimeters(
            tau_variables(mirrored, resolutions, assumptions.higgs_mass, assumptions.current), variant
        )
    else:
        point = _between_planes(mirrored, resolutions, variant)
    point = np.nan_to_num(point)
    return np.column_stack([np.ones(pairs.events), signs[0] * point.real, signs[1] * sign * point.imag])


def tune_classical(path: Path, validation: list[Path], assumptions: Assumptions, method: str) -> None:
    """Choose the variant, and the signs that align the observable with (c_cos, c_sin)."""
    events = read_columns(validation)
    true = table.weighted_coefficients(events)
    points = {
        variant: _observable(events, assumptions, method, variant, np.ones(2))
        for variant in variants(method, assumptions.channel)
    }
    best = max(points, key=lambda variant: sample_information(points[variant], true))
    signs = np.where(np.sum(points[best] * true, axis=0)[1:] < 0, -1.0, 1.0)
    write_json(path, assumptions.notes() | {"method": method, "variant": best, "signs": signs.tolist()})


def classical_coefficients(events: Columns, notes: dict[str, Any]) -> Floats:
    """These point the way that the coefficients do, at another scale: for templates, not a likelihood."""
    first, second = notes["variant"]
    return _observable(
        events, Assumptions.from_notes(notes), notes["method"], (first, second), np.array(notes["signs"])
    )
