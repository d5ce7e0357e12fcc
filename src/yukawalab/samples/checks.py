"""What any study asks of the user's files before it starts, so that no column is left out unnoticed."""

import json
import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.events.variables import WEIGHT
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.tables import TableFile
from yukawalab.samples.beams import ExpectedBeams, check_beams

WEIGHT_LIKE = re.compile(r".*(weight|wgt|wght).*|(ev|evt|event|gen|mc)?[_. ]?wt?", re.IGNORECASE)


def check_file(file: AnyFile, beams: ExpectedBeams, known: Collection[str]) -> None:
    """For a command or a study that uses the events' weights. `known` names every column that the analysis reads."""
    check_beams(file, beams)
    if isinstance(file, TableFile):
        check_mapping(file.layout, known)
        _check_weight_is_found(file, known)


def check_sample(
    files: Sequence[AnyFile], beams: ExpectedBeams, known: Collection[str], optional: Sequence[str] = ()
) -> None:
    """Also, the weight and each of the `optional` columns is in all of the sample's tables or in none."""
    for file in files:
        check_file(file, beams, known)
    tables = [file for file in files if isinstance(file, TableFile)]
    for name in (WEIGHT.name, *optional):
        _check_all_or_none(tables, name)


def check_mapping(layout: TableLayout, known: Collection[str]) -> None:
    """Each key of `tables.columns` is a column that the analysis reads."""
    for key, value in layout.columns.items():
        if key in known:
            continue
        if value in known:
            fix = f"our name comes first, as in tables.columns.{value} = {json.dumps(key)}"
        elif close := get_close_matches(key.lower(), known, n=1):
            fix = f"did you mean {close[0]}?"
        else:
            fix = "each key is one of our names, and its value is the file's"
        raise InputError(f"tables.columns.{key}: the study reads no such column; {fix}")


def _check_weight_is_found(file: TableFile, known: Collection[str]) -> None:
    """A table without `weight` has no other column that may be its event weight."""
    if file.has(WEIGHT.name):
        return
    explained = {name.lower() for name in (*known, *file.layout.columns.values(), *file.layout.ignored_columns)}
    suspects = [name for name in file.names if WEIGHT_LIKE.fullmatch(name) and name.lower() not in explained]
    if suspects:
        raise InputError(
            f"{file.path} has no column 'weight', but it has {suspects[0]!r}: set tables.columns.weight = "
            f"{json.dumps(suspects[0])} to use it, or tables.ignored_columns = {json.dumps(suspects)} for equal weights"
        )


def _check_all_or_none(tables: Sequence[TableFile], name: str) -> None:
    having = [table.path for table in tables if table.has(name)]
    lacking = [table.path for table in tables if not table.has(name)]
    if having and lacking:
        raise InputError(
            f"{having[0]} has the column {name!r}, and {lacking[0]} of the same sample does not: "
            "give it to all the sample's files, or to none"
        )
