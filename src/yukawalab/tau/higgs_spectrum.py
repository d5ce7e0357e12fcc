"""The constraint on the Higgs momentum at a hadron collider: its spectrum dσ/(dy d²p_T), and the missing p_T."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from yukawalab.arrays import Floats, compiled
from yukawalab.kinematics.lorentz import Vector
from yukawalab.tau.integral.constraint import HiggsConstraint
from yukawalab.tau.measured import MeasuredPairs, Resolutions, higgs_pt_likelihood, measured_higgs_pt

_PT_SCALE = 8.0  # GeV: the table is even in p_T² below this, and in log p_T above
_STEP = 0.1
_PT_BINS = 120
_RAPIDITY_BINS = 60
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
def _density(higgs: Vector, measured_pt: Floats, tables: Floats) -> float:
    """`tables` holds the spectrum in p_T, and then that in rapidity."""
    energy, px, py, pz = higgs
    rapidity = 0.5 * math.log((energy + abs(pz)) / (energy - abs(pz)))
    stretched_pt = math.log(1 + (px * px + py * py) / _PT_SCALE**2)
    prior = _look_up(tables[_PT_BINS:], rapidity) * _look_up(tables[:_PT_BINS], stretched_pt)
    return prior * higgs_pt_likelihood(higgs, measured_pt)


def spectrum_constraint(spectrum: HiggsSpectrum, pairs: MeasuredPairs, resolutions: Resolutions) -> HiggsConstraint:
    """The spectrum, times the likelihood of the missing p_T if `pairs` has it."""
    tables = np.concatenate([spectrum.transverse, spectrum.rapidity], dtype=float)
    return HiggsConstraint(spectrum.higgs_mass, _density, measured_higgs_pt(pairs, resolutions), tables)
