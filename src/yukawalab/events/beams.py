"""The beams of a file, and the frame in which they collide."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.kinematics.momenta import invariant_mass, magnitude

BEAM_NAMES = {11: "e-", -11: "e+", 13: "mu-", -13: "mu+", 2212: "p", -2212: "anti-p"}  # by PDG code
ELECTRON_POSITRON = (-11, 11)
PROTON_PROTON = (2212, 2212)
# Of the collision, along x, y and z. Less than this is the beams' divergence and energy spread.
LEAST_VELOCITY = (5e-4, 5e-4, 5e-3)
LEAST_TILT = 5e-4  # rad


@dataclass(frozen=True)
class Beams:
    """`to_collision` takes (E, px, py, pz) from the file's frame to one with equal and opposite beams along z.

    It is None if the file is in that frame.
    """

    pdg: tuple[int, int]
    energy_gev: float  # of the collision
    to_collision: Floats | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, pdg: tuple[int, int], momenta: Floats) -> Self:
        """From the two nominal four-momenta. An experiment does not know those of a single event."""
        total = momenta.sum(axis=0)
        velocity = total[1:] / total[0]
        velocity = np.where(np.abs(velocity) < LEAST_VELOCITY, 0, velocity)
        boost = _boost_to_rest(velocity)
        first, second = momenta @ boost.T
        transformation = _rotation_to_z((first - second)[1:] / magnitude(first - second)) @ boost
        is_needed = not np.array_equal(transformation, np.eye(4))
        return cls(pdg, float(invariant_mass(total)), transformation if is_needed else None)

    def __str__(self) -> str:
        return f"{beam_names(self.pdg)} at {self.energy_gev:.5g} GeV"


def beam_names(pdg: tuple[int, int]) -> str:
    return " ".join(BEAM_NAMES.get(code, str(code)) for code in pdg)


def typical_beams(pairs: Floats, energies: Floats | None = None) -> Floats:
    """The nominal four-momenta, from those of many events, of shape (events, 2, 4).

    The median sees past the beams' spread, and past the recoil from a hard photon in a few of the events.
    """
    directions = np.median(pairs[..., 1:] / magnitude(pairs)[..., None], axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    nominal = np.median(pairs[..., 0], axis=0) if energies is None else energies
    return np.asarray(nominal[:, None] * np.column_stack([np.ones(2), directions]))


def _boost_to_rest(velocity: Floats) -> Floats:
    gamma = 1 / np.sqrt(1 - velocity @ velocity)
    matrix = np.eye(4)
    matrix[0, 0] = gamma
    matrix[0, 1:] = matrix[1:, 0] = -gamma * velocity
    matrix[1:, 1:] += gamma**2 / (1 + gamma) * np.outer(velocity, velocity)
    return matrix


def _rotation_to_z(axis: Floats) -> Floats:
    """The smallest that lays the unit vector `axis` along +z or −z."""
    x, y, z = axis * np.sign(axis[2])
    matrix = np.eye(4)
    if np.hypot(x, y) >= LEAST_TILT:
        turn = np.array([[0, 0, -x], [0, 0, -y], [x, y, 0]])
        matrix[1:, 1:] += turn + turn @ turn / (1 + z)  # Rodrigues's formula
    return matrix
