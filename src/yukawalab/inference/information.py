"""Errors from a matrix of Fisher information, which may have directions that the data do not determine."""

import numpy as np

from yukawalab.arrays import Floats

FLAT = 1e-11  # a direction with this fraction of the largest information has none but rounding errors


def invert(information: Floats) -> Floats:
    """The covariance. Where the likelihood has flat directions, it holds for the parameters that they leave alone."""
    diagonal = information.diagonal()
    scales = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    units = scales[:, None] * scales
    curvatures, directions = np.linalg.eigh(information / units)
    is_curved = curvatures > FLAT * curvatures[-1]
    directions = directions[:, is_curved]
    return np.asarray((directions / curvatures[is_curved]) @ directions.T / units)


def standard_errors(information: Floats) -> Floats:
    """NaN for a parameter that a flat direction moves, as the data do not determine it."""
    covariance = invert(information)
    is_determined = np.abs(np.diag(covariance @ information) - 1) < 1e-4
    return np.sqrt(np.where(is_determined, np.diag(covariance), np.nan))
