"""The histograms behind the paper's figures, for the study's current and reweighted to the others."""

import math
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.features import angle_and_ys, planes
from yukawalab.analyses.tau_cp.estimators.model_files import write_json
from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL, hypothesis_weights
from yukawalab.analyses.tau_cp.fit.mixing_angle import modulation
from yukawalab.arrays import Floats, Mask
from yukawalab.config.tau import A1Y, Inputs
from yukawalab.events.shards import Columns, read_columns
from yukawalab.kinematics.momenta import invariant_mass

_HYPOTHESES = ("scalar", "pseudoscalar")
_LEAST_ENTRIES_FOR_A_RATIO = 50

Histogram = dict[str, object]


def _histogram(entries: list[tuple[Floats, Mask]], weights: dict[str, Floats], edges: Floats) -> Histogram:
    """Each of `entries` is a value for every event, and whether to enter it. Shapes have unit area.

    All currents weight the same events, so a ratio's error comes from the scatter of their weights alone.
    """
    bins = len(edges) - 1
    # An event's entries in one bin are one measurement, so its weight there is counted that many times over.
    places = np.concatenate([np.where(kept, np.digitize(value, edges) - 1, -1) for value, kept in entries])
    events = np.tile(np.arange(len(weights[NOMINAL])), len(entries))
    inside = (places >= 0) & (places < bins)
    cells, copies = np.unique(events[inside] * bins + places[inside], return_counts=True)
    entered = {name: copies * weight[cells // bins] for name, weight in weights.items()}
    entered = {name: weight / (weight.sum() * (edges[1] - edges[0])) for name, weight in entered.items()}

    def summed(weight: Floats) -> Floats:
        return np.asarray(np.bincount(cells % bins, weight, bins), dtype=float)

    nominal = entered[NOMINAL]
    reference = np.where(summed(np.ones(len(cells))) >= _LEAST_ENTRIES_FOR_A_RATIO, summed(nominal), np.nan)
    curves = {}
    for name, weight in entered.items():
        ratio = summed(weight) / reference
        scatter = summed(weight**2) - 2 * ratio * summed(weight * nominal) + ratio**2 * summed(nominal**2)
        curve = summed(weight), np.sqrt(summed(weight**2)), ratio, np.sqrt(np.abs(scatter)) / reference
        curves[name] = [part.tolist() for part in curve]
    return {"edges": edges.tolist(), "curves": curves}


def _weights(events: Columns, currents: list[str]) -> list[dict[str, Floats]]:
    """For each hypothesis, the weights under each current."""
    true = {NOMINAL: table.weighted_coefficients(events)}
    true |= {current: table.weighted_coefficients(events, current) for current in currents}
    return [{name: hypothesis_weights(values)[index] for name, values in true.items()} for index in range(2)]


def write_histograms(
    path: Path, shards: list[Path], scores: list[Path], channel: str, currents: list[str], a1_y: A1Y
) -> None:
    """For a channel whose first tau is an a1: lists of panels, each with a title and a histogram."""
    events = read_columns(shards)
    pairs = table.measured_pairs(events, channel, Inputs.PIONS).mirrored()[0]
    weights, every = _weights(events, currents), np.ones(pairs.events, dtype=bool)
    first, second = (planes(tau) for tau in pairs.taus)
    masses = [(invariant_mass(plane.total), every) for plane in first[:3]]
    mass_panels = {
        "m(π⁺π⁻) [GeV]": _histogram(masses[:2], weights[0], np.linspace(0.25, 1.45, 31)),
        "m(3π) [GeV]": _histogram(masses[2:], weights[0], np.linspace(0.6, 1.8, 31)),
    }

    angles: dict[str, list[tuple[Floats, Mask]]] = {}
    for one in first:
        for other in second:
            angle, y1, y2 = angle_and_ys(one, other, a1_y)
            names = sorted("a₁" if plane.is_a1 else "ρ±" if plane.name == "rho" else "ρ⁰" for plane in (one, other))
            angles.setdefault("–".join(sorted(names, key=lambda name: name == "ρ±")), []).append((angle, y1 * y2 > 0))
    angle_panels = {
        f"φ* of {planes_used} [rad], {hypothesis}": _histogram(entries, weight, np.linspace(0, 2 * math.pi, 17))
        for planes_used, entries in angles.items()
        for hypothesis, weight in zip(_HYPOTHESES, weights, strict=True)
    }

    probability = (1 + modulation(table.stacked(read_columns(scores), table.COEFFICIENTS)).real) / 2
    reach = max(float(np.quantile(np.abs(probability - 0.5), 0.998)), 1e-3)
    score_panels = {
        f"{channel} score, {hypothesis}": _histogram(
            [(probability, every)], weight, np.linspace(0.5 - reach, 0.5 + reach, 25)
        )
        for hypothesis, weight in zip(_HYPOTHESES, weights, strict=True)
    }
    write_json(path, {"masses": mass_panels, "acoplanarities": angle_panels, "scores": score_panels})
