"""results.json: a run's tables, and what made them."""

import json
import math
import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from yukawalab.config.base import Study
from yukawalab.errors import InputError

RESULTS_FORMAT = 1
PACKAGES = ("yukawalab", "pythia8mc", "fastjet", "numpy", "numba", "torch", "scikit-learn", "pyhf")


def describe_run(study: Study[Any], input_files: Mapping[str, str]) -> dict[str, object]:
    """`input_files` has the checksum of each of the user's files."""
    versions = {name: metadata.version(name) for name in PACKAGES} | {"python": platform.python_version()}
    return {
        "study": study.name,
        "kind": study.kind,
        "scale": study.scale,
        "seed": study.seed,
        "sizes": study.sizes.model_dump(mode="json"),
        "versions": versions,
        "input_files": dict(input_files),
    }


def write_results(
    path: Path, provenance: dict[str, object], tables: dict[str, list[dict[str, Any]]]
) -> dict[str, list[dict[str, Any]]]:
    """Returns the tables as stored: plain values, with null for a number that is not finite."""
    stored = {
        name: [{key: _plain(value) for key, value in row.items()} for row in rows] for name, rows in tables.items()
    }
    document = {"format": RESULTS_FORMAT, "provenance": provenance, "tables": stored}
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False), encoding="utf-8")
    return stored


def read_results(directory: Path) -> tuple[dict[str, Any], dict[str, list[dict[str, Any]]]]:
    """The provenance and the tables of a run that has finished its fit."""
    path = directory / "results.json"
    if not path.is_file():
        raise InputError(f"{directory} has no results.json: finish the run first")
    remedy = "repeat the run, which reuses its finished work"

    class Entries(dict[str, Any]):
        def __missing__(self, key: str) -> Any:
            raise InputError(f"{path} is damaged, as it lacks the key {key!r}: {remedy}")

    try:
        document = json.loads(path.read_bytes(), object_hook=Entries)
        if document["format"] > RESULTS_FORMAT:
            raise InputError(f"{path} is from a newer yukawalab: upgrade to read it")
        _StoredResults.model_validate(document)
    except json.JSONDecodeError, UnicodeDecodeError, TypeError, ValidationError:
        raise InputError(f"{path} is damaged: {remedy}") from None
    return document["provenance"], document["tables"]


class _StoredResults(BaseModel):
    provenance: dict[str, Any]
    tables: dict[str, list[dict[str, str | float | bool | None]]]


def _plain(value: object) -> object:
    plain = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(plain, float) and not math.isfinite(plain) else plain
