"""Tables as text: rounded cells, LaTeX and CSV."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path

import rich.box
import rich.table
from pylatexenc.latexencode import unicode_to_latex
from rich.console import Console
from rich.text import Text

from yukawalab.report.content import Column, Row, Table

MISSING = "–"
TERMINAL_WIDTH = 10_000


def with_error(value: float, error: float) -> str:
    """`value ± error`, both rounded to the error's second digit."""
    if not error > 0:
        return f"{value:.6g}"
    decimals = 1 - math.floor(math.log10(float(f"{error:.1e}")))
    return " ± ".join(f"{round(number, decimals):z,.{max(decimals, 0)}f}" for number in (value, error))


def cell(row: Row, column: Column) -> str:
    value, error = row.get(column.key), row.get(column.error or "")
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if isinstance(error, int | float) and math.isfinite(error):
        return with_error(value, error)
    return f"{value:,}" if isinstance(value, int) else format(value, column.format)


def to_text(table: Table) -> str:
    """For the terminal. No line is wrapped, so that a result stays on one line of a log."""
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        grid.add_column(Text(column.title))
    for row in table.rows:
        grid.add_row(*(Text(cell(row, column)) for column in table.columns))
    console = Console(file=io.StringIO(), width=TERMINAL_WIDTH, record=True)
    console.print(grid)
    return "\n".join([table.caption, *map(str.rstrip, console.export_text().splitlines())])


def to_latex(table: Table) -> str:
    """A `table` environment; it needs the packages amsmath, amssymb and textcomp."""

    def line(cells: Sequence[str]) -> str:
        # Braces keep a leading [ or * from being read as an argument of the line break before it.
        return " & ".join(f"{{{_escape(text)}}}" for text in cells) + r" \\"

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(table.caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
        r"\hline",
        line([column.title for column in table.columns]),
        r"\hline",
        *(line([cell(row, column) for column in table.columns]) for row in table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def _escape(text: str) -> str:
    return str(unicode_to_latex(text, unknown_char_warning=False))
