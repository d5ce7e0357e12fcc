"""Whole arrays of four-momenta, whose last axis is (E, px, py, pz)."""

import numpy as np

from yukawalab.arrays import Floats, Ints


def magnitude(momenta: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i", momenta[..., 1:], momenta[..., 1:])))


def transverse(momenta: Floats) -> Floats:
    return np.asarray(np.hypot(momenta[..., 1], momenta[..., 2]))


def root(square: Floats) -> Floats:
    """A mass from its square: 0 where that is negative."""
    return np.asarray(np.sqrt(np.maximum(square, 0)))


def invariant_mass(momenta: Floats) -> Floats:
    return root(momenta[..., 0] ** 2 - magnitude(momenta) ** 2)


def recoil_mass_squared(collision_energy: float, energy: Floats, mass: Floats) -> Floats:
    """Of what is left of a collision at rest without a system of this energy and mass."""
    return np.asarray(collision_energy * (collision_energy - 2 * energy) + mass**2)


def cosine(a: Floats, b: Floats) -> Floats:
    """Of the angle between two momenta; 0 if either is at rest."""
    return np.asarray(np.einsum("...i,...i", a[..., 1:], b[..., 1:]) / np.maximum(magnitude(a) * magnitude(b), 1e-30))


def pseudorapidity(momenta: Floats) -> Floats:
    return np.asarray(np.arcsinh(momenta[..., 3] / np.maximum(transverse(momenta), 1e-30)))


def azimuth(momenta: Floats) -> Floats:
    return np.asarray(np.arctan2(momenta[..., 2], momenta[..., 1]))


def sums_by(labels: Ints, momenta: Floats, count: int) -> Floats:
    """The total momentum for each label below `count`."""
    return np.stack([np.bincount(labels, column, count) for column in momenta.T], axis=1, dtype=float)
