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
from yukawalab.analyses.tau_cp.estimators.model_files import write_json
from yukawalab.analyses.tau_cp.files.events import OTHER_CHANNEL, PairBatch, check_beams, measured_rows, true_rows
from yukawalab.analyses.tau_cp.files.table_values import TAUSPINNER
from yukawalab.analyses.tau_cp.spin_weights import true_coefficients
from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.config.base import TableLayout
from yukawalab.config.tau import TauFiles
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns, read_columns, stream_columns
from yukawalab.formats.files import AnyFile, FileVersion, open_file
from yukawalab.formats.readers.tables import TableFile
from yukawalab.formats.rows import statuses
from yukawalab.formats.table_checks import check_sum_before_skim
from yukawalab.inference.mixing_angle import harmonics
from yukawalab.tau.modes import channel_modes

NO_WEIGHT = "a weight is empty or not finite, or the spin weights are not positive"
# Dividing by a smaller spin weight would let one mismodelled event rule a sample. It loses 0.03% of the rate.
_LEAST_GENERATED_WEIGHT = 1e-3
_IDS = 2**31

Spin = tuple[Floats, dict[str, Mask]]  # coefficients, and the reasons for the rows that have none


@dataclass(frozen=True)
class Reading:
    """What a study takes from a file."""

    sample: TauFiles
    channels: list[str]
    inputs: str
    current: str
    energy: float
    higgs_mass: float
    layout: TableLayout


def tauspinner_coefficients(columns: Columns, degrees: float) -> Floats:
    """TauSpinner's θ is −φ, so its weight is c0 + c_cos cos 2θ − c_sin sin 2θ."""
    even, odd, mixed = (columns[name] for name in TAUSPINNER)
    c0, c_cos, double = (even + odd) / 2, (even - odd) / 2, 2 * math.radians(degrees)
    return np.column_stack([c0, c_cos, (c0 + c_cos * math.cos(double) - mixed) / math.sin(double)])


def _with_spin(file: AnyFile, reading: Reading) -> Iterator[tuple[PairBatch, Spin]]:
    sample = reading.sample
    if not sample.reconstructed:
        if isinstance(file, TableFile) and not file.has(f"{TRUE}tau1_pi1_px"):
            raise InputError(
                f"{file.path} has no column {TRUE}tau1_pi1_px: for measured pions set reconstructed = true"
            )
        yield from ((rows, true_coefficients(rows, reading.current, reading.higgs_mass)) for rows in true_rows(file))
    elif sample.tauspinner_degrees is not None:
        for rows in measured_rows(file, reading.inputs, TAUSPINNER):
            yield rows, (tauspinner_coefficients(rows.columns, sample.tauspinner_degrees), {})
    elif not isinstance(file, TableFile) or file.has(f"{TRUE}tau1_pi1_px"):
        for rows, truth in zip(measured_rows(file, reading.inputs), true_rows(file), strict=True):
            yield rows, true_coefficients(truth, reading.current, reading.higgs_mass)
    elif file.has(table.COEFFICIENTS[0]):
        for rows in measured_rows(file, reading.inputs, table.COEFFICIENTS):
            yield rows, (table.stacked(rows.columns, table.COEFFICIENTS), {})
    else:
        raise InputError(
            f"{file.path} says nothing of the taus' spin: add the true momenta, or c0, c_cos and c_sin, "
            "or TauSpinner's weights with tauspinner_degrees"
        )


def _stored_names(channel: str, reading: Reading) -> list[str]:
    if reading.sample.reconstructed:
        return [*table.measured_names(channel, reading.inputs), *table.channel_error_names(channel)]
    names = [f"{TRUE}tau1_charge"]
    for tau, mode in zip((TRUE + tau for tau in TAUS), channel_modes(channel), strict=True):
        names += [
            f"{tau}_mode",
            *table.pion_names(tau, mode.size),
            *table.neutrino_names(tau),
            *table.vertex_names(tau),
        ]
    return names


def _identifiers(columns: Columns, prefix: str) -> Ints:
    """A hash of a pion's momentum, so that copies of an event share a split and count once in the errors."""
    px, py = (
        columns[f"{prefix}tau1_pi1_p{axis}"].astype(np.float32).view(np.uint32).astype(np.uint64) for axis in "xy"
    )
    bits = px << np.uint64(32) | py
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(factor)
    return np.asarray(bits >> np.uint64(33), dtype=np.int32)


def _stored(rows: PairBatch, spin: Spin, reading: Reading, rng: np.random.Generator) -> Columns:
    """Every row, with a status. One of the wanted channels has its number in `channel`, and others have −1."""
    coefficients, weight = spin[0], rows.columns["weight"]
    if reading.sample.phi_degrees is not None:
        generated = coefficients @ harmonics(math.radians(reading.sample.phi_degrees))
        weight = weight / np.maximum(generated, _LEAST_GENERATED_WEIGHT)
    is_weighted = np.isfinite(weight) & np.isfinite(coefficients).all(axis=1) & (coefficients[:, 0] > 0)
    problems = rows.problems | {name: rows.problems.get(name, False) | mask for name, mask in spin[1].items()}
    problems[NO_WEIGHT] = ~is_weighted
    names = dict.fromkeys(name for channel in reading.channels for name in _stored_names(channel, reading))
    stored: Columns = {name: np.full(rows.size, np.nan) for name in names}
    channels, unusable = np.full(rows.size, -1, np.int8), np.zeros(rows.size, dtype=bool)
    for channel, numbers, columns in rows._replace(problems=problems).by_channel():
        if channel in reading.channels:
            if reading.sample.reconstructed:
                unusable[numbers] = ~table.is_usable(columns, channel, reading.inputs)
            else:
                columns = columns | flights(columns, channel, rng)
            channels[numbers] = reading.channels.index(channel)
            for name in columns.keys() & _stored_names(channel, reading):
                stored[name][numbers] = columns[name]
    status = statuses(problems | {OTHER_CHANNEL: channels < 0, table.UNUSABLE: unusable})
    stored |= {"weight": weight, "weight_in_file": rows.columns["weight"]} | table.named(
        table.COEFFICIENTS, coefficients
    )
    labels = {
        "higgs_id": _identifiers(stored, rows.prefix),
        "channel": np.where(unusable, -1, channels),
        "status": status,
    }
    return table.single_precision(stored) | labels


def write_file_events(path: Path, source: FileVersion, reading: Reading, seed: int) -> None:
    file = open_file(Path(source.name), reading.layout)
    check_beams(file, reading.energy)
    if file.format == "TUPLE" and reading.sample.spin == "correlated":
        raise InputError(f'{file.path} holds uncorrelated taus, as any TUPLE file does: set spin = "uncorrelated"')
    stream_columns(
        path, (_stored(rows, spin, reading, rows.random_numbers(seed)) for rows, spin in _with_spin(file, reading))
    )


def write_statuses(path: Path, files: list[Path], channels: list[str], before_skim: dict[str, float], key: str) -> None:
    """How many events were taken, and how many were left out for each reason. `key` is the sample's in the study."""
    counts: Counter[str] = Counter()
    sums = dict.fromkeys(channels, 0.0)
    for file in files:
        for batch in table.batches(file, ["status", "channel", "weight_in_file"]):
            counts.update(batch["status"].tolist())
            for number, channel in enumerate(channels):
                sums[channel] += batch["weight_in_file"][batch["channel"] == number].sum(dtype=float)
    for channel, stated in before_skim.items():
        check_sum_before_skim(f"{key}.sum_weights.{channel}", stated, sums[channel])
    write_json(path, counts)


def write_share(
    path: Path, files: list[Path], reading: Reading, channel: str, span: tuple[float, float], others: tuple[str, ...]
) -> None:
    """The channel's events whose `higgs_id` lies in `span`, a part of the range from 0 to 1."""
    names = ["higgs_id", "weight", *table.COEFFICIENTS, *_stored_names(channel, reading)]
    parts = []
    for batch in (batch for file in files for batch in table.batches(file, ["channel", *names])):
        is_ours = (batch.pop("channel") == reading.channels.index(channel)) & (
            np.digitize(batch["higgs_id"] / _IDS, span) == 1
        )
        parts.append(table.take(batch, is_ours))
    events = {name: np.concatenate([part[name] for part in parts]) for name in names}
    if not len(events["weight"]):
        reasons = Counter(read_columns(files[:1], ["status"])["status"].tolist())
        raise InputError(
            f"samples: the files hold too few {channel} events (the first file's commonest status is "
            f"{reasons.most_common(1)[0][0]!r}); add files, or set the channels"
        )
    table.write_table(
        path, events | (reweighted(table.true_pair(events, channel), reading.current, others) if others else {})
    )
