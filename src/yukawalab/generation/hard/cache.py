"""Keeps adapted grids in the user's cache folder."""

import hashlib
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_dir
from safetensors import SafetensorError
from safetensors.numpy import load, save

from yukawalab.arrays import Floats
from yukawalab.code_version import code_version


def cached_arrays(module: str, settings: str, make: Callable[[], dict[str, Floats]]) -> dict[str, Floats]:
    """What `make` gives for these settings, with this version of `module`. A cache that fails only costs time."""
    key = hashlib.sha256(f"{code_version(module)} {settings}".encode()).hexdigest()
    path = Path(user_cache_dir("yukawalab"), "grids", f"{key}.safetensors")
    with suppress(OSError, SafetensorError):
        return load(path.read_bytes())
    arrays = make()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")  # workers may write the same grid at once
        partial.write_bytes(save(arrays))
        partial.replace(path)
    return arrays
