"""Studies that train and fit on the user's files."""

import math

import numpy as np
import pytest

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.simulation import observe
from yukawalab.analyses.tau_cp.files.samples import NO_WEIGHT, tauspinner_coefficients
from yukawalab.analyses.tau_cp.fit.mixing_angle import harmonics
from yukawalab.config.tau import Selection
from yukawalab.errors import InputError
from yukawalab.events.shards import read_columns, write_columns
from yukawalab.tau import decay_higgs, spin_weights, true_taus

LEAN = {
    "channels": ["a1-rho"],
    "paper.feature_sets": [],
    "measurements": {"full": {"detector": "smeared", "inputs": "pions+met+ip"}},
    "paper.detectors": ["smeared"],
    "other_currents": ["alt"],
    "sizes.integral_samples": 16,
    "sizes.toys": 200,
    "sizes.training_events": 2000,
    "sizes.validation_events": 1000,
}


@pytest.fixture(scope="module")
def truth(higgs):
    """Uncorrelated, with the ρ first and in both charge orders."""
    rng, events = np.random.default_rng(3), 24_000
    decays = decay_higgs("rho-a1", np.resize(higgs, (events, 4)), rng.choice([-1, 1], events), rng)
    return table.truth_columns(decays.taus, decays.vertices) | table.named(table.COEFFICIENTS, decays.coefficients)


@pytest.fixture
def study_of(run, tmp_path):
    def ran(parts, overrides=LEAN, **sample):
        for index, columns in enumerate(parts):
            write_columns(tmp_path / f"in-{index}.parquet", columns)
        sample["files"] = [str(tmp_path / "in-*.parquet")]
        return run("tau-cp", tmp_path / "run", overrides | {"samples": {"<b>mine": sample}})

    return ran


def one(result, name, **values):
    (row,) = [row for row in result.tables[name] if values.items() <= row.items()]
    return row


def assert_as_generated(result, best):
    labels = {"channel": "a1-rho", "method": "best", "inputs": "pions+met+ip"}
    for name, value, error, more in (
        ("auc", "auc", "stat_error", {"current": "std"}),
        ("mixing_angle", "sigma_degrees", "error", {}),
    ):
        ours, generated = (one(each, name, **labels, **more) for each in (result, best))
        assert ours[value] == pytest.approx(generated[value], abs=3.5 * math.hypot(ours[error], generated[error]))
        assert ours[error] < 0.1 * ours[value]


@pytest.mark.whole_run
def test_a_sample_generated_at_an_angle_is_reweighted_to_every_other(truth, study_of, best):
    spin = table.stacked(truth, table.COEFFICIENTS) @ harmonics(math.radians(30))
    kept = table.take(truth, 2 * np.random.default_rng(1).random(len(spin)) < spin)
    columns = {name: values for name, values in kept.items() if name.startswith("true_") and "vertex" not in name}
    result = study_of(
        [table.take(columns, slice(start, None, 2)) for start in (0, 1)], spin="correlated", phi_degrees=30.0
    )
    assert_as_generated(result, best)
    assert not (result.directory / "events/a1-rho/truth").exists()
    assert one(result, "files")["events"] == len(kept["c0"])
    events = read_columns(sorted((result.directory / "events/a1-rho/read").glob("train*")))
    means = np.average(table.stacked(events, table.COEFFICIENTS), axis=0, weights=events["weight"])
    np.testing.assert_allclose(means, [1, 0, 0], atol=0.06)
    assert "<b>mine" not in result.report.read_text()


@pytest.mark.whole_run
def test_a_skimmed_ntuple_with_tauspinner_and_negative_weights(truth, card, study_of, best):
    events = observe(truth, "rho-a1", card, "smeared", Selection(), seed=1)
    c0, c_cos, c_sin = (events.pop(name) for name in table.COEFFICIENTS)
    spin = {
        "weight_even": c0 + c_cos,
        "weight_odd": c0 - c_cos,
        "weight_mixed": c0 + c_cos / 2 - c_sin * math.sqrt(0.75),
    }
    events |= spin | {"weight": np.full(len(c0), 0.25)}
    # Events with even and odd exchanged, and their negative twins: they cancel only if weights count.
    wrong = events | {
        "weight_even": spin["weight_odd"],
        "weight_odd": spin["weight_even"],
        "weight": np.full(len(c0), 0.1),
    }
    broken = table.take(events, slice(7)) | {"weight": np.full(7, np.nan)}
    parts = [events, wrong, wrong | {"weight": -wrong["weight"]}, broken]
    overrides = {key: value for key, value in LEAN.items() if key != "paper.detectors"}
    overrides["measurements"] = LEAN["measurements"] | {"exact": {"detector": "exact", "inputs": "pions"}}
    sample = {"spin": "uncorrelated", "reconstructed": True, "tauspinner_degrees": 30.0}
    result = study_of(parts, overrides, **sample, sum_weights={"a1-rho": 0.25 * len(truth["c0"])})
    assert_as_generated(result, best)
    assert {row["detector"] for row in result.tables["auc"]} == {"smeared"}
    assert one(result, "files", outcome=NO_WEIGHT)["events"] == 7
    assert one(result, "samples", split="test")["acceptance"] == pytest.approx(0.6, abs=0.04)
    assert "no such variations" in result.report.read_text()
    test, training = (
        read_columns([result.directory / f"events/a1-rho/smeared/{split}-0.parquet"]) for split in ("test", "training")
    )
    assert not set(test["tau1_pi1_px"] + 1j * test["tau1_pi1_py"]) & set(
        training["tau1_pi1_px"] + 1j * training["tau1_pi1_py"]
    )


def test_the_sign_of_tauspinners_angle_on_one_of_its_own_events():
    """A ρ-ρ record printed in github.com/klasocha/HiggsCP, whose weight is that of 2θ = 0.2."""
    minus = true_taus(
        [[[9.202453, -12.449674, 11.851361], [2.615191, -3.487638, 3.806448]]], [[2.816050, -4.370471, 3.219078]], -1
    )
    plus = true_taus(
        [[[12.849713, 76.012524, 309.442587], [1.817029, 11.847960, 46.472940]]], [[3.739119, 20.131053, 80.055826]], 1
    )
    (ours,) = spin_weights(minus, plus).coefficients
    weights = {"weight_even": ours[0] + ours[1], "weight_odd": ours[0] - ours[1], "weight_mixed": np.array(1.558204)}
    np.testing.assert_allclose(tauspinner_coefficients(weights, math.degrees(0.1))[0], ours, atol=0.005)
    assert ours[2] < -0.015


@pytest.mark.whole_run
def test_a_tuple_weight_is_no_event_weight(samples, run, tmp_path):
    sample = {"files": [str(samples / "tauola-a1-a1*")], "spin": "uncorrelated"}
    settings = {
        "channels": ["a1-a1"],
        "paper.feature_sets": ["phi+y"],
        "paper.detectors": ["exact"],
        "sizes.validation_events": 7000,
    }
    result = run("tau-cp-paper", tmp_path, settings | {"samples": {"tuple": sample}})
    events = read_columns(sorted((tmp_path / "events/a1-a1/read").iterdir()), ["weight"])
    assert events["weight"].tolist() == [1] * 298
    assert one(result, "auc", method="oracle")["auc"] == pytest.approx(0.78, abs=0.06)
    with pytest.raises(InputError, match="uncorrelated taus"):
        run(
            "tau-cp-paper",
            tmp_path,
            settings | {"samples": {"tuple": sample | {"spin": "correlated", "phi_degrees": 0.0}}},
        )


@pytest.mark.whole_run
def test_files_without_the_channel_or_the_spin_say_so(truth, card, study_of):
    with pytest.raises(InputError, match="too few a1-a1 events"):
        study_of([table.take(truth, slice(100))], LEAN | {"channels": ["a1-a1"]}, spin="uncorrelated")
    events = observe(table.take(truth, slice(100)), "rho-a1", card, "smeared", Selection(), seed=1)
    with pytest.raises(InputError, match="says nothing of the taus' spin"):
        study_of([{name: events[name] for name in events if name != "c0"}], spin="uncorrelated", reconstructed=True)
