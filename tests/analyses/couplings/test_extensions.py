"""A variable, a method and a channel each need one file, in `couplings_toys`, and one line, patched in here."""

import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

import yukawalab
from yukawalab import InputError, YukawalabError
from yukawalab.analyses.couplings.catalogue import channel_of, methods_of
from yukawalab.analyses.couplings.channels.nunu.channel import FURTHER_VARIABLES
from yukawalab.analyses.couplings.channels.variable_set import rescaled
from yukawalab.analyses.couplings.features import TRUE_HIGGS_DECAY
from yukawalab.config.dijet_catalogue import CHANNELS, METHODS
from yukawalab.config.load import load_study
from yukawalab.events.shards import read_columns
from yukawalab.learning.stored import model_notes

SMALL = {
    "sizes.events": 1500,
    "sizes.shard_events": 250,
    "sizes.network_epochs": 3,
    "importance_sampling": False,
    "processes.zh.share": 0.4,
    "processes.zz.share": 1.5,
} | {f"processes.{name}.enabled": False for name in ("ww_fusion", "ww", "qq", "enuw", "eez")}
SIGNAL_SHARD = "events/variables/zh.bb/0000.parquet"


def small_run(folder, settings):
    return yukawalab.run("dijet-paper", folder, scale="quick", overrides=SMALL | settings, workers=1)


def by_method(run):
    return {row["method"]: row for row in run.tables["selections"]}


@pytest.fixture
def with_toy_variable(monkeypatch):
    extended = [*FURTHER_VARIABLES, "couplings_toys.variable:Hardest"]
    monkeypatch.setattr("yukawalab.analyses.couplings.channels.nunu.channel.FURTHER_VARIABLES", extended)


def test_a_variable_follows_the_energy_scale_by_its_declaration(with_toy_variable):
    channel = channel_of(load_study("dijet"))
    ones = {variable.name: np.ones(1) for variable in channel.measured}
    columns = rescaled(ones, channel.variable_sets, 1.1, 250)
    assert (columns["true_hardest"], columns["p_hardest"]) == (1.1, 1.0)


@pytest.mark.whole_run
def test_a_new_variable_reaches_the_preselection(with_toy_variable, tmp_path):
    run = small_run(tmp_path, {"methods": ["best"]})
    inputs = model_notes(run.directory / "models/best.0.safetensors")["settings"]["inputs"]
    assert inputs[-2:] == ["true_hardest", "p_hardest"]
    assert 5 < np.median(read_columns([run.directory / SIGNAL_SHARD])["true_hardest"]) < 40


@pytest.mark.whole_run
def test_a_new_method_is_trained_reported_applied_and_exported(monkeypatch, tmp_path):
    name = "cuts+bdt-but-neither"
    monkeypatch.setitem(METHODS, name, "couplings_toys.method:linear")
    run = small_run(tmp_path / "run", {"methods": ["cuts", name]})
    selected = by_method(run)[name]
    assert selected["signal"] / selected["background"] > 0.1  # 0.046 before any selection
    assert name in run.report.read_text(encoding="utf-8")

    source = run.directory / SIGNAL_SHARD
    scores = read_columns([yukawalab.apply(run.directory, source, tmp_path / "scores.parquet").path])["score"]
    yukawalab.export(run.directory, tmp_path / "exported")
    session = onnxruntime.InferenceSession(tmp_path / f"exported/{name}.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    inputs = np.stack(list(read_columns([source], names).values()), axis=1, dtype=np.float32)
    assert session.run(None, {"inputs": inputs})[0][:, 0] == pytest.approx(scores, abs=1e-4)


@pytest.mark.whole_run
def test_a_new_channel_has_its_own_variables_cuts_and_report(monkeypatch, tmp_path):
    monkeypatch.setitem(CHANNELS, "mumu", "couplings_toys.channel:mumu")
    settings = {
        "channel": "mumu",
        "methods": ["cuts", "fcnn", "best"],
        "processes.zh.z_decays": "all",
        "processes.zh.pythia": ["HiggsSM:ffbar2HZ = on", "23:onMode = off", "23:onIfAny = 13"],
    }
    run = small_run(tmp_path, settings)
    flow = {(row["cut"], row["process"]): row["events"] for row in run.tables["cut_flow"]}
    assert flow["heavy rest", "zh"] > 0.6 * flow["none", "zh"]
    assert flow["heavy rest", "zz"] < 0.1 * flow["none", "zz"]
    assert set(by_method(run)) == {"cuts", "fcnn", "best"}
    inputs = model_notes(run.directory / "models/best.0.safetensors")["settings"]["inputs"]
    assert inputs == ["muon_pair", "rest", "count"]
    report = run.report.read_text(encoding="utf-8")
    assert "e+e- → μμH" in report
    assert "ννH" not in report


def test_a_method_names_the_variable_that_a_channel_lacks(monkeypatch):
    monkeypatch.setitem(CHANNELS, "mumu", "couplings_toys.channel:mumu")
    with pytest.raises(InputError, match="fcnn-recoil needs the variable m_recoil"):
        methods_of(load_study("dijet", {"channel": "mumu"}))


def test_no_classifier_takes_truth_whatever_its_name():
    (fcnn,) = methods_of(load_study("dijet-paper", {"methods": ["fcnn"]}))
    disguised = replace(TRUE_HIGGS_DECAY, name="m_harmless")
    with pytest.raises(YukawalabError, match="m_harmless is not measured"):
        replace(fcnn.classifier, inputs=(*fcnn.classifier.inputs, disguised))
