"""results.json: a run's tables, and what made them."""

import json
import math
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from yukawalab.config.base import Study

RESULTS_FORMAT = 1
PACKAGES = ("yukawalab", "pythia8mc", "fastjet", "numpy", "numba", "torch", "scikit-learn", "pyhf")


def describe_run(study: Study[Any]) -> dict[str, object]:
    versions = {name: metadata.version(name) for name in PACKAGES} | {"python": platform.python_version()}
    return {
        "study": study.name,
        "kind": study.kind,
        "scale": study.scale,
        "seed": study.seed,
        "sizes": study.sizes.model_dump(mode="json"),
        "versions": versions,
    }


def write_results(
    path: Path, provenance: dict[str, object], tables: dict[str, list[dict[str, Any]]]
) -> dict[str, list[dict[str, Any]]]:
    """Returns the tables as stored: plain values, with null for a number that is not finite."""
    stored = {
        name: [{key: _plain(value) for key, value in row.items()} for row in rows]
        for name, rows in tables.items()
    }
    document = {"format": RESULTS_FORMAT, "provenance": provenance, "tables": stored}
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False), encoding="utf-8")
    return stored


def _plain(value: object) -> object:
    plain = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(plain, float) and not math.isfinite(plain) else plain
