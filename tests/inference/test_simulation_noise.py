import numpy as np
import pytest

from yukawalab.inference.simulation_noise import simulation_noise


def test_the_noise_of_a_square_has_its_closed_form():
    """If x has the relative error ε, x² has the error 2ε and is too high by ε²."""
    counts, variances, unseen = ({"x": np.array([value])} for value in (100.0, 25.0, 0.0))
    noise = simulation_noise(lambda each: each["x"] ** 2, counts, variances, unseen, 3000, np.random.default_rng(1))
    assert noise.error == pytest.approx([0.1], rel=0.04)
    assert noise.bias == pytest.approx([0.0025], rel=0.15)
