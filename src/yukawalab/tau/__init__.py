"""Tau decays with exact spin analysis, and the integral over their unseen neutrinos."""

from yukawalab.tau.decays import decay_higgs, generate_decays
from yukawalab.tau.phase_space import partial_width
from yukawalab.tau.spin import TrueTaus, polarimeter, spin_weights

__all__ = ["TrueTaus", "decay_higgs", "generate_decays", "partial_width", "polarimeter", "spin_weights"]
