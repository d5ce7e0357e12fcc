"""The cuts on a measured tau pair at the LHC."""

import numpy as np

from yukawalab.arrays import Floats, Mask
from yukawalab.config.tau import Selection
from yukawalab.tau.measured import MeasuredPairs


def passes(pairs: MeasuredPairs, selection: Selection) -> Mask:
    kept = np.ones(pairs.events, dtype=bool)
    for tau in pairs.taus:
        visible = tau.pions.sum(axis=1)
        kept &= _pt(visible) >= selection.tau_pt
        kept &= np.all(_pt(tau.pions) >= selection.pion_pt, axis=1)
        if selection.tau_eta is not None:
            kept &= np.abs(np.arcsinh(visible[:, 2] / _pt(visible))) <= selection.tau_eta
    return kept


def _pt(momenta: Floats) -> Floats:
    return np.sqrt(momenta[..., 0] ** 2 + momenta[..., 1] ** 2)
