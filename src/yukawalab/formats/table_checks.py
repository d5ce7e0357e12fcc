"""What any study asks of the user's tables, so that no column is left out unnoticed."""

import json
import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.formats.readers.base import InputFile
from yukawalab.formats.readers.tables import TableFile

WEIGHT_LIKE = re.compile(r".*(weight|wgt|wght).*|(ev|evt|event|gen|mc)?[_. ]?wt?", re.IGNORECASE)
ROUNDING = 1e-3  # of a sum of weights as people type it


def check_mapping(layout: TableLayout, ours: Collection[str]) -> None:
    """Each key of `tables.columns` is one of `ours`."""
    for key, value in layout.columns.items():
        if key in ours:
            continue
        if value in ours:
            fix = f"our name comes first, as in tables.columns.{value} = {json.dumps(key)}"
        elif close := get_close_matches(key.lower(), ours, n=1):
            fix = f"did you mean {close[0]}?"
        else:
            fix = "each key is one of our names, and its value is the file's"
        raise InputError(f"tables.columns.{key}: the study reads no such column; {fix}")


def check_weight_is_found(file: InputFile, ours: Collection[str] = ()) -> None:
    """A table without `weight` has no other column that may be its event weight."""
    if not isinstance(file, TableFile) or file.has("weight"):
        return
    explained = {name.lower() for name in (*ours, *file.layout.columns.values(), *file.layout.ignored_columns)}
    suspects = [name for name in file.names if WEIGHT_LIKE.fullmatch(name) and name.lower() not in explained]
    if suspects:
        raise InputError(
            f"{file.path} has no column 'weight', but it has {suspects[0]!r}: set tables.columns.weight = "
            f"{json.dumps(suspects[0])} to use it, or tables.ignored_columns = {json.dumps(suspects)} for equal weights"
        )


def check_all_or_none(files: Sequence[InputFile], name: str) -> None:
    """Of an optional column, among the tables of one sample."""
    has_it = {file.has(name): file.path for file in files if isinstance(file, TableFile)}
    if len(has_it) > 1:
        raise InputError(
            f"{has_it[True]} has the column {name!r}, and {has_it[False]} of the same sample does not: "
            "give it to all the sample's files, or to none"
        )


def check_sum_before_skim(key: str, before_skim: float, in_files: float) -> None:
    if before_skim < (1 - ROUNDING) * in_files:
        raise InputError(
            f"{key}: {before_skim:g} is less than the {in_files:g} that the files' own weights add up to; "
            "give the sum before the skim over all the files, or remove the key"
        )
