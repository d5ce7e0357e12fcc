"""Flat tables, with a row for each event: Parquet, ROOT (TTree or RNTuple) and CSV."""

import re
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from yukawalab.arrays import Floats, Mask
from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.formats.readers.base import InputFile, decompressed, naming_failures
from yukawalab.formats.readers.root_tree import open_root

TABLE_BATCH_ROWS = 50_000
CSV_BATCH_BYTES = 8_000_000
TO_OUR_UNITS = {"GeV": 1.0, "MeV": 1e-3, "mm": 1.0, "cm": 10.0, "um": 1e-3, "m": 1e3}
PLACEHOLDERS = (-999, -9999, -99_999, -999_999)  # what ntuples hold for "missing"
LARGEST_NUMBER = 1e30  # the models work in single precision, which ends at 3e38
Dimension = Literal["momentum", "length", "none", "text"]


class TableBatch(NamedTuple):
    """By our names and in our units. An empty cell is NaN; a placeholder or a number too large is −∞."""

    columns: Columns
    first_row: int  # counted from 1, below any header
    is_blank: Mask  # a spreadsheet's rows of empty cells, which are no events


class TableFile(InputFile):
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
        return name in self.layout.columns or bool(self._matches(name))

    def require(self, names: Iterable[str]) -> None:
        """Refuses a table that lacks one of these columns."""
        for name in names:
            self._own_name(name)

    def read(self, wanted: Mapping[str, Dimension]) -> Iterator[Columns]:
        """Batches of the events' columns, without the blank rows."""
        for batch in self.rows(wanted):
            yield {name: values[~batch.is_blank] for name, values in batch.columns.items()}

    def rows(self, wanted: Mapping[str, Dimension]) -> Iterator[TableBatch]:
        """Every row in its place."""
        theirs = {name: self._own_name(name) for name in wanted}
        done, totals = [0], _TotalsRow()
        with naming_failures(self.path, done):
            for cells, is_blank in self._batches(list(dict.fromkeys(theirs.values()))):
                if not cells.num_rows:
                    continue
                columns = {name: self._values(cells, own, wanted[name], done[0] + 1) for name, own in theirs.items()}
                if "weight" in columns:
                    totals.add(columns["weight"])
                yield TableBatch(columns, done[0] + 1, is_blank)
                done[0] += cells.num_rows
        if not done[0]:
            raise InputError(f"{self.path} holds no events")
        if totals.is_last():
            raise InputError(
                f"{self.path}: the last weight, {totals.last:g}, is the sum of all the others; remove the row of totals"
            )

    def estimate_events(self) -> float:
        return max(self.count_rows(), 1)

    def count_rows(self) -> int:
        done = [0]
        with naming_failures(self.path, done):
            for _, is_blank in self._batches(self.names[:1]):
                done[0] += int((~is_blank).sum())
        return done[0]

    def _matches(self, name: str) -> list[str]:
        """The file's columns for one of ours. Capitals matter only where they tell two columns apart."""
        own = self.layout.columns.get(name, name)
        names = [each for each in self.names if each not in self.layout.ignored_columns]
        return [each for each in names if each == own] or [each for each in names if each.lower() == own.lower()]

    def _own_name(self, name: str) -> str:
        own, matches = self.layout.columns.get(name, name), self._matches(name)
        if not matches:
            raise InputError(f"{self.path} lacks the column {own!r}: add it, or map another with tables.columns.{name}")
        if len(matches) > 1:
            raise InputError(f"{self.path} has {len(matches)} columns named {own!r}: rename all but one")
        return matches[0]

    def _values(self, cells: Any, name: str, dimension: Dimension, first_row: int) -> Any:
        column = cells[name]
        if dimension == "text":
            return np.array([str(cell) for cell in column.to_pylist()])
        numbers = _as_numbers(column)
        if numbers is None:
            index = _first_that_is_no_number(column)
            raise InputError(
                f"{self.path}: column {name!r} should hold one plain number in each row, and row "
                f"{first_row + index} has {repr(column[index].as_py())[:50]}"
            )
        is_placeholder = np.isin(numbers, PLACEHOLDERS) | (np.abs(numbers) > LARGEST_NUMBER)
        unit = {"momentum": self.layout.momentum_unit, "length": self.layout.length_unit}.get(dimension)
        return np.where(is_placeholder, -np.inf, numbers * (TO_OUR_UNITS[unit] if unit else 1.0))

    @abstractmethod
    def _names(self) -> list[str]: ...

    @abstractmethod
    def _batches(self, names: list[str]) -> Iterator[tuple[Any, Mask]]:
        """Arrow tables, and which of their rows are blank."""


def _as_numbers(column: Any) -> Floats | None:
    try:
        return np.asarray(pc.cast(column, pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None


def _first_that_is_no_number(column: Any) -> int:
    return bisect_left(range(len(column)), True, key=lambda index: _as_numbers(column[: index + 1]) is None)


class _TotalsRow:
    """Watches for a last weight that is the sum of those before it, and far above each of them."""

    last = sum_before = largest_before = 0.0

    def add(self, weights: Floats) -> None:
        seen = np.append(self.last, weights[np.isfinite(weights)])
        self.last = float(seen[-1])
        self.sum_before += float(seen[:-1].sum())
        self.largest_before = float(np.abs(seen[:-1]).max(initial=self.largest_before))

    def is_last(self) -> bool:
        return self.last > 4 * self.largest_before and bool(np.isclose(self.last, self.sum_before, rtol=1e-4, atol=0))


class ParquetTable(TableFile):
    format = "Parquet table"

    def _names(self) -> list[str]:
        return list(pq.read_schema(self.path).names)

    def _batches(self, names: list[str]) -> Iterator[tuple[Any, Mask]]:
        for cells in pq.ParquetFile(self.path).iter_batches(TABLE_BATCH_ROWS, columns=names):
            yield cells, np.zeros(cells.num_rows, bool)


class RootTable(TableFile):
    format = "ROOT table"

    def _names(self) -> list[str]:
        with self._tree() as tree:
            return list(tree.keys(full_paths=False))

    def _batches(self, names: list[str]) -> Iterator[tuple[Any, Mask]]:
        with self._tree() as tree:
            for start in range(0, tree.num_entries, TABLE_BATCH_ROWS):
                span = {"entry_start": start, "entry_stop": start + TABLE_BATCH_ROWS}
                cells = pa.table({name: ak.to_arrow(tree[name].array(**span), extensionarray=False) for name in names})
                yield cells, np.zeros(cells.num_rows, bool)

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
                raise InputError(
                    f"it is unclear which tree of {self.path} to read: set tables.tree to one of {', '.join(trees)}"
                )
            yield file[self.layout.tree or trees[0]]


class CsvTable(TableFile):
    format = "CSV table"

    def _names(self) -> list[str]:
        filled = (line for lines in self._lines() for line in lines if not _is_blank(line))
        header, below = next(filled, b""), next(filled, b"")
        try:
            text = header.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{self.path} is not UTF-8 text: save it as CSV UTF-8") from None
        has_commas = "," in text and text.count(",") >= max(text.count(";"), text.count("\t"))
        if not has_commas or _is_title(header, below):
            raise InputError(
                f"{self.path}: the first line should name the columns, with commas between them, and numbers "
                f"should have decimal points; it is {text.strip()[:50]!r}"
            )
        return [heading.strip() for heading in _parse_csv([header]).column_names]

    def _batches(self, names: list[str]) -> Iterator[tuple[Any, Mask]]:
        """Blank rows between events keep their place. Those above the header or below the last event are none."""
        rows, waiting, is_below_header = 0, 0, False
        for lines in self._lines():
            parts, is_blank = [], list[bool]()
            for are_blank, group in groupby(lines, _is_blank):
                run = list(group)
                if are_blank:
                    waiting += len(run) * is_below_header
                    continue
                run, is_below_header = run if is_below_header else run[1:], True
                if run:
                    cells = self._cells(run, names, rows + waiting)
                    parts += [pa.table([pa.nulls(waiting, pa.string())] * len(names), names), cells]
                    is_blank += [True] * waiting + [False] * cells.num_rows
                    rows, waiting = rows + waiting + cells.num_rows, 0
            if parts:
                yield pa.concat_tables(parts), np.array(is_blank)

    def _cells(self, lines: list[bytes], names: list[str], rows_before: int) -> Any:
        positions = [str(index) for index in range(len(self.names))]
        wanted = [positions[self.names.index(name)] for name in names]
        # As text, since a type guessed from the first rows may not fit the later ones
        as_text = csv.ConvertOptions(
            include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string()), strings_can_be_null=True
        )
        try:
            cells = _parse_csv(lines, positions, as_text)
        except pa.ArrowInvalid as error:
            # Arrow counts from the first of these lines.
            found = re.search(r"Row #(\d+): (.*)", str(error))
            if found is None:
                raise
            raise InputError(
                f"{self.path} is truncated or damaged at row {rows_before + int(found[1])}: {found[2][:100]}"
            ) from None
        return pa.table([pc.utf8_trim_whitespace(column) for column in cells.columns], names)

    def _lines(self) -> Iterator[list[bytes]]:
        """In batches. A line with nothing on it, not even commas, is no row."""
        with decompressed(self.path) as file:
            while block := file.read(CSV_BATCH_BYTES) + file.readline():
                yield [line for line in block.splitlines() if line.strip()]


def _is_blank(line: bytes) -> bool:
    return not line.strip(b', \t"')


def _is_title(line: bytes, below: bytes) -> bool:
    """Whether the line below it looks more like the header: it has more words, and nothing else."""
    own, next_ones = ([cell for cell in each.split(b",") if not _is_blank(cell)] for each in (line, below))
    return len(next_ones) > len(set(own)) and all(re.match(rb'[ "]*[A-Za-z_]', cell) for cell in next_ones)


def _parse_csv(lines: list[bytes], names: list[str] | None = None, conversion: Any = None) -> Any:
    # In Arrow's own memory: its threads abort the interpreter if they hold a Python object at exit.
    text = pa.BufferOutputStream()
    text.write(b"\n".join([*lines, b""]))
    return csv.read_csv(text.getvalue(), csv.ReadOptions(use_threads=False, column_names=names), None, conversion)
