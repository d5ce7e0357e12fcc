"""`features` and `apply` for a tau study."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.network import paper_inputs
from yukawalab.analyses.tau_cp.colliders.pp.selection import passes
from yukawalab.analyses.tau_cp.colliders.pp.simulation import detect, flights
from yukawalab.analyses.tau_cp.estimators.assumptions import Assumptions
from yukawalab.analyses.tau_cp.estimators.estimation import UNDEFINED, estimate
from yukawalab.analyses.tau_cp.estimators.standalone import STANDALONE_INPUTS, standalone_inputs
from yukawalab.analyses.tau_cp.files import events as file_events
from yukawalab.analyses.tau_cp.trained import chosen_models
from yukawalab.analyses.tau_cp.variables import TABLE_VARIABLES
from yukawalab.config.tau import PAPER_CHANNELS, InputSet, PionLevel, TauStudy
from yukawalab.events.shards import Columns
from yukawalab.formats.files import AnyFile
from yukawalab.formats.rows import OK, STATUS, statuses
from yukawalab.samples.checks import check_file
from yukawalab.seeds import derive_seed

NO_WEIGHT = "the weight is empty or not finite"
Computation = Callable[[Columns, str], Columns]  # on the usable measured events of a channel; it also gives a status


def _result_names(channels: Sequence[str], inputs: InputSet, compute: Computation) -> list[str]:
    """The columns that any of the channels gives, found by computing them for no events."""
    names: list[str] = []
    for channel in channels:
        no_events = dict.fromkeys(table.measured_names(channel, inputs), np.empty(0))
        names += [name for name in compute(no_events, channel) if name != STATUS and name not in names]
    return names


def _each_row(
    study: TauStudy, file: AnyFile, channels: Sequence[str], detector: PionLevel, inputs: InputSet, compute: Computation
) -> Iterator[Columns]:
    """Generated decays go through the study's detector first. Each batch has the columns of all the channels."""
    check_file(file, file_events.proton_beams(study.production.energy), TABLE_VARIABLES)
    names = _result_names(channels, inputs, compute)
    is_measured = file_events.is_measured(file)
    for rows in file_events.measured_rows(file, inputs) if is_measured else file_events.true_rows(file):
        results: Columns = {name: np.full(rows.size, np.nan) for name in names}
        rng = rows.random_numbers(derive_seed(study.seed, "file"))
        rows = rows._replace(problems=rows.problems | {NO_WEIGHT: ~np.isfinite(rows.columns["weight"])})
        status = statuses(rows.problems | {file_events.OTHER_CHANNEL: np.ones(rows.size, bool)}).astype(object)
        for channel, numbers, events in rows.by_channel():
            if channel not in channels:
                continue
            with np.errstate(invalid="ignore", divide="ignore"):  # such rows are flagged next
                if not is_measured:
                    events = detect(events | flights(events, channel, rng), channel, study.detector, detector, rng)
                usable = table.is_usable(events, channel, inputs)
            computed = compute(table.take(events, usable), channel)
            status[numbers] = table.UNUSABLE
            status[numbers[usable]] = computed.pop(STATUS)
            for name, values in computed.items():
                results[name][numbers[usable]] = values
        yield results | {"weight": rows.columns["weight"], STATUS: status}


def features(study: TauStudy, file: AnyFile) -> Iterator[Columns]:
    """The measured pions, whether they pass the cuts, and the inputs of the paper's and the stand-alone network."""
    measurement = study.main_measurement
    groups = "+".join(study.paper.feature_sets)

    def variables(events: Columns, channel: str) -> Columns:
        pairs = table.measured_pairs(events, channel, measurement.inputs)
        columns = table.measured_columns(pairs) | {"selected": passes(pairs, study.selection)}
        if channel in PAPER_CHANNELS:
            columns |= paper_inputs(events, channel, groups, study.paper.a1_y)
        if measurement.standalone:
            inputs = standalone_inputs(events, Assumptions.of(study, channel, measurement))
            columns |= table.named(STANDALONE_INPUTS, inputs)
        defined = np.all([np.isfinite(values) for values in columns.values()], axis=0)
        masked = {name: np.where(defined, values, np.nan) for name, values in columns.items()}
        return masked | {STATUS: np.where(defined, OK, UNDEFINED)}

    return _each_row(study, file, study.channels, measurement.detector, measurement.inputs, variables)


def scorer(study: TauStudy, directory: Path, model: str | None) -> Callable[[AnyFile], Iterator[Columns]]:
    name, models = chosen_models(study, directory, model)
    any_channel = next(iter(models.values()))
    inputs = InputSet(any_channel.open().notes["inputs"])

    def scores(events: Columns, channel: str) -> Columns:
        return estimate(events, models[channel])

    return lambda file: _each_row(study, file, list(models), name.trained_on, inputs, scores)
