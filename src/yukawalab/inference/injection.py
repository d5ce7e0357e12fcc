"""The injection test: whether known parameters come back from data that the fit's template has never seen."""

from collections.abc import Mapping

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.inference.counting import Estimate
from yukawalab.inference.likelihood import Likelihood
from yukawalab.inference.templates import Template, Values


def injection_test(
    source: Template,
    fitted_with: Template,
    variances: Mapping[str, Floats],
    injected: Values,
    toys: int,
    rng: np.random.Generator,
) -> dict[str, Estimate] | None:
    """The mean fitted value of each injected parameter, over toys drawn from `source`.

    The two templates hold different events, and `variances` are those of their difference, by term and bin. That
    noise is the same in every toy, so it adds to the error of the mean. None if a toy has no best fit, since the
    mean of the others alone would be biased.
    """
    likelihood = Likelihood(fitted_with)
    means = source.expected(injected)
    fitted = []
    for _ in range(toys):
        try:
            fit = likelihood.fit(rng.poisson(means).astype(float))
        except ArithmeticError:
            return None
        if fit.has_empty_bin:
            return None
        fitted.append([fit.values[name] for name in injected])

    values = {**source.nominal, **injected}
    bin_variances = np.sum([term.multiplier(values) ** 2 * variances[term.name] for term in source.terms], axis=0)
    from_simulation = likelihood.response(injected) ** 2 @ bin_variances
    from_toys = np.var(fitted, axis=0, ddof=1) / toys
    errors = np.sqrt(from_toys + from_simulation)
    return {
        name: Estimate(float(mean), float(error))
        for name, mean, error in zip(injected, np.mean(fitted, axis=0), errors, strict=True)
    }
