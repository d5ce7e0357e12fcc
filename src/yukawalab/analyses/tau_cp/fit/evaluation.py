"""Evaluating predictions on the test events: AUCs with their errors, and templates for the fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.simulation import observe
from yukawalab.analyses.tau_cp.estimators.estimation import StoredModel, estimate
from yukawalab.analyses.tau_cp.fit import mixing_angle
from yukawalab.analyses.tau_cp.json_files import write_json
from yukawalab.arrays import Floats
from yukawalab.config.tau import PionDetector, Selection
from yukawalab.errors import InputError
from yukawalab.events.shards import count_rows, read_columns
from yukawalab.inference.auc import bootstrap_auc, weighted_auc
from yukawalab.inference.binning import IntoFullest, merge_sparse_bins
from yukawalab.inference.jackknife import BLOCKS, jackknife
from yukawalab.inference.sums import fill_bins
from yukawalab.seeds import derive_seed

NOMINAL = "nominal"
WORSE_RESOLUTIONS = "resolutions"
TWIST = "tracker_twist"
_LEAST_SELECTED = 50


class Scored(NamedTuple):
    """Shards of a model's predictions, and of the same events."""

    scores: list[Path]
    events: list[Path]


def _coefficients(shards: list[Path]) -> Floats:
    return table.stacked(read_columns(shards, table.COEFFICIENTS), table.COEFFICIENTS)


def _true(shards: list[Path], current: str = NOMINAL) -> Floats:
    """The true coefficients, times the events' weights."""
    other = None if current == NOMINAL else current
    return table.weighted_coefficients(read_columns(shards, ["weight", *table.coefficient_names(other)]), other)


def _groups(shards: list[Path]) -> np.ndarray:
    return read_columns(shards, ["higgs_id"])["higgs_id"]


def hypothesis_weights(true: Floats) -> tuple[Floats, Floats]:
    """Each event's weight as a scalar and as a pseudoscalar."""
    c0, c_cos, _ = true.T
    return c0 + c_cos, c0 - c_cos


def write_aucs(path: Path, test: Scored, currents: Sequence[str], replicas: int, seed: int) -> None:
    """The AUC and its bootstrap error under each current."""
    scores, events = test
    score = mixing_angle.modulation(_coefficients(scores)).real
    groups = _groups(events)
    aucs = {}
    for current in (NOMINAL, *currents):
        scalar, pseudoscalar = hypothesis_weights(_true(events, current))
        resampled = bootstrap_auc(score, scalar, pseudoscalar, replicas, seed, groups)
        aucs[current] = (weighted_auc(score, scalar, pseudoscalar), resampled.std(ddof=1))
    write_json(path, aucs)


@dataclass(frozen=True)
class Resmearing:
    channel: str
    card: PionDetector
    selection: Selection
    seeds: int
    events: int  # the first so many are smeared again


def write_smearing_error(path: Path, decays: list[Path], model: StoredModel, settings: Resmearing, seed: int) -> None:
    """The spread of the AUC over smearings of the same events, scaled as 1/√N to the whole test sample."""
    rows = np.cumsum([count_rows(shard) for shard in decays])
    needed_shards = decays[: np.searchsorted(rows, settings.events) + 1]
    truth = table.take(read_columns(needed_shards), slice(settings.events))
    aucs = []
    for index in range(settings.seeds):
        events = observe(
            truth, settings.channel, settings.card, "smeared", settings.selection, derive_seed(seed, index)
        )
        score = np.nan_to_num(estimate(events, model)["score"])
        scalar, pseudoscalar = hypothesis_weights(table.weighted_coefficients(events))
        aucs.append(weighted_auc(score, scalar, pseudoscalar))
    write_json(path, float(np.std(aucs, ddof=1)) * math.sqrt(len(truth["c0"]) / rows[-1]))


def write_sample_summary(
    path: Path, channel: str, decays: list[Path], events: list[Path], before_skim: float | None
) -> None:
    """The counts, and the fraction of a scalar's decays that pass the cuts and any skim before them."""
    before, _ = hypothesis_weights(_true(decays))
    after, _ = hypothesis_weights(_true(events))
    if len(after) < _LEAST_SELECTED:
        raise InputError(
            f"selection: only {len(after)} of {len(before)} {channel} events pass; loosen the cuts or ask "
            "for more events"
        )
    passed = np.bincount(_groups(events) % BLOCKS, after, BLOCKS)
    if not passed.sum() > 0:
        raise InputError(
            f"samples: the weights of the selected {channel} events do not add up to a positive number; "
            "check the sample's weights, or give it more events"
        )
    if before_skim:
        generated = np.full(BLOCKS, before_skim / BLOCKS)
    else:
        generated = np.bincount(_groups(decays) % BLOCKS, before, BLOCKS).astype(float)
    acceptance = jackknife(lambda blocks: float(passed[blocks].sum() / generated[blocks].sum()))
    write_json(
        path,
        {
            "generated": len(before),
            "selected": len(after),
            "acceptance": acceptance.value,
            "acceptance_error": acceptance.error,
        },
    )


def write_templates(
    path: Path, validation_scores: list[Path], test: Scored, currents: Sequence[str], other_detectors: dict[str, Scored]
) -> None:
    """Templates of the test events, in bins that the validation events fix. Empty for too few events."""
    scores, events = test
    predicted = _coefficients(scores)
    edges = mixing_angle.ring_edges(_coefficients(validation_scores), len(predicted))
    index = mixing_angle.bin_index(predicted, edges)
    fine_bins = (len(edges) + 1) * mixing_angle.ANGLE_BINS
    c0, _, _ = _true(events).T
    merged = merge_sparse_bins(fine_bins, IntoFullest(fill_bins(index, c0, fine_bins)))
    bins = int(merged.max()) + 1
    if not bins:
        write_json(path, {"edges": edges.tolist(), "bins": None, "templates": {}})
        return

    templates = {}
    for current in (NOMINAL, *currents):
        templates[current] = mixing_angle.fill_templates(merged[index], bins, _true(events, current), _groups(events))
    for name, (other_scores, other_events) in other_detectors.items():
        other_index = merged[mixing_angle.bin_index(_coefficients(other_scores), edges)]
        templates[name] = mixing_angle.fill_templates(other_index, bins, _true(other_events), _groups(other_events))
    stored = {name: values.tolist() for name, values in templates.items()}
    write_json(path, {"edges": edges.tolist(), "bins": merged.tolist(), "templates": stored})
