"""Array type names, and the decorator that compiles hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with an on-disk cache and IEEE division, keeping the signature for the type checker."""
    return cast(Callable[[Function], Function], numba.njit(cache=True, error_model="numpy", **options))
