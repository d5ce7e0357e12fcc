"""Judging predictions on the test events: AUCs with their errors, and templates for the fit."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.simulation import observe
from yukawalab.analyses.tau_cp.estimators.estimation import estimate
from yukawalab.analyses.tau_cp.estimators.model_files import write_json
from yukawalab.arrays import Floats
from yukawalab.config.tau import PionDetector, Selection
from yukawalab.errors import InputError
from yukawalab.events.shards import count_rows, read_columns
from yukawalab.inference import mixing_angle
from yukawalab.inference.auc import bootstrap_auc, weighted_auc
from yukawalab.seeds import derive_seed

NOMINAL = "nominal"
WORSE_RESOLUTIONS = "resolutions"
TWIST = "tracker_twist"
_LEAST_SELECTED = 50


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
    return true[:, 0] + true[:, 1], true[:, 0] - true[:, 1]


def write_aucs(
    path: Path, scores: list[Path], events: list[Path], currents: list[str], replicas: int, seed: int
) -> None:
    """The AUC and its bootstrap error under each current."""
    score, groups, aucs = mixing_angle.modulation(_coefficients(scores)).real, _groups(events), {}
    for current in (NOMINAL, *currents):
        weights = hypothesis_weights(_true(events, current))
        aucs[current] = (
            weighted_auc(score, *weights),
            bootstrap_auc(score, *weights, replicas, seed, groups).std(ddof=1),
        )
    write_json(path, aucs)


@dataclass(frozen=True)
class Resmearing:
    channel: str
    card: PionDetector
    selection: Selection
    seeds: int
    events: int  # the first so many are smeared again


def write_smearing_error(path: Path, decays: list[Path], model: Path, settings: Resmearing, seed: int) -> None:
    """The spread of the AUC over smearings of the same events, scaled as 1/√N to the whole test sample."""
    rows = np.cumsum([count_rows(shard) for shard in decays])
    truth = table.take(read_columns(decays[: np.searchsorted(rows, settings.events) + 1]), slice(settings.events))
    aucs = []
    for index in range(settings.seeds):
        events = observe(
            truth, settings.channel, settings.card, "smeared", settings.selection, derive_seed(seed, index)
        )
        aucs.append(
            weighted_auc(
                np.nan_to_num(estimate(events, model)["score"]),
                *hypothesis_weights(table.weighted_coefficients(events)),
            )
        )
    write_json(path, float(np.std(aucs, ddof=1)) * math.sqrt(len(truth["c0"]) / rows[-1]))


def write_sample_summary(
    path: Path, channel: str, decays: list[Path], events: list[Path], before_skim: float | None
) -> None:
    """The counts, and the fraction of a scalar's decays that pass the cuts and any skim before them."""
    before, after = (hypothesis_weights(_true(shards))[0] for shards in (decays, events))
    if len(after) < _LEAST_SELECTED:
        raise InputError(
            f"selection: only {len(after)} of {len(before)} {channel} events pass; loosen the cuts or ask "
            "for more events"
        )
    passed, generated = (
        np.bincount(_groups(shards) % mixing_angle.BLOCKS, weights, mixing_angle.BLOCKS)
        for shards, weights in ((events, after), (decays, before))
    )
    if not passed.sum() > 0:
        raise InputError(f"samples: the weights of the selected {channel} events do not add up to a positive number")
    if before_skim:
        generated = np.full(mixing_angle.BLOCKS, before_skim / mixing_angle.BLOCKS)
    acceptance = mixing_angle.jackknife(lambda blocks: float(passed[blocks].sum() / generated[blocks].sum()))
    write_json(
        path,
        {
            "generated": len(before),
            "selected": len(after),
            "acceptance": acceptance.value,
            "acceptance_error": acceptance.error,
        },
    )


Scored = tuple[list[Path], list[Path]]  # shards of predictions, and of their events


def write_templates(
    path: Path, validation_scores: list[Path], test: Scored, currents: list[str], other_detectors: dict[str, Scored]
) -> None:
    """Templates of the test events, in bins that the validation events fix. Empty for too few events."""
    scores, events = test
    predicted = _coefficients(scores)
    edges = mixing_angle.ring_edges(_coefficients(validation_scores), len(predicted))
    index = mixing_angle.bin_index(predicted, edges)
    merged = mixing_angle.merged_bins(index, _true(events)[:, 0], edges)
    arrays = {}
    if merged is not None:
        samples = {current: (index, events, current) for current in (NOMINAL, *currents)}
        for name, (other_scores, other_events) in other_detectors.items():
            samples[name] = (mixing_angle.bin_index(_coefficients(other_scores), edges), other_events, NOMINAL)
        for name, (bins, shards, current) in samples.items():
            true = _true(shards, current)
            arrays[name] = mixing_angle.fill_templates(
                merged[bins], int(merged.max()) + 1, true, _groups(shards)
            ).tolist()
    write_json(
        path,
        {"edges": edges.tolist(), "bins": None if merged is None else merged.tolist(), "templates": arrays},
    )
