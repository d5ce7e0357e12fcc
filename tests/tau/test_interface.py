"""The array functions of `yukawalab.tau`."""

import awkward as ak
import numpy as np
import pytest

from yukawalab import tau
from yukawalab.detector.pions import resolutions
from yukawalab.errors import InputError
from yukawalab.tau.higgs_spectrum import spectrum_constraint
from yukawalab.tau.integral.neutrinos import integrate_neutrinos

PIONS = np.ones((4, 2, 3))


def records(vectors):
    lists = ak.from_regular(ak.Array(vectors), axis=None)
    return ak.zip({f"p{axis}": lists[..., index] for index, axis in enumerate("xyz")})


def test_the_public_names():
    assert tau.__all__ == [
        *("decay_higgs", "generate_decays", "mean_coefficients", "partial_width", "polarimeter"),
        *("smooth_spectrum", "spin_weights", "true_taus", "visible_taus"),
    ]


def test_awkward_records_give_the_generators_weights(higgs):
    decays = tau.decay_higgs("a1_1p-mu", higgs[:100], 1, np.random.default_rng(1))
    pair = (
        tau.true_taus(records(t.products), records(t.neutrino), ak.Array(t.charge), t.mode.name) for t in decays.taus
    )
    np.testing.assert_allclose(tau.spin_weights(*pair).coefficients, decays.coefficients, atol=1e-4)


def test_the_integral_on_arrays_is_the_studys(simulate, card, spectrum):
    pairs = simulate("a1-rho", 200)[0]
    widths = resolutions(pairs, card, "smeared")
    first, second = (
        tau.visible_taus(records(t.pions), t.charge, errors=w.pions, impacts=t.impacts, impact_errors=w.impacts)
        for t, w in zip(pairs.taus, widths.taus, strict=True)
    )
    found = tau.mean_coefficients(first, second, spectrum, missing_pt=pairs.missing_pt, missing_pt_error=12)
    np.testing.assert_array_equal(
        found.coefficients,
        integrate_neutrinos(pairs, widths, spectrum_constraint(spectrum, pairs, widths)).coefficients,
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tau.visible_taus(ak.Array([[[1, 2, 3]], [[1, 2, 3], [4, 5, 6]]]), -1), "as many vectors"),
        (lambda: tau.visible_taus(PIONS * np.nan, -1), "not finite"),
        (lambda: tau.visible_taus(PIONS, -1, "mu"), "no leptonic decay"),
        (lambda: tau.visible_taus(PIONS, -1, impacts=PIONS), "both impacts and impact_errors"),
        (lambda: tau.visible_taus(PIONS, -1, errors=[1, 2]), r"shape \(4, 2, 3\)"),
        (lambda: tau.mean_coefficients(*[tau.visible_taus(PIONS, -1)] * 2, None), "opposite charges"),
    ],
)
def test_bad_arrays_name_the_fix(call, message):
    with pytest.raises(InputError, match=message):
        call()
