"""What the columns of a table of results mean. The report, the terminal and `compare` all read that here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from yukawalab.report.content import Column, Row

if TYPE_CHECKING:
    from yukawalab.inference.counting import Estimate


def always(row: Row) -> bool:
    return True


def never(row: Row) -> bool:
    return False


@dataclass(frozen=True)
class ResultTable:
    name: str  # in results.json
    keys: Sequence[Column]  # together they name a row
    values: Sequence[Column]  # the results, each with the column of its MC error
    rests_on_training: Callable[[Row], bool] = always  # whose noise the MC errors leave out

    def column(self, key: str) -> Column:
        return next(column for column in (*self.keys, *self.values) if column.key == key)


def measured(key: str, heading: str, unit: str = "") -> Column:
    """A result whose error stands in the column `KEY_error`."""
    return Column(key, heading, f"{key}_error", unit=unit)


def value_and_error(key: str, estimate: Estimate | None, error_key: str | None = None, scale: float = 1.0) -> Row:
    """The two cells of a result, both times `scale`. They are null where there is no estimate."""
    value, error = (scale * estimate.value, scale * estimate.error) if estimate else (None, None)
    return {key: value, error_key or f"{key}_error": error}
