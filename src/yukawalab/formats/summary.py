"""What a file holds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yukawalab.events.beams import Beams
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.tables import TableFile


@dataclass(frozen=True)
class FileSummary:
    """None stands for what the file does not say."""

    path: Path
    format: str
    level: str
    events: int
    beams: Beams | None
    units: str
    sum_weights: float
    negative_weights: int
    cross_section_fb: float | None
    columns: list[str] | None


def summarise(file: AnyFile) -> FileSummary:
    """Reads the whole file, so it also finds damage."""
    if not isinstance(file, TableFile):
        weights = (batch.weight for batch in file.batches(truth=False))
    elif file.has("weight"):
        weights = (columns["weight"] for columns in file.read({"weight": "none"}))
    else:
        weights = (np.broadcast_to(1.0, rows) for rows in [file.count_rows()])
    events, total, negative = np.sum([(len(part), part.sum(), (part < 0).sum()) for part in weights], axis=0)
    beams, cross_section, columns = (
        (None, None, file.names) if isinstance(file, TableFile) else (file.beams, file.cross_section_fb, None)
    )
    return FileSummary(
        file.path,
        file.format,
        file.level,
        int(events),
        beams,
        file.units,
        float(total),
        int(negative),
        cross_section,
        columns,
    )
