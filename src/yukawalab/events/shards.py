"""Parquet shards: events, or flat columns, with the numbers that normalise their weights."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from yukawalab.events.model import Events

Columns = dict[str, NDArray[Any]]
METADATA_KEY = b"yukawalab"
ROW_GROUP_EVENTS = 20_000


@dataclass(frozen=True)
class Normalisation:
    """An event stands for cross_section_fb × weight / Σ sum_weights, summed over its sample's shards."""

    energy_gev: float
    cross_section_fb: float
    cross_section_error_fb: float
    sum_weights: float  # over all generated events, also those that were not kept
    generated: int


def write_events(path: Path, events: Events, normalisation: Normalisation) -> None:
    _write(path, ak.to_arrow_table(events, extensionarray=False), normalisation)


def write_columns(
    path: Path, columns: Mapping[str, NDArray[Any]], normalisation: Normalisation | None = None
) -> None:
    _write(path, pa.table(dict(columns)), normalisation)


def read_events(path: Path) -> Events:
    return ak.from_arrow(pq.read_table(path, use_threads=False).combine_chunks())


def read_columns(paths: Sequence[Path], names: Sequence[str] | None = None) -> Columns:
    """The rows of all the files, in order."""
    table = pa.concat_tables(pq.ParquetFile(path).read(names, use_threads=False) for path in paths)
    return {name: np.require(table[name].to_numpy(), requirements="W") for name in table.column_names}


def read_normalisation(path: Path) -> Normalisation:
    return Normalisation(**json.loads(pq.read_schema(path).metadata[METADATA_KEY]))


def column_names(path: Path) -> list[str]:
    return list(pq.read_schema(path).names)


def count_rows(path: Path) -> int:
    return int(pq.read_metadata(path).num_rows)


def _write(path: Path, table: Any, normalisation: Normalisation | None) -> None:
    metadata = {METADATA_KEY: json.dumps(asdict(normalisation))} if normalisation else None
    pq.write_table(
        table.replace_schema_metadata(metadata),
        path,
        row_group_size=ROW_GROUP_EVENTS,
        compression="lz4",
        use_dictionary=False,
        write_statistics=False,
    )
