import runpy
from pathlib import Path

import numpy as np
import pytest

from yukawalab.analyses.tau_cp.columns import UNUSABLE
from yukawalab.analyses.tau_cp.estimators.estimation import estimate
from yukawalab.analyses.tau_cp.resources import needs
from yukawalab.analyses.tau_cp.trained import chosen_models, trained_models
from yukawalab.config.load import load_study
from yukawalab.errors import InputError
from yukawalab.events.shards import read_columns
from yukawalab.formats.rows import OK

pytestmark = pytest.mark.whole_run


def one(rows, **values):
    (row,) = [row for row in rows if values.items() <= row.items()]
    return row


def test_the_paper_study_gives_both_tables_and_four_figures(paper):
    networks = [row for row in paper.tables["auc"] if row["method"] == "paper-nn"]
    # Four currents on exact pions, smeared pions, and the smeared-trained network on exact ones.
    assert len(networks) == 2 * 2 * 6
    assert all(0.47 < row["auc"] < 0.62 and 0 < row["stat_error"] < 0.02 for row in networks)
    smeared = one(networks, channel="a1-rho", inputs="phi+y", detector="smeared")
    assert 0 < smeared["syst_error"] < smeared["stat_error"]
    assert one(paper.tables["auc"], channel="a1-a1", method="oracle", detector="exact")["auc"] == pytest.approx(
        0.78, abs=0.01
    )
    for name in (
        "tables/table-1.tex",
        "tables/table-2.tex",
        *(f"figures/figure-{number}.pdf" for number in "1234"),
    ):
        assert (paper.directory / name).stat().st_size > 300
    assert "0.5819" in paper.report.read_text()


def test_more_inputs_measure_the_angle_better(best):
    def sigma(method, inputs):
        return one(best.tables["mixing_angle"], channel="a1-rho", method=method, inputs=inputs, detector="smeared")[
            "sigma_degrees"
        ]

    full = "pions+met+ip"
    assert sigma("oracle", "true neutrinos") < sigma("best", full) < sigma("polarimetric-vertex", full)
    assert sigma("best", full) < sigma("network", full) * 1.02 < sigma("best", "pions") < sigma("acoplanarity", "pions")


def test_lone_pions_need_their_impact_parameters(best):
    rows = [row for row in best.tables["mixing_angle"] if (row["channel"], row["detector"]) == ("pi-pi", "smeared")]
    blind = one(rows, method="best", inputs="pions")
    assert blind["sigma_degrees"] is None
    assert "too few" in blind["status"]
    limit = one(rows, method="best", inputs="pions+met+ip")["sigma_degrees"]
    assert one(rows, method="impact-parameter")["sigma_degrees"] == pytest.approx(limit, rel=0.15)


def test_the_scan_and_the_toys_agree_with_the_information(best):
    sigma = one(best.tables["mixing_angle"], channel="combined", method="best", inputs="pions+met+ip")["sigma_degrees"]
    interval = one(best.tables["intervals"], channel="combined")
    assert interval["statistical_degrees"] == pytest.approx(sigma, rel=0.05)
    assert (interval["down_degrees"] + interval["up_degrees"]) / 2 >= interval["statistical_degrees"]
    assert {row["data"] for row in best.tables["toys"]} == {
        "nominal",
        "resolutions",
        "tracker_twist",
        "rchl",
        "alt",
        "bbr",
    }
    for toy in best.tables["toys"]:
        assert abs(toy["bias_degrees"]) < 4 * toy["bias_degrees_error"]
        assert toy["spread_degrees"] == pytest.approx(sigma, rel=0.25)
    assert "no background" in best.report.read_text()


def events_and_models(result):
    events = read_columns([result.directory / "events/a1-rho/smeared/test-0.parquet"])
    models = [
        by_channel for name, by_channel in trained_models(result.directory).items() if name.trained_on == "smeared"
    ]
    return {name: values[:200].copy() for name, values in events.items()}, [each["a1-rho"] for each in models]


def test_no_model_sees_the_truth(best, paper):
    rng = np.random.default_rng(1)
    for result in (best, paper):
        events, models = events_and_models(result)
        truth = [name for name in events if not name.startswith(("tau", "met_"))]
        assert {"c0", "c_cos", "c_sin", "higgs_id"} <= set(truth)
        scrambled = events | {name: rng.permutation(events[name]) for name in truth}
        for model in models:
            expected = estimate(events, model)["score"]
            assert expected.std() > 0
            np.testing.assert_array_equal(estimate(scrambled, model)["score"], expected)


def test_the_samples_share_no_higgs_boson(best):
    momenta = [read_columns([path])["pz"] for path in (best.directory / "events/higgs").iterdir()]
    assert len(momenta) == 3
    assert len(np.unique(momenta)) > 0.99 * np.size(momenta)


def test_bad_rows_keep_their_place_and_get_a_reason(best):
    events, models = events_and_models(best)
    broken = {name: values.copy() for name, values in events.items()}
    broken["tau2_pi1_pz"][3], broken["tau1_charge"][5] = np.nan, 0
    for model in models:
        clean, found = estimate(events, model), estimate(broken, model)
        assert np.flatnonzero(found["status"] == UNUSABLE).tolist() == [3, 5]
        assert np.isnan(found["score"][[3, 5]]).all()
        assert found["status"][0] == OK
        np.testing.assert_allclose(found["c_sin"][6:], clean["c_sin"][6:], atol=1e-5)


def test_a_missing_input_is_named(best):
    events = events_and_models(best)[0]
    del events["tau1_pi2_ip_y"]
    with pytest.raises(InputError, match="no column tau1_pi2_ip_y"):
        estimate(events, chosen_models(load_study("tau-cp"), best.directory, None)[1]["a1-rho"])


def test_the_estimate_of_the_disk_is_on_the_safe_side_and_near(best, paper):
    for result in (best, paper):
        used = sum(path.stat().st_size for path in result.directory.rglob("*") if path.is_file())
        assert used < needs(load_study(result.directory / "study.toml")).disk_bytes < 3 * used


def test_a_run_that_no_disk_holds_is_refused_at_the_start(run, tmp_path):
    with pytest.raises(InputError, match="needs about"):
        run("tau-cp", tmp_path, {"sizes.training_events": 10**13})
    assert not (tmp_path / "events").exists()


def test_cuts_that_leave_nothing_stop_the_run_before_training(run, tmp_path):
    with pytest.raises(InputError, match="loosen the cuts"):
        run("tau-cp-paper", tmp_path, {"channels": ["rho-rho"], "selection.tau_pt": 2000})
    assert not (tmp_path / "models").exists()


def test_taus_that_pythia_decayed_give_their_angle(best):
    script = runpy.run_path(str(Path(__file__).parents[3] / "validation" / "tau_pythia_closure.py"))
    assert script["main"](best.directory, 2000)
