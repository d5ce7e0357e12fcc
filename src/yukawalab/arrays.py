"""Array type names, and the decorator that compiles hot loops."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_dir

from yukawalab.code_version import code_version

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def compiled[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with IEEE division, cached in the user's cache folder or in NUMBA_CACHE_DIR."""

    def decorate(function: Function) -> Function:
        # numba notices a change only in a function's own file, not in those of the functions that it calls.
        chosen = numba.config.CACHE_DIR
        version = code_version(function.__module__)[:16]
        numba.config.CACHE_DIR = str(Path(chosen or user_cache_dir("yukawalab"), version))
        try:
            # Unless `fastmath` is set, a function takes it from whichever caller happens to be compiled first.
            settings = {"cache": True, "error_model": "numpy", "fastmath": False} | options
            return cast(Function, numba.njit(**settings)(function))
        finally:
            numba.config.CACHE_DIR = chosen

    return decorate
