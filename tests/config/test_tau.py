import pytest

from yukawalab.config.load import load_study
from yukawalab.config.tau import InputSet
from yukawalab.errors import InputError


def test_without_a_fit_the_main_measurement_is_the_one_with_all_the_inputs():
    spellings = {"a": "pions", "b": "pions+met+ip", "c": "pions+met"}
    measurements = {name: {"detector": "smeared", "inputs": inputs} for name, inputs in spellings.items()}
    study = load_study("tau-cp-paper", {"detector": "lhc-pions-met-ip", "measurements": measurements})
    assert study.main_measurement.inputs is InputSet.WITH_IMPACTS


@pytest.mark.parametrize(
    ("study", "overrides", "message"),
    [
        ("tau-cp", {"channels": ["rho-a1"]}, "choose from pi-pi, rho-pi, rho-rho, a1-pi, a1-rho"),
        ("tau-cp", {"channels": ["a1-a1", "a1-a1"]}, "listed twice"),
        ("tau-cp", {"current": "cleo"}, "'std', 'alt', 'bbr' or 'rchl'"),
        ("tau-cp", {"channels": ["a1_1p-rho"]}, "drop rchl"),
        ("tau-cp", {"detector": "lhc-pions"}, "needs detector.missing_pt"),
        ("tau-cp", {"fit.measurement": "all"}, "exact, pions, met, full"),
        ("tau-cp-paper", {"channels": ["pi-pi"]}, "use tau-cp"),
    ],
)
def test_bad_settings_name_the_fix(study, overrides, message):
    with pytest.raises(InputError, match=message):
        load_study(study, overrides)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ({"a": {}}, r"samples\.a\.spin"),
        ({"a": {"spin": "correlated"}}, "set phi_degrees"),
        (
            {"a": {"spin": "uncorrelated"}, "b": {"spin": "uncorrelated", "channels": ["a1-a1"]}},
            "another sample has a1-a1",
        ),
        ({"a": {"spin": "uncorrelated", "channels": ["a1_1p-pi"]}}, "add a1_1p-pi to the channels"),
        ({"a": {"spin": "uncorrelated", "reconstructed": True, "tauspinner_degrees": 90.0}}, "between even and odd"),
    ],
)
def test_a_sample_must_declare_itself(samples, message):
    with pytest.raises(InputError, match=message):
        load_study("tau-cp", {"samples": {name: {"files": ["x"]} | each for name, each in samples.items()}})
