"""A command's result, a row for each event, as Parquet, ROOT or CSV."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot
from pyarrow import csv

from yukawalab.errors import InputError
from yukawalab.events.shards import Columns

STATUS = "status"  # the column that says why a row has no result
OK = "ok"
TREE = "events"


@dataclass(frozen=True)
class Written:
    path: Path
    rows: int
    failures: dict[str, int]  # rows without a result, by their status


def statuses(reasons: dict[str, Any]) -> Any:
    """A `status` column, from masks of the rows that each reason holds for. The first reason wins."""
    return np.select(list(reasons.values()), list(reasons), OK)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"-o {path} names no format of table: end the name with {', '.join(WRITERS)}")


def write_rows(path: Path, batches: Iterable[Columns]) -> Written:
    """Each batch has a `status`. NaN is stored as null, but in ROOT."""
    counts: Counter[str] = Counter()
    tables = (
        pa.table({name: pa.array(values, from_pandas=True) for name, values in batch.items()}) for batch in batches
    )
    first = next(tables)
    with WRITERS[path.suffix.lower()](path, first.schema) as write:
        for table in chain([first], tables):
            write(table.select(first.column_names).cast(first.schema))
            counts.update({row["values"]: row["counts"] for row in table[STATUS].value_counts().to_pylist()})
    return Written(path, counts.total(), {status: count for status, count in counts.items() if status != OK})


@contextmanager
def _parquet(path: Path, schema: Any) -> Iterator[Callable[[Any], None]]:
    with pq.ParquetWriter(path, schema, use_dictionary=[STATUS]) as writer:
        yield writer.write_table


@contextmanager
def _csv(path: Path, schema: Any) -> Iterator[Callable[[Any], None]]:
    with csv.CSVWriter(path, schema) as writer:
        yield writer.write_table


@contextmanager
def _root(path: Path, schema: Any) -> Iterator[Callable[[Any], None]]:
    def branch(column: Any) -> Any:
        return ak.Array(column.to_pylist()) if pa.types.is_string(column.type) else column.to_numpy()

    with uproot.recreate(path) as file:
        types = {f.name: "string" if pa.types.is_string(f.type) else f.type.to_pandas_dtype() for f in schema}
        tree = file.mktree(TREE, types)
        yield lambda table: tree.extend({name: branch(table[name]) for name in table.column_names})


WRITERS = {".parquet": _parquet, ".root": _root, ".csv": _csv}
