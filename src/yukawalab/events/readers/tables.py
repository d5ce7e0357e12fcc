"""Flat tables, with a row for each event: Parquet, ROOT (TTree or RNTuple) and CSV."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from yukawalab.arrays import Floats
from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.events.readers.base import InputFile, decompressed, naming_failures
from yukawalab.events.readers.root_tree import open_root

TABLE_BATCH_ROWS = 50_000
CSV_BATCH_BYTES = 8_000_000
TO_OUR_UNITS = {"GeV": 1.0, "MeV": 1e-3, "mm": 1.0, "cm": 10.0, "um": 1e-3, "m": 1e3}
Dimension = Literal["momentum", "length", "none"]


class TableFile(InputFile, ABC):
    level = "table"
    units = "as the study says"

    def __init__(self, path: Path, layout: TableLayout) -> None:
        super().__init__(path)
        self.layout = layout

    @cached_property
    def names(self) -> list[str]:
        """The file's own."""
        with naming_failures(self.path):
            return self._names()

    def has(self, name: str) -> bool:
        """By our name. A column that the study maps counts as present, so that reading it names a mistake."""
        return name in self.layout.columns or name in self.names

    def read(self, wanted: Mapping[str, Dimension]) -> Iterator[dict[str, Floats]]:
        """Batches of the wanted columns, by our names and in our units. An empty cell is NaN."""
        theirs = {name: self.layout.columns.get(name, name) for name in wanted}
        for name, own in theirs.items():
            if own not in self.names:
                raise InputError(
                    f"{self.path} lacks the column {own!r}: add it, or map another with tables.columns.{name}"
                )
            if self.names.count(own) > 1:
                raise InputError(f"{self.path} has {self.names.count(own)} columns named {own!r}: rename all but one")
        factors = {
            "momentum": TO_OUR_UNITS[self.layout.momentum_unit],
            "length": TO_OUR_UNITS[self.layout.length_unit],
        }
        done = [0]
        with naming_failures(self.path, done):
            for rows in self._batches(list(dict.fromkeys(theirs.values()))):
                if rows.num_rows:
                    yield {
                        name: self._numbers(rows, own) * factors.get(wanted[name], 1.0) for name, own in theirs.items()
                    }
                    done[0] += rows.num_rows
        if not done[0]:
            raise InputError(f"{self.path} holds no events")

    def count_rows(self) -> int:
        done = [0]
        with naming_failures(self.path, done):
            for rows in self._batches(self.names[:1]):
                done[0] += rows.num_rows
        return done[0]

    def _numbers(self, rows: Any, name: str) -> Floats:
        try:
            return np.asarray(pc.cast(rows[name], pa.float64()).to_numpy(zero_copy_only=False))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"{self.path}: column {name!r} should hold one plain number in each row ({error})"
            ) from None

    @abstractmethod
    def _names(self) -> list[str]: ...

    @abstractmethod
    def _batches(self, names: list[str]) -> Iterator[Any]:
        """Arrow tables."""


class ParquetTable(TableFile):
    format = "Parquet table"

    def _names(self) -> list[str]:
        return list(pq.read_schema(self.path).names)

    def _batches(self, names: list[str]) -> Iterator[Any]:
        yield from pq.ParquetFile(self.path).iter_batches(TABLE_BATCH_ROWS, columns=names)


class RootTable(TableFile):
    format = "ROOT table"

    def _names(self) -> list[str]:
        with self._tree() as tree:
            return list(tree.keys(full_paths=False))

    def _batches(self, names: list[str]) -> Iterator[Any]:
        with self._tree() as tree:
            for start in range(0, tree.num_entries, TABLE_BATCH_ROWS):
                span = {"entry_start": start, "entry_stop": start + TABLE_BATCH_ROWS}
                yield pa.table({name: ak.to_arrow(tree[name].array(**span), extensionarray=False) for name in names})

    @contextmanager
    def _tree(self) -> Iterator[Any]:
        """Its last cycle: the earlier ones are backups of the same events."""
        with open_root(self.path) as file:
            classes = file.classnames(cycle=False)
            trees = [
                name for name, kind in classes.items() if kind in ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
            ]
            if not trees:
                raise InputError(f"{self.path} holds no TTree or RNTuple")
            if self.layout.tree not in trees and (self.layout.tree or len(trees) > 1):
                raise InputError(f"{self.path}: set tables.tree to one of {', '.join(trees)}")
            yield file[self.layout.tree or trees[0]]


class CsvTable(TableFile):
    format = "CSV table"

    def _names(self) -> list[str]:
        header = next(self._lines(), [b""])[0]
        try:
            text = header.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{self.path} is not UTF-8 text: save it as CSV UTF-8") from None
        if "," not in text or text.count(",") < max(text.count(";"), text.count("\t")):
            raise InputError(
                f"{self.path}: the first line should name the columns, with commas between them, and numbers "
                f"should have decimal points; it is {text.strip()[:50]!r}"
            )
        return [heading.strip() for heading in _parse_csv([header]).column_names]

    def _batches(self, names: list[str]) -> Iterator[Any]:
        places = [str(place) for place in range(len(self.names))]
        wanted = [places[self.names.index(name)] for name in names]
        # As text, since a type guessed from the first rows may not fit the later ones
        as_text = csv.ConvertOptions(
            include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string()), strings_can_be_null=True
        )
        for number, lines in enumerate(self._lines()):
            rows = _parse_csv(lines, places, as_text).slice(0 if number else 1)
            yield pa.table([pc.utf8_trim_whitespace(column) for column in rows.columns], names)

    def _lines(self) -> Iterator[list[bytes]]:
        """In batches, without a spreadsheet's rows of empty cells, which are no events."""
        with decompressed(self.path) as file:
            while block := file.read(CSV_BATCH_BYTES) + file.readline():
                if lines := [line for line in block.splitlines() if line.strip(b', \t"')]:
                    yield lines


def _parse_csv(lines: list[bytes], names: list[str] | None = None, conversion: Any = None) -> Any:
    # In Arrow's own memory: its threads abort the interpreter if they hold a Python object at exit.
    text = pa.BufferOutputStream()
    text.write(b"\n".join([*lines, b""]))
    return csv.read_csv(text.getvalue(), csv.ReadOptions(use_threads=False, column_names=names), None, conversion)
