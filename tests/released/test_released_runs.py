"""What a release stored opens in this one. `make_runs.py` made the archive with the code of commit ad3c16b."""

import json
import shutil
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pyhf
import pytest

import yukawalab

pytestmark = pytest.mark.whole_run
MODELS = {
    "dijet": ["bdt", "cuts+fcnn", "cnn", "best", "tagger"],
    "tau-cp": ["best", "integral", "network", "paper-nn", "acoplanarity", "polarimetric-vertex"],
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(("study", "model"), [(study, model) for study in MODELS for model in MODELS[study]])
def test_models_give_the_same_scores(released, tmp_path, study, model):
    events = released / f"scores/{study}.events.parquet"
    ours = pq.read_table(yukawalab.apply(released / study, events, tmp_path / "scores.parquet", model=model).path)
    for name, values in pq.read_table(released / f"scores/{study}.{model}.parquet").to_pydict().items():
        assert ours[name].to_pylist() == (values if name == "status" else pytest.approx(values, abs=1e-4))


@pytest.mark.parametrize("study", MODELS)
def test_runs_are_exported(released, tmp_path, study):
    files = yukawalab.export(released / study, tmp_path)
    assert any(path.name.startswith("best.") for path in files)
    assert pyhf.Workspace(json.loads((tmp_path / "workspace.json").read_bytes())).channels


def test_a_rerun_keeps_the_run_and_compares_with_it(released, tmp_path):
    folder = shutil.copytree(released / "dijet", tmp_path / "run")
    results = (folder / "results.json").read_bytes()
    fewer = {"methods": ["cuts"], "flavour_fit": False, "decorrelate_mass": False, "sizes.events": 200}
    fewer |= {f"processes.{name}.enabled": False for name in ("ww_fusion", "zz", "qq", "enuw", "eez", "zh_visible")}
    rerun = yukawalab.run(folder / "study.toml", folder, overrides=fewer, until="fit", workers=1)
    assert (rerun.earlier / "results.json").read_bytes() == results
    assert "methods" in [row["setting"] for row in yukawalab.compare([rerun.earlier, folder]).settings]
    events = released / "scores/dijet.events.parquet"
    assert yukawalab.apply(rerun.earlier, events, tmp_path / "scores.csv").failures == {}
