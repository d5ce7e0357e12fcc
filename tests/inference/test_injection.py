"""The injection test, on two independent samples of toy events."""

import numpy as np
import pytest

from yukawalab.inference.injection import injection_test
from yukawalab.inference.templates import Parameter, Template, Term

SIGNAL = np.array([100.0, 400, 1500])
BACKGROUND = np.array([9000.0, 3000, 800])
WEIGHT = 10.0  # of a simulated event
VARIANCES = {"signal": 2 * WEIGHT * SIGNAL, "rest": 2 * WEIGHT * BACKGROUND}


def template(signal, background):
    return Template([Term("signal", signal, (Parameter("mu"),)), Term("rest", background)])


def simulated(rng):
    return template(WEIGHT * rng.poisson(SIGNAL / WEIGHT), WEIGHT * rng.poisson(BACKGROUND / WEIGHT))


def test_the_strength_comes_back_from_other_events_within_an_error_that_is_its_scatter():
    rng = np.random.default_rng(1)
    results = [injection_test(simulated(rng), simulated(rng), VARIANCES, {"mu": 2.0}, 3, rng)["mu"] for _ in range(200)]
    values, errors = np.transpose(results)
    assert values.mean() == pytest.approx(2.0, abs=3 * values.std() / np.sqrt(len(values)))
    assert errors.mean() == pytest.approx(values.std(), rel=0.15)


def test_a_template_that_misdescribes_the_data_fails():
    exact = {name: np.zeros(3) for name in VARIANCES}
    source = template(1.1 * SIGNAL, BACKGROUND)
    result = injection_test(source, template(SIGNAL, BACKGROUND), exact, {"mu": 2.0}, 50, np.random.default_rng(2))
    assert result["mu"].value == pytest.approx(2.2, abs=3 * result["mu"].error)
    assert result["mu"].error < 0.01
