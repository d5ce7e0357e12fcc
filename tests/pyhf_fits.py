"""Answers from pyhf's own model and optimiser, against which ours and the exported workspaces are checked."""

import numpy as np
import pyhf


def pyhf_deviance(spec, fixed, counts=None):
    """−2 ln L at pyhf's best fit with the parameters `fixed`, above that of the workspace's starting point."""
    workspace = pyhf.Workspace(spec)
    model = workspace.model()
    data = workspace.data(model) if counts is None else [*counts, *model.config.auxdata]
    start = model.config.suggested_init()
    is_fixed = model.config.suggested_fixed()
    at_start = -2 * model.logpdf(start, data)[0]
    for name, value in fixed.items():
        index = model.config.par_slice(name).start
        start[index] = value
        is_fixed[index] = True
    if all(is_fixed):
        return -2 * model.logpdf(start, data)[0] - at_start
    _, least = pyhf.infer.mle.fit(data, model, start, fixed_params=is_fixed, return_fitted_val=True, tolerance=1e-8)
    return float(least) - at_start


def pyhf_error(spec, name):
    """1σ on a strength, from the curvature of pyhf's ln L: on Asimov data, Σ (∂mean)²/mean plus the constraints."""
    model = pyhf.Workspace(spec).model()
    config = model.config
    start = np.array(config.suggested_init())
    means = model.expected_actualdata(start)
    step = 1e-6
    slopes = np.array([model.expected_actualdata(start + step * unit) - means for unit in np.eye(len(start))]) / step
    widths = np.full(len(start), np.inf)
    for nuisance in config.auxdata_order:
        widths[config.par_slice(nuisance)] = config.param_set(nuisance).width()
    covariance = np.linalg.inv((slopes / means) @ slopes.T + np.diag(widths**-2))
    index = config.par_slice(name).start
    return np.sqrt(covariance[index, index])
