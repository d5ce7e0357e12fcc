import numpy as np
import pytest

from yukawalab.analyses.tau_cp.colliders.pp.selection import passes
from yukawalab.config.tau import Selection
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus
from yukawalab.tau.modes import MODES


@pytest.mark.parametrize(
    ("cut", "is_kept"),
    [
        ({}, True),
        ({"tau_pt": 26.0}, False),
        ({"pion_pt": 2.5}, False),
        ({"tau_eta": 1.3}, False),
        ({"tau_eta": 1.4}, True),
    ],
)
def test_each_cut_acts(cut, is_kept):
    first = MeasuredTaus(MODES["rho"], np.array([-1]), np.array([[[23.0, 0, 40], [2, 0, 4]]]), None)
    second = MeasuredTaus(MODES["rho"], np.array([1]), np.array([[[-30.0, 0, 0], [-10, 1, 0]]]), None)
    assert passes(MeasuredPairs((first, second), None), Selection(**cut)).tolist() == [is_kept]
