"""The user's files as a study's events: each file is read once, and then dealt out by channel and split."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.simulation import flights, reweighted
from yukawalab.analyses.tau_cp.columns import TAUS, TRUE
from yukawalab.analyses.tau_cp.files.events import (
    FIRST_PION,
    OTHER_CHANNEL,
    PairBatch,
    has_true_decays,
    measured_rows,
    proton_beams,
    true_rows,
)
from yukawalab.analyses.tau_cp.fit.mixing_angle import harmonics
from yukawalab.analyses.tau_cp.json_files import write_json
from yukawalab.analyses.tau_cp.spin_weights import Spin, true_spin
from yukawalab.analyses.tau_cp.variables import TAUSPINNER
from yukawalab.arrays import Floats
from yukawalab.config.base import TableLayout
from yukawalab.config.tau import InputSet, TauFiles
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns, read_columns, stream_columns
from yukawalab.formats.files import AnyFile, FileVersion
from yukawalab.formats.readers.tables import TableFile
from yukawalab.formats.rows import STATUS, statuses
from yukawalab.samples.beams import check_beams
from yukawalab.samples.folds import identities, is_in_span
from yukawalab.samples.normalisation import check_sum_before_skim
from yukawalab.tau.modes import channel_modes

NO_WEIGHT = "a weight is empty or not finite, or the spin weights are not positive"
# Dividing by a smaller spin weight would let one mismodelled event rule a sample. It loses 0.03% of the rate.
LEAST_GENERATED_WEIGHT = 1e-3
IDENTITY_BITS = 31  # `higgs_id` is stored as a 32-bit integer
NO_CHANNEL = -1


@dataclass(frozen=True)
class Reading:
    """What a study takes from a file."""

    sample: TauFiles
    channels: list[str]
    inputs: InputSet
    current: str
    energy: float
    higgs_mass: float
    layout: TableLayout


def write_file_events(path: Path, source: FileVersion, reading: Reading, seed: int) -> None:
    file = source.open(reading.layout)
    check_beams(file, proton_beams(reading.energy))
    if file.has_uncorrelated_taus and reading.sample.spin == "correlated":
        raise InputError(
            f'{file.path} holds uncorrelated taus, as any {file.format} file does: set spin = "uncorrelated"'
        )
    batches = (_stored(rows, spin, reading, rows.random_numbers(seed)) for rows, spin in _with_spin(file, reading))
    stream_columns(path, batches)


def tauspinner_coefficients(columns: Columns, degrees: float) -> Floats:
    """TauSpinner's θ is −φ, so its weight is c0 + c_cos cos 2θ − c_sin sin 2θ."""
    even, odd, mixed = (columns[name] for name in TAUSPINNER)
    two_theta = 2 * math.radians(degrees)
    c0 = (even + odd) / 2
    c_cos = (even - odd) / 2
    c_sin = (c0 + c_cos * math.cos(two_theta) - mixed) / math.sin(two_theta)
    return np.column_stack([c0, c_cos, c_sin])


def _with_spin(file: AnyFile, reading: Reading) -> Iterator[tuple[PairBatch, Spin]]:
    """The file's batches, each with its spin coefficients from the first source that the file offers."""
    sample = reading.sample
    if not sample.reconstructed:
        if not has_true_decays(file):
            raise InputError(
                f"{file.path} has no column {TRUE}{FIRST_PION}: for measured pions set reconstructed = true"
            )
        for rows in true_rows(file):
            yield rows, true_spin(rows, reading.current, reading.higgs_mass)
    elif sample.tauspinner_degrees is not None:
        for rows in measured_rows(file, reading.inputs, TAUSPINNER):
            yield rows, Spin(tauspinner_coefficients(rows.columns, sample.tauspinner_degrees), problems={})
    elif has_true_decays(file):
        for rows, truth in zip(measured_rows(file, reading.inputs), true_rows(file), strict=True):
            yield rows, true_spin(truth, reading.current, reading.higgs_mass)
    elif isinstance(file, TableFile) and file.has("c0"):
        for rows in measured_rows(file, reading.inputs, table.COEFFICIENTS):
            yield rows, Spin(table.stacked(rows.columns, table.COEFFICIENTS), problems={})
    else:
        raise InputError(
            f"{file.path} says nothing of the taus' spin: add the true momenta, or c0, c_cos and c_sin, "
            "or TauSpinner's weights with tauspinner_degrees"
        )


def _stored_names(channel: str, reading: Reading) -> list[str]:
    if reading.sample.reconstructed:
        return [*table.measured_names(channel, reading.inputs), *table.channel_error_names(channel)]
    names = [table.TRUE_CHARGE]
    for name, mode in zip(TAUS, channel_modes(channel), strict=True):
        tau = TRUE + name
        names.append(f"{tau}_mode")
        names += table.pion_names(tau, mode.size)
        names += table.neutrino_names(tau)
        names += table.vertex_names(tau)
    return names


def _uncorrelated_weights(weights: Floats, spin: Spin, sample: TauFiles) -> Floats:
    """For a sample generated at a mixing angle, the weights that take its spin correlations out again."""
    if sample.phi_degrees is None:
        return weights
    generated = spin.coefficients @ harmonics(math.radians(sample.phi_degrees))
    return np.asarray(weights / np.maximum(generated, LEAST_GENERATED_WEIGHT))


def _stored(rows: PairBatch, spin: Spin, reading: Reading, rng: np.random.Generator) -> Columns:
    """Every row, with a status. `channel` is its index among the wanted channels, or NO_CHANNEL."""
    weights = _uncorrelated_weights(rows.columns["weight"], spin, reading.sample)
    coefficients = table.named(table.COEFFICIENTS, spin.coefficients)
    problems = dict(rows.problems)
    for reason, spoilt in spin.problems.items():
        problems[reason] = problems.get(reason, False) | spoilt
    is_finite = np.isfinite(weights) & np.isfinite(spin.coefficients).all(axis=1)
    problems[NO_WEIGHT] = ~(is_finite & (coefficients["c0"] > 0))

    stored: Columns = {}
    for channel in reading.channels:
        stored |= {name: np.full(rows.size, np.nan) for name in _stored_names(channel, reading) if name not in stored}
    channel_index = np.full(rows.size, NO_CHANNEL, np.int8)
    is_unusable = np.zeros(rows.size, dtype=bool)
    for channel, numbers, columns in rows._replace(problems=problems).by_channel():
        if channel not in reading.channels:
            continue
        if reading.sample.reconstructed:
            is_unusable[numbers] = ~table.is_usable(columns, channel, reading.inputs)
        else:
            columns = columns | flights(columns, channel, rng)
        channel_index[numbers] = reading.channels.index(channel)
        for name in columns.keys() & _stored_names(channel, reading):
            stored[name][numbers] = columns[name]

    # With one identity, the copies of an event share a split, and count once in the errors.
    px, py, _ = table.pion_names(f"{rows.prefix}tau1", 1)
    labels = {
        "higgs_id": identities([stored[px], stored[py]], IDENTITY_BITS).astype(np.int32),
        "channel": np.where(is_unusable, NO_CHANNEL, channel_index),
        STATUS: statuses(problems | {OTHER_CHANNEL: channel_index == NO_CHANNEL, table.UNUSABLE: is_unusable}),
    }
    stored |= {"weight": weights, "weight_in_file": rows.columns["weight"]} | coefficients
    return table.single_precision(stored) | labels


def _batches(files: list[Path], names: list[str]) -> Iterator[Columns]:
    for file in files:
        yield from table.batches(file, names)


def write_statuses(path: Path, files: list[Path], channels: list[str], before_skim: dict[str, float], key: str) -> None:
    """How many events were taken, and how many were left out for each reason. `key` is the sample's in the study."""
    counts: Counter[str] = Counter()
    sums = dict.fromkeys(channels, 0.0)
    for batch in _batches(files, [STATUS, "channel", "weight_in_file"]):
        counts.update(batch[STATUS].tolist())
        for index, channel in enumerate(channels):
            sums[channel] += batch["weight_in_file"][batch["channel"] == index].sum(dtype=float)
    for channel, stated in before_skim.items():
        check_sum_before_skim(f"{key}.sum_weights.{channel}", stated, sums[channel])
    write_json(path, counts)


def write_span(
    path: Path, files: list[Path], reading: Reading, channel: str, span: tuple[float, float], others: tuple[str, ...]
) -> None:
    """The channel's events in `span`, a part of the range from 0 to 1, with weights for the `others` currents."""
    names = ["higgs_id", "weight", *table.COEFFICIENTS, *_stored_names(channel, reading)]
    parts = []
    for batch in _batches(files, ["channel", *names]):
        is_of_channel = batch["channel"] == reading.channels.index(channel)
        parts.append(table.take(batch, is_of_channel & is_in_span(batch["higgs_id"], IDENTITY_BITS, span)))
    events = {name: np.concatenate([part[name] for part in parts]) for name in names}
    if not len(events["weight"]):
        counts = Counter(read_columns(files[:1], [STATUS])[STATUS].tolist())
        raise InputError(
            f"samples: the files hold too few {channel} events (the first file's commonest status is "
            f"{max(counts, key=counts.__getitem__)!r}); add files, or set the channels"
        )
    if others:
        events |= reweighted(table.true_pair(events, channel), reading.current, others)
    table.write_table(path, events)
