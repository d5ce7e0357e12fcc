"""Choosing, finding and opening the models of a finished run, for any analysis."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from yukawalab.errors import InputError
from yukawalab.learning import convolutional, particle_transformer, process_network, tau_networks  # noqa: F401
from yukawalab.learning.networks import ARCHITECTURES, Network, damaged, read_notes


def choose_model(names: Sequence[str], wanted: str | None, directory: Path) -> str:
    """The first of `names` that starts with `wanted`, so list the strongest first. Colons part a name."""
    parts = wanted.split(":") if wanted else []
    for name in names:
        if name.split(":")[: len(parts)] == parts:
            return name
    if not names:
        raise InputError(f"{directory} has no trained model: add a method that learns, and run the study again")
    raise InputError(f"--model: {directory} has no model {wanted!r}; choose from {', '.join(sorted(names))}")


def model_path(directory: Path, name: str) -> Path:
    """`name` may come from a stored table, so it is not allowed to lead out of the run directory."""
    if Path(name).is_absolute() or ".." in Path(name).parts or not (directory / name).is_file():
        raise InputError(f"{directory} lacks the model {name}: finish the run first")
    return directory / name


def model_notes(path: Path) -> dict[str, Any]:
    """What a model says about itself. A network keeps it beside its weights, and a JSON model is nothing else."""
    if path.suffix != ".json":
        return read_notes(path)
    try:
        return dict(json.loads(path.read_bytes()))
    except TypeError, ValueError:
        raise damaged(path) from None


def load_network(path: Path) -> Network:
    """As the architecture that its file names. Importing an architecture's module makes it known."""
    architecture = ARCHITECTURES.get(read_notes(path).get("class", ""))
    if architecture is None:
        raise damaged(path)
    return architecture.load(path)
