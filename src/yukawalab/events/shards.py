"""Parquet shards: events, or flat columns, with the numbers that normalise their weights."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from yukawalab.events.schema import Events

Columns = dict[str, NDArray[Any]]
METADATA_KEY = b"yukawalab"
ROW_GROUP_EVENTS = 20_000
ENCODING = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}


@dataclass(frozen=True)
class Normalisation:
    """An event stands for cross_section_fb × weight / Σ sum_weights, summed over its sample's shards."""

    energy_gev: float
    cross_section_fb: float
    cross_section_error_fb: float
    sum_weights: float  # over all generated events, also those that were not kept
    generated: int
    has_common_error: bool = False  # whether all the sample's shards quote one estimate of the cross section
    helicity_cross_sections_fb: list[float] | None = None  # if the events have `HELICITY_WEIGHTS`, in their order


def write_events(path: Path, events: Events, normalisation: Normalisation) -> None:
    stream_events(path, [events], lambda: normalisation)


def stream_events(path: Path, batches: Iterable[Events], normalisation: Callable[[], Normalisation]) -> None:
    """For events that need not fit in memory. `normalisation` is asked once the last batch is written."""
    _write(path, (ak.to_arrow_table(events, extensionarray=False) for events in batches), normalisation)


def write_columns(path: Path, columns: Mapping[str, NDArray[Any]], normalisation: Normalisation | None = None) -> None:
    stream_columns(path, [columns], lambda: normalisation)


def stream_columns(
    path: Path,
    batches: Iterable[Mapping[str, NDArray[Any]]],
    normalisation: Callable[[], Normalisation | None] = lambda: None,
) -> None:
    _write(path, (pa.table(dict(columns)) for columns in batches), normalisation)


def read_events(path: Path) -> Events:
    return ak.from_arrow(pq.read_table(path, use_threads=False).combine_chunks())


def event_batches(path: Path) -> Iterator[Events]:
    """The file's events, in parts of bounded size."""
    file = pq.ParquetFile(path)
    for group in range(file.num_row_groups):
        yield ak.from_arrow(file.read_row_group(group, use_threads=False).combine_chunks())


def read_columns(paths: Sequence[Path], names: Sequence[str] | None = None) -> Columns:
    """The rows of all the files, in order."""
    table = pa.concat_tables(pq.ParquetFile(path).read(names, use_threads=False) for path in paths)
    return {name: np.require(table[name].to_numpy(), requirements="W") for name in table.column_names}


def read_normalisation(path: Path) -> Normalisation:
    return Normalisation(**json.loads(pq.read_metadata(path).metadata[METADATA_KEY]))


def column_names(path: Path) -> list[str]:
    return list(pq.read_schema(path).names)


def count_rows(path: Path) -> int:
    return int(pq.read_metadata(path).num_rows)


def _write(path: Path, tables: Iterable[Any], normalisation: Callable[[], Normalisation | None]) -> None:
    """There is at least one table."""
    with ExitStack() as stack:
        writer: Any = None
        for table in tables:
            writer = writer or stack.enter_context(pq.ParquetWriter(path, table.schema.remove_metadata(), **ENCODING))
            writer.write_table(table, ROW_GROUP_EVENTS)
        if totals := normalisation():
            writer.add_key_value_metadata({METADATA_KEY: json.dumps(asdict(totals))})
