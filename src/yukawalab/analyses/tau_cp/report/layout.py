"""Choosing and arranging the rows of a table."""

from collections.abc import Iterable, Sequence

from yukawalab.report.content import Column, Row
from yukawalab.report.result_table import measured


def where(rows: Iterable[Row], **values: object) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in values.items())]


def by_channel(
    rows: list[Row], labels: list[Column], channels: Sequence[str], value: str, error: str
) -> tuple[list[Column], list[Row]]:
    """A row for each set of labels, and a column for each channel."""
    merged: dict[tuple[object, ...], Row] = {}
    for row in rows:
        heading = {label.key: row[label.key] for label in labels}
        cells = {str(row["channel"]): row[value], f"{row['channel']}_error": row[error]}
        merged.setdefault(tuple(heading.values()), heading).update(cells)
    return [*labels, *(measured(channel, channel) for channel in channels)], list(merged.values())
