"""One tiny run with every method, and the commands that work on it."""

import json
import shutil

import awkward as ak
import numpy as np
import onnxruntime
import pyarrow.parquet as pq
import pytest
from pyarrow import csv
from pyhf_fits import pyhf_error

import yukawalab
from yukawalab import InputError, dijet
from yukawalab.config.load import load_run
from yukawalab.config.write import to_toml
from yukawalab.events.schema import Kind
from yukawalab.events.shards import count_rows, read_columns, read_events

pytestmark = pytest.mark.whole_run

METHODS = ["cuts", "bdt", "fcnn", "cnn", "cuts+fcnn", "cnn-4-colours", "cnn-turned", "fcnn-recoil", "best"]
LABEL = r"<b>W_W</b> $\frac{ 100%"
COLUMNS = {
    "cut_flow": "cut process events events_error",
    "selections": "method signal signal_error background background_error significance significance_error",
    "couplings": "method decay value error with_systematics",
    "tagging": "flavour against mistag efficiency error",
}


@pytest.fixture(scope="module")
def settings(tiny):
    return tiny["dijet"] | {
        "scale": "quick",
        "methods": METHODS,
        # At this size the bb category is supported only with more ννbb events, and without the heavy ones of qq.
        "processes.zz.share": 2,
        "processes.qq.enabled": False,
        "processes.two_photon.enabled": False,
        "processes.ww.label": LABEL,
        "processes.tautau.enabled": False,
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory, settings):
    return yukawalab.run("dijet", tmp_path_factory.mktemp("dijet"), overrides=settings, workers=1)


@pytest.fixture(scope="module")
def exported(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    yukawalab.export(run.directory, folder)
    return folder


def find(rows, **labels):
    (row,) = (row for row in rows if labels.items() <= row.items())
    return row


def test_the_tables_have_their_columns_and_nulls_their_reasons(run):
    stored = json.loads((run.directory / "results.json").read_text(encoding="utf-8"))
    assert (stored["format"], stored["tables"]) == (1, run.tables)
    for name, columns in COLUMNS.items():
        assert all(set(columns.split()) <= set(row) for row in run.tables[name])
    assert all((row["value"] is None) == (row["status"] != "ok") for row in run.tables["couplings"])


def test_the_results_make_sense(run):
    significance = {row["method"]: row["significance"] for row in run.tables["selections"]}
    assert 35 < significance["cuts"] < significance["best"] < 117  # the ceiling with no background
    assert find(run.tables["tagging"], flavour="b", against="light", mistag=0.1)["efficiency"] > 0.9
    bottom = find(run.tables["couplings"], method="best", decay="bb")
    assert 0.011 < bottom["value"] < bottom["with_systematics"] < 0.1
    for row in run.tables["injection"]:
        assert abs(row["fitted"] - row["injected"]) < 4 * row["error"]


def test_a_label_stays_text(run):
    assert "&lt;b&gt;W_W" in run.report.read_text(encoding="utf-8")
    assert r"\frac" not in (run.directory / "tables/cut_flow.tex").read_text(encoding="utf-8")


def test_a_new_luminosity_redoes_only_the_fit(run, tmp_path):
    copy = shutil.copytree(run.directory, tmp_path / "copy")

    def ages():
        return {
            path: path.stat().st_mtime_ns
            for name in ("events", "models")
            for path in (copy / name).rglob("*.*")
            if path.is_file()
        }

    before = ages()
    again = yukawalab.run(copy / "study.toml", copy, overrides={"luminosity_inv_fb": 1000}, until="fit")
    assert ages() == before
    assert not (copy / "report.html").exists()  # it showed the old luminosity
    assert (again.earlier / "report.html").read_bytes() == run.report.read_bytes()
    signals = [find(result.tables["selections"], method="cuts")["signal"] for result in (run, again)]
    assert signals[1] == pytest.approx(4 * signals[0])


@pytest.mark.parametrize("model", [None, "bdt", "cnn", "cnn-turned", "cuts+fcnn"])
def test_apply_scores_signal_above_background(run, tmp_path, model):
    means = []
    for sample in ("zh.bb", "zz" if model == "cuts+fcnn" else "ww"):  # too few WW events pass the cuts
        source = run.directory / f"events/particles/{sample}/0000.parquet"
        written = yukawalab.apply(run.directory, source, tmp_path / "scores.parquet", model=model)
        assert written.rows == pq.read_metadata(source).num_rows
        means.append(np.nanmean(read_columns([written.path])["score"]))
    assert 1 > means[0] > means[1] > 0


def test_the_tagger_reads_impact_parameters_from_edm4hep(run, samples, tmp_path):
    shutil.copytree(run.directory / "models", tmp_path / "models")
    (tmp_path / "study.toml").write_text(to_toml(load_run(run.directory, {"energy_gev": 240})), encoding="utf-8")
    source = samples / "edm4hep-winter2023-higgs.root"
    written = yukawalab.apply(tmp_path, source, tmp_path / "tags.parquet", model="tagger")
    assert 0.1 < np.nanmean(read_columns([written.path])["tag_b"]) < 0.9
    with pytest.raises(InputError, match="needs measured impact parameters"):
        yukawalab.apply(run.directory, samples / "delphes-cepc-zh.root", tmp_path / "tags.parquet", model="tagger")


def test_apply_names_a_missing_input_and_flags_an_empty_one(run, tmp_path):
    table = pq.read_table(run.directory / "events/variables/zh.bb/0000.parquet").slice(0, 3)
    csv.write_csv(table.drop_columns("y23"), tmp_path / "lacking.csv")
    with pytest.raises(InputError, match="lacks the column 'y23'"):
        yukawalab.apply(run.directory, tmp_path / "lacking.csv", tmp_path / "out.csv", model="fcnn")
    csv.write_csv(table.drop_columns("y23").append_column("y23", [[0.01, None, 0.01]]), tmp_path / "holed.csv")
    written = yukawalab.apply(run.directory, tmp_path / "holed.csv", tmp_path / "out.csv", model="fcnn")
    assert [score is None for score in csv.read_csv(written.path)["score"].to_pylist()] == [False, True, False]


@pytest.mark.parametrize("model", ["best", "bdt"])
def test_an_exported_model_scores_as_apply_does(run, exported, tmp_path, model):
    source = run.directory / "events/variables/zh.cc/0000.parquet"
    session = onnxruntime.InferenceSession(exported / f"{model}.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    inputs = np.stack(list(read_columns([source], names).values()), axis=1, dtype=np.float32)
    ours = read_columns([yukawalab.apply(run.directory, source, tmp_path / "out.parquet", model=model).path])
    assert session.run(None, {"inputs": inputs})[0][:, 0] == pytest.approx(ours["score"], abs=1e-4)


def test_the_exported_likelihoods_give_the_reported_precision(run, exported):
    def precision(path):
        return pyhf_error(json.loads(path.read_text()), "mu_bb")

    couplings = [row for row in run.tables["couplings"] if row["decay"] == "bb"]
    fitted = find(couplings, method="best")["with_systematics"]
    assert precision(exported / "workspace.json") == pytest.approx(fitted)
    counted = min(row["value"] for row in couplings if row.get("tagged_signal"))
    assert precision(exported / "counting-bb/workspace.json") == pytest.approx(counted, rel=1e-3)
    assert {"datacard.txt", "shapes.root", "tagger.onnx", "event-model.onnx", "cnn.onnx"} <= {
        p.name for p in exported.iterdir()
    }


def test_arrays_give_what_files_give(run, tmp_path):
    source = run.directory / "events/particles/zh.cc/0000.parquet"
    particles = read_events(source)["particles"]
    variables = dijet.variables(ak.with_field(particles, particles["kind"] == Kind.PHOTON.value, "is_photon"), 250)
    from_file = read_columns([yukawalab.apply(run.directory, source, tmp_path / "out.parquet").path])
    assert dijet.score(run.directory, variables) == pytest.approx(from_file["score"], abs=1e-5, nan_ok=True)
    assert dijet.__all__ == ["score", "variables"]


def test_a_damaged_model_is_named(run, tmp_path):
    for name in ("study.toml", "models/fcnn.0.safetensors", "models/fcnn.1.safetensors"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(run.directory / name, tmp_path / name)
    (tmp_path / "models/fcnn.1.safetensors").write_bytes(b"\x80\x04not weights")
    with pytest.raises(InputError, match=r"fcnn\.1\.safetensors is damaged"):
        yukawalab.apply(
            tmp_path, run.directory / "events/variables/ww/0000.parquet", tmp_path / "out.csv", model="fcnn"
        )


def test_truncated_trees_are_named(run, tmp_path):
    copy = shutil.copytree(run.directory, tmp_path / "copy", ignore=shutil.ignore_patterns("events", ".yukawalab"))
    (copy / "models/bdt.0.onnx").write_bytes((copy / "models/bdt.0.onnx").read_bytes()[:500])
    (copy / "study.toml").write_text(to_toml(load_run(copy, {"methods": ["bdt", "best"]})), encoding="utf-8")
    with pytest.raises(InputError, match=r"bdt\.0\.onnx is damaged"):
        yukawalab.export(copy, tmp_path / "exported")


def test_apply_refuses_another_energy_than_its_models(run, tmp_path):
    source = run.directory / "events/variables/ww/0000.parquet"
    with pytest.raises(InputError, match=r"energy_gev: the models of .* were trained with another value"):
        yukawalab.apply(run.directory, source, tmp_path / "out.csv", overrides={"energy_gev": 500})


def test_a_study_trains_on_files(run, tmp_path):
    shards = run.directory / "events"
    settings = {f"processes.{name}.enabled": False for name in ("ww_fusion", "zz", "qq", "enuw", "eez")}
    for name, files, cross_section in (("zh", "particles/zh.bb/*", 24), ("ww", "variables/ww/*", 16_000)):
        settings |= {
            f"processes.{name}.files": str(shards / files),
            f"processes.{name}.cross_section_fb": cross_section,
        }
    settings |= {"methods": ["best"], "sizes.network_epochs": 10}
    tables = yukawalab.run("dijet-paper", tmp_path, scale="quick", overrides=settings, workers=1).tables
    stored = [sum(map(count_rows, shards.glob(files))) for files in ("particles/zh.bb/*", "variables/ww/*")]
    assert [row["simulated"] for row in tables["samples"]] == stored
    assert tables["selections"][0]["significance"] > 30  # 3 without a selection
