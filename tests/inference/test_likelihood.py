"""The likelihood of a template against closed forms and pyhf, and its workspace and datacard."""

import numpy as np
import pyhf
import pytest
import uproot
from pyhf_fits import pyhf_deviance, pyhf_error

from yukawalab.inference.counting import upper_limit
from yukawalab.inference.datacard import write_datacard
from yukawalab.inference.likelihood import Likelihood
from yukawalab.inference.templates import Parameter, Template, Term, counting_template
from yukawalab.inference.workspace import workspace

MU = (Parameter("mu"),)
SIGNAL = np.array([5.0, 20, 40])
REST = np.array([900.0, 300, 80])
TEMPLATE = Template(
    [
        Term("signal", SIGNAL, MU, variances=SIGNAL / 10),
        Term("rest", REST, (), {"rate": 0.05}, {"tilt": REST * [-0.02, 0.0, 0.06]}, variances=REST / 10),
    ]
)
SPEC = workspace({"events": TEMPLATE}, "mu", "toy")


def test_one_bin_has_the_closed_form_error():
    likelihood = Likelihood(counting_template("mu", "signal", 100.0, 300.0))
    assert likelihood.errors(["mu"]) == pytest.approx([np.sqrt(400) / 100])


def test_in_one_bin_each_impact_is_the_change_of_the_count_over_the_signal():
    signal = Term("signal", np.array([100.0]), MU, shifts={"shape": np.array([7.0])})
    rest = Term("rest", np.array([300.0]), normalisations={"rate": 0.05}, variances=np.array([16.0]))
    likelihood = Likelihood(Template([signal, rest]))
    impacts = {nuisance: likelihood.impact(nuisance, ["mu"]).item() for nuisance in likelihood.nuisances}
    assert impacts == pytest.approx({"shape": 0.07, "rate": 3 * np.log(1.05), "mc_statistics": 0.04})
    assert likelihood.errors(["mu"]) == pytest.approx([np.hypot.reduce([0.2, *impacts.values()])])


def test_the_error_is_pyhfs():
    assert Likelihood(TEMPLATE).errors(["mu"]) == pytest.approx([pyhf_error(SPEC, "mu")], rel=1e-5)


def test_the_profile_of_data_that_pull_the_nuisances_is_pyhfs():
    counts = np.array([1010.0, 310, 150])
    likelihood = Likelihood(TEMPLATE)
    ours = likelihood.fit(counts, {"mu": 0.3}).deviance - likelihood.fit(counts).deviance
    assert ours == pytest.approx(pyhf_deviance(SPEC, {"mu": 0.3}, counts) - pyhf_deviance(SPEC, {}, counts), rel=1e-4)


def test_a_fit_that_empties_a_bin_says_so():
    likelihood = Likelihood(counting_template("mu", "signal", 2.0, 1.0))
    assert likelihood.fit(np.array([0.0])).has_empty_bin
    assert not likelihood.fit(np.array([1.0])).has_empty_bin


def test_the_limit_is_pyhfs_cls_limit():
    likelihood = Likelihood(TEMPLATE)
    model = pyhf.Workspace(SPEC).model()
    data = [*TEMPLATE.expected({"mu": 0.0}), *model.config.auxdata]
    bounds = [
        (0, 10) if name == "mu" else b
        for name, b in zip(model.config.par_names, model.config.suggested_bounds(), strict=True)
    ]
    _, expected = pyhf.infer.hypotest(
        likelihood.upper_limit("mu"), data, model, par_bounds=bounds, return_expected=True
    )
    assert expected == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize(("signal", "background"), [(1.2, 4000.0), (150.0, 5000.0), (2.0, 6.0)])
def test_counting_and_the_fit_have_one_limit(signal, background):
    fitted = Likelihood(counting_template("mu", "signal", signal, background)).upper_limit("mu")
    assert upper_limit(signal, background) == pytest.approx(fitted, rel=1e-3)


def test_every_channel_of_a_datacard_has_a_background(tmp_path):
    """Combine's parser refuses a channel in which no process has a positive number."""
    signal_only = Template([Term("signal", np.array([5.0, 20]), MU), Term("rest", np.zeros(2))])
    write_datacard(tmp_path, workspace({"events": signal_only}, "mu", "toy"), [])
    lines = (tmp_path / "datacard.txt").read_text().splitlines()
    assert {"process signal no_background", "process 0 1"} <= set(lines)
    with uproot.open(tmp_path / "shapes.root") as shapes:
        assert 0 < shapes["events/no_background"].values().sum() < 1e-6


def test_the_fit_finds_the_strength_of_asimov_data():
    assert Likelihood(TEMPLATE).fit(TEMPLATE.expected({"mu": 2.5})).values["mu"] == pytest.approx(2.5, abs=1e-4)


def test_the_datacard_holds_the_workspace(tmp_path):
    write_datacard(tmp_path, SPEC, [])
    lines = (tmp_path / "datacard.txt").read_text().splitlines()
    assert {"process signal rest", "process 0 1", "rate lnN - 0.952381/1.05", "tilt shape - 1"} <= set(lines)
    with uproot.open(tmp_path / "shapes.root") as shapes:
        assert shapes["events/data_obs"].values() == pytest.approx([905, 320, 120])
        assert shapes["events/rest_tiltUp"].values() == pytest.approx([882, 300, 84.8])
        assert shapes["events/rest"].variances() == pytest.approx([90, 30, 8])
