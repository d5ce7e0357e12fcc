"""The spin weights and the neutrino integral on a caller's own arrays. Units are GeV, mm and radians."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yukawalab.errors import InputError
from yukawalab.tau.arguments import checked_charges, checked_products, components, spread
from yukawalab.tau.higgs_spectrum import HiggsSpectrum, spectrum_constraint
from yukawalab.tau.integral.neutrinos import Integral, integrate_neutrinos
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus, Resolutions, TauResolutions
from yukawalab.tau.spin.weights import TrueTaus


class VisibleTaus(NamedTuple):
    """One tau of each event as it was measured, and how well."""

    measured: MeasuredTaus
    errors: TauResolutions


def true_taus(products: ArrayLike, neutrino: ArrayLike, charge: ArrayLike, mode: str | None = None) -> TrueTaus:
    """One tau of each event for `spin_weights`: laboratory momenta, ordered as for `polarimeter`."""
    decay, momenta = checked_products(products, mode)
    return TrueTaus(decay, checked_charges(charge, len(momenta)), momenta, components(neutrino))


def visible_taus(
    pions: ArrayLike,
    charge: ArrayLike,
    mode: str | None = None,
    *,
    errors: ArrayLike = 0.0,
    impacts: ArrayLike | None = None,
    impact_errors: ArrayLike | None = None,
) -> VisibleTaus:
    """One tau of each event for `mean_coefficients`: laboratory momenta, ordered as for `polarimeter`.

    `errors` holds σ(θ), sin θ σ(φ) and σ(p)/p of each pion. `impacts` are the vectors from the primary
    vertex to each track, ignored for a π0, and `impact_errors` their σ on each axis. Errors broadcast.
    """
    decay, momenta = checked_products(pions, mode)
    if decay.is_leptonic:
        raise InputError("the neutrino integral covers pi, rho, a1 and a1_1p, and no leptonic decay")
    if (impacts is None) != (impact_errors is None):
        raise InputError("give both impacts and impact_errors, or neither")
    shape = momenta.shape
    charged = np.array(decay.charged)
    widths = TauResolutions(
        spread("errors", errors, shape),
        spread("impact_errors", 1.0 if impact_errors is None else impact_errors, shape[:2]),
    )
    if (widths.pions < 0).any() or (widths.impacts[:, charged] <= 0).any():
        raise InputError("errors must not be negative, and impact_errors must be positive")
    vectors = None if impacts is None else spread("impacts", components(impacts), shape)
    tau = MeasuredTaus(decay, checked_charges(charge, len(momenta)), spread("pions", momenta, shape), vectors)
    return VisibleTaus(tau, widths._replace(impacts=np.where(charged, widths.impacts, 1.0)))


def mean_coefficients(
    first: VisibleTaus,
    second: VisibleTaus,
    spectrum: HiggsSpectrum,
    *,
    missing_pt: ArrayLike | None = None,
    missing_pt_error: ArrayLike | None = None,
    current: str = "std",
) -> Integral:
    """The means of c0, c_cos and c_sin given what was measured: each event's likelihood at every φ."""
    events = len(first.measured.charge)
    if not np.array_equal(first.measured.charge, -second.measured.charge):
        raise InputError("the two taus need as many events, and opposite charges in each")
    if (missing_pt is None) != (missing_pt_error is None):
        raise InputError("give both missing_pt and missing_pt_error, or neither")
    error = spread("missing_pt_error", 1.0 if missing_pt_error is None else missing_pt_error, (events,))
    if (error <= 0).any():
        raise InputError("missing_pt_error must be positive")
    vectors = None if missing_pt is None else spread("missing_pt", components(missing_pt, "xy"), (events, 2))
    pairs = MeasuredPairs((first.measured, second.measured), vectors)
    resolutions = Resolutions((first.errors, second.errors), error)
    return integrate_neutrinos(pairs, resolutions, spectrum_constraint(spectrum, pairs, resolutions), current)
