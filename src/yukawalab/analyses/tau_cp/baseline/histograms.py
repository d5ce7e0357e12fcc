"""The histograms behind the paper's figures, for the study's current and reweighted to the others."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.features import Plane, PlaneKind, angle_and_ys, planes
from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL, Scored, hypothesis_weights
from yukawalab.analyses.tau_cp.fit.mixing_angle import modulation
from yukawalab.analyses.tau_cp.json_files import write_json
from yukawalab.arrays import Floats, Mask
from yukawalab.config.tau import A1Y, InputSet
from yukawalab.events.shards import Columns, read_columns
from yukawalab.kinematics.momenta import invariant_mass

_LEAST_ENTRIES_FOR_A_RATIO = 50
_PLANE_LABELS = {PlaneKind.A1: "a₁", PlaneKind.NEUTRAL_RHO: "ρ⁰", PlaneKind.CHARGED_RHO: "ρ±"}  # in a title's order

ByCurrent = dict[str, Floats]  # each event's weight


class Curve(TypedDict):
    density: list[float]
    error: list[float]
    ratio: list[float]  # to the nominal current
    ratio_error: list[float]


class Panel(TypedDict):
    title: str
    unit: str
    edges: list[float]
    curves: dict[str, Curve]  # by current


class ChannelHistograms(TypedDict):
    masses: list[Panel]
    acoplanarities: list[Panel]
    scores: list[Panel]


class _Entry(NamedTuple):
    """A value for every event. An event may make several entries in one histogram."""

    values: Floats
    is_kept: Mask | bool = True


def _panel(title: str, unit: str, entries: list[_Entry], weights: ByCurrent, edges: Floats) -> Panel:
    """Shapes have unit area. All currents weight the same events, so a ratio's error is that of their weights alone."""
    bins = len(edges) - 1
    index = np.concatenate([np.where(entry.is_kept, np.digitize(entry.values, edges) - 1, -1) for entry in entries])
    event = np.tile(np.arange(len(weights[NOMINAL])), len(entries))
    is_inside = (index >= 0) & (index < bins)
    # An event's entries in one bin are one measurement, so its weight there is counted that many times over.
    cells, copies = np.unique(event[is_inside] * bins + index[is_inside], return_counts=True)
    cell_event, cell_bin = np.divmod(cells, bins)

    def densities(current: str) -> Floats:
        weight = copies * weights[current][cell_event]
        return np.asarray(weight / (weight.sum() * (edges[1] - edges[0])))

    def summed(weight: Floats) -> Floats:
        return np.asarray(np.bincount(cell_bin, weight, bins), dtype=float)

    nominal = densities(NOMINAL)
    reference = np.where(summed(np.ones(len(cells))) >= _LEAST_ENTRIES_FOR_A_RATIO, summed(nominal), np.nan)
    curves = {}
    for current in weights:
        weight = densities(current)
        ratio = summed(weight) / reference
        scatter = summed(weight**2) - 2 * ratio * summed(weight * nominal) + ratio**2 * summed(nominal**2)
        curves[current] = Curve(
            density=summed(weight).tolist(),
            error=np.sqrt(summed(weight**2)).tolist(),
            ratio=ratio.tolist(),
            ratio_error=(np.sqrt(np.abs(scatter)) / reference).tolist(),
        )
    return Panel(title=title, unit=unit, edges=edges.tolist(), curves=curves)


def _weights_by_hypothesis(events: Columns, currents: Sequence[str]) -> dict[str, ByCurrent]:
    scalar, pseudoscalar = {}, {}
    for current in (None, *currents):
        true = table.weighted_coefficients(events, current)
        scalar[current or NOMINAL], pseudoscalar[current or NOMINAL] = hypothesis_weights(true)
    return {"scalar": scalar, "pseudoscalar": pseudoscalar}


def _mass_panels(a1_planes: list[Plane], weights: ByCurrent) -> list[Panel]:
    rho_masses = [_Entry(invariant_mass(plane.momentum)) for plane in a1_planes if not plane.is_a1]
    a1 = next(plane for plane in a1_planes if plane.is_a1)
    return [
        _panel("m(π⁺π⁻) [GeV]", "GeV", rho_masses, weights, np.linspace(0.25, 1.45, 31)),
        _panel("m(3π) [GeV]", "GeV", [_Entry(invariant_mass(a1.momentum))], weights, np.linspace(0.6, 1.8, 31)),
    ]


def _angle_panels(first: list[Plane], second: list[Plane], weights: dict[str, ByCurrent], a1_y: A1Y) -> list[Panel]:
    by_pairing: dict[str, list[_Entry]] = {}
    for one, other in itertools.product(first, second):
        angle, y1, y2 = angle_and_ys(one, other, a1_y)
        kinds = sorted((one.kind, other.kind), key=list(_PLANE_LABELS).index)
        pairing = "–".join(_PLANE_LABELS[kind] for kind in kinds)
        by_pairing.setdefault(pairing, []).append(_Entry(angle, is_kept=y1 * y2 > 0))
    return [
        _panel(f"φ* of {pairing} [rad], {hypothesis}", "rad", entries, by_current, np.linspace(0, 2 * math.pi, 17))
        for pairing, entries in by_pairing.items()
        for hypothesis, by_current in weights.items()
    ]


def _score_panels(channel: str, predicted: Floats, weights: dict[str, ByCurrent]) -> list[Panel]:
    probability = (1 + modulation(predicted).real) / 2
    reach = max(float(np.quantile(np.abs(probability - 0.5), 0.998)), 1e-3)
    edges = np.linspace(0.5 - reach, 0.5 + reach, 25)
    return [
        _panel(f"{channel} score, {hypothesis}", "", [_Entry(probability)], by_current, edges)
        for hypothesis, by_current in weights.items()
    ]


def write_histograms(path: Path, test: Scored, channel: str, currents: Sequence[str], a1_y: A1Y) -> None:
    """For a channel whose first tau is an a1."""
    events = read_columns(test.events)
    pairs, _ = table.measured_pairs(events, channel, InputSet.PIONS).mirrored()
    first, second = (planes(tau) for tau in pairs.taus)
    weights = _weights_by_hypothesis(events, currents)
    predicted = table.stacked(read_columns(test.scores), table.COEFFICIENTS)
    histograms = ChannelHistograms(
        masses=_mass_panels(first, weights["scalar"]),
        acoplanarities=_angle_panels(first, second, weights, a1_y),
        scores=_score_panels(channel, predicted, weights),
    )
    write_json(path, histograms)
