import numpy as np
import pytest
from torch import nn

from yukawalab.analyses.tau_cp.estimators.method import NamedNetwork
from yukawalab.analyses.tau_cp.estimators.networks import apply_network
from yukawalab.errors import InputError


def test_a_stored_network_takes_its_inputs_by_name():
    values = np.array([[1.0, 2.0, 3.0]])
    assert apply_network(NamedNetwork(nn.Identity(), ["c", "a"]), ["a", "b", "c"], values).tolist() == [[3, 1]]
    with pytest.raises(InputError, match="needs the input d"):
        apply_network(NamedNetwork(nn.Identity(), ["d"]), ["a", "b", "c"], values)
