import importlib
from pathlib import Path

import numpy as np
import pytest

from yukawalab import api
from yukawalab.analyses.tau_cp.estimators import registry
from yukawalab.analyses.tau_cp.trials import trials_of
from yukawalab.config.load import load_study
from yukawalab.errors import InputError
from yukawalab.events.shards import read_columns

ONE_MEASUREMENT = {
    "channels": ["rho-rho"],
    "paper.feature_sets": [],
    "paper.detectors": ["smeared"],
    "measurements": {"pions": {"detector": "smeared", "inputs": "pions"}},
    "fit.measurement": "pions",
    "sizes.higgs_momenta": 500,
    "sizes.training_events": 1000,
    "sizes.validation_events": 1000,
    "sizes.integral_samples": 4,
    "sizes.toys": 20,
}


@pytest.mark.whole_run
def test_a_new_method_needs_one_file_and_one_line(run, read, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    toy = importlib.import_module("toy_method").Toy()
    monkeypatch.setattr(registry, "OUR_METHODS", (*registry.OUR_METHODS, toy))

    result = run("tau-cp", tmp_path / "run", ONE_MEASUREMENT)
    sigma = {row["method"]: row["sigma_degrees"] for row in result.tables["mixing_angle"]}
    assert sigma["toy"] == pytest.approx(sigma["acoplanarity"], rel=0.1)
    assert ">toy</td>" in result.report.read_text()

    events = result.directory / "events/rho-rho/smeared/test-0.parquet"
    scores = read(api.apply(result.directory, events, tmp_path / "scores.parquet", model="toy"))
    assert np.corrcoef(scores["score"], read_columns([events])["c_cos"])[0, 1] > 0.2


def test_each_method_has_a_name_of_its_own():
    assert [registry.method_named(method.name) for method in registry.all_methods()] == registry.all_methods()
    with pytest.raises(InputError, match="the method 'newer', which this version lacks"):
        registry.method_named("newer")


def test_todays_methods_run_where_they_have_exactly_their_inputs():
    def planned(channel):
        models = registry.models_of(load_study("tau-cp"), channel)
        return {str(model.name) for model in models if model.method in registry.TODAYS_METHODS}

    with_impacts = {"impact-parameter:pions+met+ip:smeared", "polarimetric-vertex:pions+met+ip:smeared"}
    without = {"acoplanarity:pions:exact", "acoplanarity:pions:smeared", "polarimetric-collinear:pions+met:smeared"}
    assert planned("rho-pi") == with_impacts
    assert planned("a1-rho") == with_impacts | without


def test_one_model_is_fitted():
    study = load_study("tau-cp", {"fit.measurement": "met"})
    trials = [trial for model in registry.models_of(study, "a1-rho") for trial in trials_of(study, model)]
    assert [str(trial.model.name) for trial in trials if trial.scope.likelihood] == ["best:pions+met:smeared"]
