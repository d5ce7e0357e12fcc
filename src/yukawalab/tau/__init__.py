"""Tau decays with exact spin analysis, and the integral over their unseen neutrinos."""

from yukawalab.tau.decays.generator import decay_higgs, generate_decays
from yukawalab.tau.decays.phase_space import partial_width
from yukawalab.tau.higgs_spectrum import smooth_spectrum
from yukawalab.tau.interface import mean_coefficients, true_taus, visible_taus
from yukawalab.tau.spin.polarimeter import polarimeter
from yukawalab.tau.spin.weights import spin_weights

__all__ = [
    "decay_higgs",
    "generate_decays",
    "mean_coefficients",
    "partial_width",
    "polarimeter",
    "smooth_spectrum",
    "spin_weights",
    "true_taus",
    "visible_taus",
]
