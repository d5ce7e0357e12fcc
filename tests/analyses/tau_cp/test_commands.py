"""`apply`, `features` and `export` with a finished run."""

import json
import math
import re

import numpy as np
import onnxruntime
import pyhf
import pytest
import uproot

from yukawalab import api
from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.best import BEST
from yukawalab.analyses.tau_cp.estimators.estimation import NO_EXACT_SOLUTION, StoredModel, estimate
from yukawalab.analyses.tau_cp.files.events import OTHER_CHANNEL
from yukawalab.analyses.tau_cp.fit.mixing_angle import bin_index
from yukawalab.errors import InputError
from yukawalab.events.shards import read_columns, write_columns
from yukawalab.inference.auc import weighted_auc

pytestmark = pytest.mark.whole_run


def best_model(result, channel):
    return StoredModel(BEST, result.directory / f"models/{channel}/smeared/best.pions+met+ip.safetensors")


def shard(result, channel="a1-rho", folder="smeared"):
    return result.directory / f"events/{channel}/{folder}/test-0.parquet"


@pytest.fixture
def ntuple(best):
    events = table.take(read_columns([shard(best)]), slice(300))
    return {name: values for name, values in events.items() if name.startswith(("tau", "met_"))}


@pytest.fixture
def apply(best, tmp_path, read):
    def applied(columns, **options):
        write_columns(tmp_path / "in.parquet", columns)
        return read(api.apply(best.directory, tmp_path / "in.parquet", tmp_path / "out.parquet", **options))

    return applied


def coefficients(columns):
    return table.stacked(columns, table.COEFFICIENTS)


def test_apply_reproduces_the_runs_auc(best, tmp_path, read):
    score = read(api.apply(best.directory, shard(best), tmp_path / "out.parquet"))["score"]
    true = coefficients(read_columns([shard(best)]))
    labels = {"channel": "a1-rho", "method": "best", "inputs": "pions+met+ip", "current": "std"}
    (row,) = (row for row in best.tables["auc"] if labels.items() <= row.items())
    assert weighted_auc(score, true[:, 0] + true[:, 1], true[:, 0] - true[:, 1]) == pytest.approx(row["auc"], abs=1e-5)


def test_rows_of_any_channel_and_order_keep_their_place(best, ntuple, apply):
    swapped = {re.sub("tau([12])_(?!charge)", lambda m: f"tau{3 - int(m[1])}_", name): v for name, v in ntuple.items()}
    swapped["tau1_charge"] = -ntuple["tau1_charge"]
    pions = table.take(read_columns([shard(best, "pi-pi")]), slice(300))
    parts = [ntuple, swapped, pions, ntuple | {"tau1_mode": np.full(300, 1)}, ntuple | {"tau2_mode": np.full(300, -13)}]
    names = ntuple | swapped
    mixed = {name: np.stack([part.get(name, np.full(300, np.nan)) for part in parts], axis=1).ravel() for name in names}
    found = apply(mixed)
    expected = coefficients(estimate(ntuple, best_model(best, "a1-rho")))
    for start in (0, 1):
        np.testing.assert_allclose(coefficients(found)[start::5], expected, atol=1e-5)
    np.testing.assert_allclose(found["score"][2::5], estimate(pions, best_model(best, "pi-pi"))["score"], atol=1e-5)
    for start in (3, 4):
        assert set(found["status"][start::5]) == {OTHER_CHANNEL}
        assert np.isnan(found["score"][start::5]).all()


def test_a_root_ntuple_in_mev_and_cm_without_modes(best, ntuple, apply, tmp_path, read):
    theirs = {
        name.replace("met_x", "MissX"): values.astype(float)
        * (0.1 if "_ip_" in name else 1 if "charge" in name else 1000)
        for name, values in ntuple.items()
        if not name.endswith("_mode")
    }
    with uproot.recreate(tmp_path / "in.root") as file:
        file["taus"] = theirs
    layout = {"tables.momentum_unit": "MeV", "tables.length_unit": "cm", "tables.columns.met_x": "MissX"}
    found = read(api.apply(best.directory, tmp_path / "in.root", tmp_path / "root.parquet", overrides=layout))
    np.testing.assert_allclose(coefficients(found), coefficients(apply(ntuple)), atol=1e-4)


def test_each_event_is_given_its_own_resolutions(ntuple, apply):
    """Errors so large that nothing is measured give the answer of the model without those inputs."""
    is_vague = np.arange(300) % 2 == 1
    errors = [name for name in table.channel_error_names("a1-rho") if name.endswith(("ip_error", "met_error"))]
    found = apply(ntuple | {name: np.where(is_vague, 1e4, np.nan) for name in errors}, model="integral")
    np.testing.assert_array_equal(found["score"][~is_vague], apply(ntuple, model="integral")["score"][~is_vague])
    blind = apply(ntuple, model="integral:pions")
    np.testing.assert_allclose(found["score"][is_vague], blind["score"][is_vague], atol=0.02)


def test_the_cards_own_errors_as_columns_change_nothing(ntuple, apply, card):
    track, neutral = (table.stacked(ntuple, [f"{pion}_p{axis}" for axis in "xyz"]) for pion in ("tau1_pi2", "tau2_pi2"))
    errors = {
        "tau1_pi2_p_error": card.track_inverse_momentum * np.sum(track**2, axis=1),
        "tau1_pi2_theta_error": np.full(300, card.track_theta),
        "tau1_pi2_ip_error": np.hypot(card.impact, card.impact_scattering / np.hypot(*track.T[:2])),
        "tau2_pi2_p_error": card.neutral_relative_et * np.linalg.norm(neutral, axis=1),
        "tau2_pi2_phi_error": np.full(300, card.neutral_phi),
        "tau2_pi2_ip_error": np.zeros(300),  # a π0 has no track
    }
    expected = apply(ntuple)["score"]
    np.testing.assert_allclose(apply(ntuple | errors)["score"], expected, atol=1e-5)
    assert np.std(apply(ntuple | {"tau2_pi2_p_error": errors["tau2_pi2_p_error"] / 5})["score"] - expected) > 0.01
    refused = apply(ntuple | {"met_error": np.array([0.0, -1.0, *[12.0] * 298])})
    assert np.flatnonzero(refused["status"] == table.UNUSABLE).tolist() == [0, 1]


@pytest.mark.parametrize("model", ["best", "integral", "network", "paper-nn", "polarimetric-vertex"])
def test_background_that_fits_no_higgs_mass_gets_a_finite_answer(ntuple, apply, model):
    unrelated = {name: np.roll(v, 1) if name.startswith(("tau2", "met")) else v for name, v in ntuple.items()}
    found = apply(unrelated, model=model)
    assert np.isfinite(coefficients(found)).all()
    assert set(found["status"]) == ({"ok", NO_EXACT_SOLUTION} if model in ("best", "integral") else {"ok"})


def test_a_missing_input_or_model_is_named(ntuple, apply):
    with pytest.raises(InputError, match="best:pions:exact"):
        apply(ntuple, model="bets")
    del ntuple["tau2_pi1_ip_z"]
    with pytest.raises(InputError, match="lacks the column 'tau2_pi1_ip_z'"):
        apply(ntuple)
    assert np.isfinite(apply(ntuple, model="best:pions+met")["score"]).all()


def test_generated_decays_go_through_the_detector_with_the_studys_seed(best, tmp_path, read):
    truth = shard(best, folder="truth")
    first, again, other = (
        read(api.features(truth, "tau-cp", tmp_path / "out.parquet", overrides={"seed": seed})) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first["tau2_pi2_px"], again["tau2_pi2_px"])
    assert not np.array_equal(first["tau2_pi2_px"], other["tau2_pi2_px"])
    assert np.std(first["tau2_pi2_px"] / read_columns([truth])["true_tau2_pi2_px"]) > 0.15
    assert first["selected"].mean() == pytest.approx(0.6, abs=0.05)
    assert not any(name.startswith(("true_", "c_")) for name in first)


def test_tuple_files_are_scored_and_other_beams_refused(paper, samples, tmp_path, read):
    files = samples / "tauola-*"
    found = read(api.features(files, "tau-cp-paper", tmp_path / "out.parquet"))
    assert set(found["status"]) == {"ok"}
    assert np.isfinite(found["m_tau2_a1"]).sum() == (found["tau2_mode"] == 10).sum() == 298
    assert not api.apply(paper.directory, files, tmp_path / "out.csv").failures
    with pytest.raises(InputError, match="needs p p"):
        api.features(samples / "edm4hep-winter2023-higgs.root", "tau-cp", tmp_path / "out.csv")
    with pytest.raises(InputError, match=r"set production\.energy"):
        api.features(
            samples / "delphes-pp-ttbar.root", "tau-cp", tmp_path / "out.csv", overrides={"production.energy": 27000.0}
        )


@pytest.fixture(scope="module")
def exported(best, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    api.export(best.directory, folder)
    return folder


@pytest.mark.parametrize("model", ["network:pions+met+ip", "paper-nn:phi+4vec+y+m", "best:pions+met"])
def test_onnx_on_the_named_inputs_gives_what_apply_gives(best, exported, ntuple, apply, tmp_path, read, model):
    expected = apply(ntuple, model=model)
    if model.startswith("best"):
        columns = apply(ntuple, model="integral:pions+met")
    else:
        columns = read(api.features(tmp_path / "in.parquet", best.directory / "study.toml", tmp_path / "x.parquet"))
    session = onnxruntime.InferenceSession(exported / f"a1-rho/{model.replace(':', '.')}.smeared.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    (found,) = session.run(None, {"inputs": table.stacked(columns, names).astype(np.float32)})
    np.testing.assert_allclose(found, coefficients(expected), atol=1e-4)


def test_the_pyhf_workspace_gives_the_runs_scan(best, exported):
    workspace = pyhf.Workspace(json.loads((exported / "workspace.json").read_text()))
    model, card = workspace.model(), (exported / "datacard.txt").read_text()
    formulas = dict(re.findall(r"^(mu_\w+) rateParam \* \w+ (\S+) phi$", card, re.MULTILINE))

    def deviance(degrees):
        start, fixed = model.config.suggested_init(), model.config.suggested_fixed()
        for name, formula in formulas.items():
            index = model.config.par_slice(name).start
            start[index], fixed[index] = (
                eval(formula.replace("@0", f"{math.radians(degrees)}"), vars(math).copy()),
                True,
            )
        return pyhf.infer.mle.fit(workspace.data(model), model, start, fixed_params=fixed, return_fitted_val=True)[1]

    scan = {row["phi_degrees"]: row["deviance"] for row in best.tables["scan"] if row["channel"] == "combined"}
    for degrees in (-3, 5, 30):
        assert deviance(degrees) - deviance(0) == pytest.approx(scan[degrees], rel=0.03)
    with uproot.open(exported / "shapes.root") as shapes:
        assert sum(shapes[f"{name}/even"].values().sum() for name in ("pi_pi", "a1_rho")) == pytest.approx(1000)


def test_the_exported_bins_put_events_where_the_templates_have_them(best, exported):
    events, bins = read_columns([shard(best)]), json.loads((exported / "bins.json").read_text())["a1_rho"]
    predicted = coefficients(estimate(events, best_model(best, "a1-rho")))
    index = np.array(bins["bins"])[bin_index(predicted, np.array(bins["ring_edges"]))]
    counts = np.bincount(index, events["c0"] + events["c_sin"])
    with uproot.open(exported / "shapes.root") as shapes:
        mixed = shapes["a1_rho/mixed"].values()
    np.testing.assert_allclose(counts / counts.sum(), mixed / mixed.sum(), atol=5e-4)
