"""What a detector sees of a tau pair. Nothing here is truth."""

import math
from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask, compiled
from yukawalab.kinematics.lorentz import Vector
from yukawalab.tau.modes import Mode


class MeasuredTaus(NamedTuple):
    """One tau of each event."""

    mode: Mode
    charge: Floats  # (events,)
    pions: Floats  # (events, pions, 3), in the order of the mode
    impacts: Floats | None  # (events, pions, 3): mm from the primary vertex to each track; 0 for a π0

    def four_momenta(self) -> Floats:
        """(E, px, py, pz) of each pion."""
        energy = np.sqrt(np.einsum("epi,epi->ep", self.pions, self.pions) + np.square(self.mode.masses))
        return np.concatenate([energy[..., None], self.pions], axis=-1)

    def take(self, rows: Mask | Ints | slice) -> MeasuredTaus:
        impacts = None if self.impacts is None else self.impacts[rows]
        return MeasuredTaus(self.mode, self.charge[rows], self.pions[rows], impacts)

    def mirrored(self, sign: Floats) -> MeasuredTaus:
        """The CP image of each event whose `sign` is −1."""
        parity = sign[:, None, None]
        impacts = None if self.impacts is None else parity * self.impacts
        return MeasuredTaus(self.mode, sign * self.charge, parity * self.pions, impacts)


class MeasuredPairs(NamedTuple):
    taus: tuple[MeasuredTaus, MeasuredTaus]
    missing_pt: Floats | None  # (events, 2)

    @property
    def events(self) -> int:
        return len(self.taus[0].charge)

    def take(self, rows: Mask | Ints | slice) -> MeasuredPairs:
        first, second = (tau.take(rows) for tau in self.taus)
        return MeasuredPairs((first, second), None if self.missing_pt is None else self.missing_pt[rows])

    def mirrored(self) -> tuple[MeasuredPairs, Floats]:
        """Each event, or its CP image if the first tau is positive; and the factor that c_sin gains."""
        sign = -self.taus[0].charge
        first, second = (tau.mirrored(sign) for tau in self.taus)
        missing_pt = None if self.missing_pt is None else sign[:, None] * self.missing_pt
        return MeasuredPairs((first, second), missing_pt), sign


class TauResolutions(NamedTuple):
    """Gaussian widths for each pion of one tau."""

    pions: Floats  # (events, pions, 3): the arcs along θ and along φ in radians, and σ(p)/p
    impacts: Floats  # (events, pions), in mm on each axis


class Resolutions(NamedTuple):
    taus: tuple[TauResolutions, TauResolutions]
    missing_pt: Floats  # (events,), in GeV on each axis


def track_precisions(tau: MeasuredTaus, widths: TauResolutions) -> tuple[Floats, Floats]:
    """The impact vectors and their 1/σ², with zeros for what is not measured."""
    if tau.impacts is None:
        return np.zeros(tau.pions.shape), np.zeros(tau.pions.shape[:2])
    return np.array(tau.impacts, dtype=float, order="C"), np.array(tau.mode.charged / widths.impacts**2, order="C")


def measured_higgs_pt(pairs: MeasuredPairs, resolutions: Resolutions) -> Floats:
    """Rows of px, py and 1/σ² from the missing p_T and the pions. Zeros if no missing p_T is measured."""
    if pairs.missing_pt is None:
        return np.zeros((pairs.events, 3))
    total = pairs.missing_pt
    variance = resolutions.missing_pt**2
    for tau, widths in zip(pairs.taus, resolutions.taus, strict=True):
        total = total + np.einsum("epi->ei", tau.pions[..., :2])
        errors = widths.pions[..., 2:] * tau.pions[..., :2]
        variance = variance + np.einsum("epi,epi->e", errors, errors) / 2
    return np.ascontiguousarray(np.column_stack([total, 1 / variance]))


@compiled()
def higgs_pt_likelihood(higgs: Vector, measured: Floats) -> float:
    """For a row of `measured_higgs_pt`. The Gaussian has a floor, so that a wild missing p_T is ignored."""
    px, py, precision = measured[0], measured[1], measured[2]
    chi_square = precision * ((higgs[1] - px) ** 2 + (higgs[2] - py) ** 2)
    return math.exp(-min(chi_square / 2, 50.0))
