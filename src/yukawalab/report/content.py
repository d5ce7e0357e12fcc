"""What a study hands to the report. All text is plain text; the writers escape it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import matplotlib.figure

Row = dict[str, str | int | float | bool | None]
Tables = dict[str, list[Row]]  # as in results.json


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    error: str | None = None  # key of the error, which is shown after ± and sets the digits
    format: str = ".4g"  # for a number without an error
    unit: str = ""

    @property
    def title(self) -> str:
        return f"{self.heading} [{self.unit}]" if self.unit else self.heading


@dataclass(frozen=True)
class Table:
    name: str  # of its LaTeX file
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Row]


@dataclass(frozen=True)
class Figure:
    name: str  # of its PDF and PNG files
    caption: str
    draw: Callable[[], matplotlib.figure.Figure]  # called in the report's style


@dataclass(frozen=True)
class Section:
    title: str
    content: Sequence[str | Table | Figure]  # a string is a paragraph


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]  # the answer first
    citations: Sequence[str]
