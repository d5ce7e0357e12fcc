"""The Higgs boson's production spectrum dσ/(dy d²p_T), as a smooth prior for the neutrino integral."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from yukawalab.arrays import Floats, compiled

_PT_SCALE = 8.0  # GeV: the table is even in p_T² below this, and in log p_T above
_STEP = 0.1
_PT_BINS, _RAPIDITY_BINS = 120, 60
_SMOOTHING_BINS = 2.0
_EMPTY_BIN = 0.05  # events: no momentum is ruled out


class HiggsSpectrum(NamedTuple):
    """A product of two tables, up to a constant."""

    higgs_mass: float
    transverse: Floats  # against log(1 + p_T²/_PT_SCALE²)
    rapidity: Floats  # against |y|


def smooth_spectrum(momenta: Floats, higgs_mass: float = 125.0) -> HiggsSpectrum:
    """The neutrino integral's prior, from rows of (E, px, py, pz) of generated Higgs bosons before any cut."""

    def smoothed(values: Floats, bins: int) -> Floats:
        counts = np.histogram(values, bins, (0, bins * _STEP))[0].astype(float)
        return np.asarray(gaussian_filter1d(counts, _SMOOTHING_BINS, mode="reflect") + _EMPTY_BIN)

    stretched = np.log1p((momenta[:, 1] ** 2 + momenta[:, 2] ** 2) / _PT_SCALE**2)
    area = np.exp((np.arange(_PT_BINS) + 0.5) * _STEP)
    rapidity = np.abs(np.arctanh(momenta[:, 3] / momenta[:, 0]))
    return HiggsSpectrum(higgs_mass, smoothed(stretched, _PT_BINS) / area, smoothed(rapidity, _RAPIDITY_BINS))


@compiled()
def _look_up(table: Floats, value: float) -> float:
    position = value / _STEP - 0.5
    if not position < len(table) - 1:
        return float(table[-1])
    below = max(int(position), 0)
    return float(table[below] + (position - below) * (table[below + 1] - table[below]))


@compiled()
def production_density(transverse: Floats, rapidity: Floats, higgs: tuple[float, float, float, float]) -> float:
    energy, px, py, pz = higgs
    along_beam = _look_up(rapidity, 0.5 * math.log((energy + abs(pz)) / (energy - abs(pz))))
    return along_beam * _look_up(transverse, math.log(1 + (px * px + py * py) / _PT_SCALE**2))


@compiled()
def higgs_pt_likelihood(higgs: tuple[float, float, float, float], measured: Floats) -> float:
    """`measured` holds px, py and 1/σ². The Gaussian has a floor, so that a wild missing p_T is ignored."""
    return math.exp(-min(measured[2] * ((higgs[1] - measured[0]) ** 2 + (higgs[2] - measured[1]) ** 2) / 2, 50.0))
