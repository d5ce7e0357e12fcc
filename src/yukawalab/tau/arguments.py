"""A caller's numpy or awkward arrays, checked and made plain."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.tau.modes import MODES_BY_PIONS, Mode, mode_named


def components(values: Any, axes: str = "xyz") -> Floats:
    """Vectors along the last axis, from an array like that, or from records with px, py, pz or x, y, z."""
    fields = getattr(values, "fields", None) or getattr(getattr(values, "dtype", None), "names", None)
    try:
        if not fields:
            return np.array(np.asarray(values), dtype=float, order="C")
        stem = "p" if "px" in fields else ""
        return np.stack([np.asarray(values[stem + axis], dtype=float) for axis in axes], axis=-1)
    except IndexError, TypeError, ValueError:
        raise InputError(
            "give as many vectors for every event, as numbers or as records with the fields "
            + ", ".join(f"p{axis}" for axis in axes)
        ) from None


def checked_products(products: ArrayLike, mode: str | None) -> tuple[Mode, Floats]:
    """Without a `mode`, one, two and three pions mean `pi`, `rho` and the three-prong `a1`."""
    momenta = components(products)
    if momenta.ndim != 3 or momenta.shape[2] != 3 or momenta.shape[1] not in MODES_BY_PIONS:
        raise InputError(f"pions must have the shape (events, 1 to 3 pions, 3), not {momenta.shape}")
    decay = mode_named(mode) if mode else MODES_BY_PIONS[momenta.shape[1]]
    if decay.size != momenta.shape[1]:
        raise InputError(f"mode {decay.name} has {decay.size} products, but {momenta.shape[1]} were given")
    return decay, momenta


def checked_charges(charge: ArrayLike, events: int) -> Floats:
    """A charge for each event, from one for all or one each."""
    charges = np.asarray(charge, dtype=float)
    if charges.shape not in ((), (events,)) or not np.all(np.abs(charges) == 1):
        raise InputError(f"the tau charge must be -1 or +1: one value, or one for each of the {events} events")
    return np.full(events, charges)


def spread(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """Finite values of this shape, from as many or from fewer that broadcast to it."""
    try:
        full = np.broadcast_to(np.asarray(values, dtype=float), shape)
    except ValueError:
        raise InputError(f"{name} must have the shape {shape}, or one that broadcasts to it") from None
    if not np.isfinite(full).all():
        raise InputError(f"{name} holds a value that is not finite; leave out that event")
    return full
