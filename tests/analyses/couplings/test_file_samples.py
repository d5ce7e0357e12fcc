import runpy
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.stats import ks_2samp

import yukawalab
from yukawalab import InputError
from yukawalab.analyses.couplings.files.checks import check_files
from yukawalab.analyses.couplings.simulate import simulate_shard
from yukawalab.config.load import load_study
from yukawalab.events.shards import read_columns
from yukawalab.generation.generator import Collisions

PASSING = {"m_miss": 100, "p_t": 40, "p_l": 0, "p_max": 15, "n_charged": 25, "y12": 0.5, "y23": 0.005, "m_jj": 120}
GENERATED = ("ww_fusion", "zz", "qq", "enuw", "eez")
EXAMPLE = Path(__file__).parents[3] / "examples/lhe_background/make_lhe.py"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Tables of 200 events. Those in even rows pass the cuts, and every fourth has a negative weight."""
    folder = tmp_path_factory.mktemp("tables")
    rows = np.arange(200)
    columns = {name: np.full(200, value) for name, value in PASSING.items()} | {"m_jj": np.where(rows % 2, 90, 120)}
    for name, weights in (("signal", np.ones(200)), ("background", np.where(rows % 4, 3.0, -1.0))):
        pq.write_table(pa.table(columns | {"weight": weights}), folder / f"{name}.parquet")
    return folder


@pytest.fixture
def run(folder):
    """The cuts at 1 fb⁻¹, with zh and ww as the only processes."""

    def run(zh=None, **ww):
        settings = {f"processes.{name}.enabled": False for name in GENERATED} | {
            "methods": ["cuts"],
            "luminosity_inv_fb": 1,
        }
        given = {
            "zh": zh or {"files": "signal.parquet", "cross_section_fb": 50},
            "ww": {"files": "background.parquet"} | ww,
        }
        for name, keys in given.items():
            keys["files"] = str(folder / keys["files"])
            settings |= {f"processes.{name}.{key}": value for key, value in keys.items()}
        settings["energy_gev"] = settings.pop("processes.ww.energy", 250)
        return yukawalab.run("dijet-paper", folder / "run", overrides=settings, until="fit", workers=1).tables

    return run


def flow(tables, process):
    return [row["events"] for row in tables["cut_flow"] if row["process"] == process]


@pytest.mark.parametrize(
    ("keys", "cross_section", "passing"),
    [
        ({"cross_section_fb": 1000}, 1000, 250),  # Σw is 400 in all, and 100 after the cuts
        ({"weights": "fb"}, 400, 100),
        ({"weights": "pb"}, 400_000, 100_000),
        ({"cross_section_fb": 1000, "sum_weights": 4000}, 1000, 25),
    ],
)
def test_weights_count_once_with_their_sign(run, keys, cross_section, passing):
    tables = run(**keys)
    assert [flow(tables, "ww")[0], flow(tables, "ww")[-1]] == pytest.approx([cross_section, passing])
    assert [row["process"] for row in tables["samples"]] == ["zh", "ww"]


def test_couplings_are_null_without_the_truth_that_they_need(run):
    assert {row["status"] for row in run(weights="fb")["couplings"]} == {
        "a signal's files do not say how the Higgs boson decays"
    }
    strange = run({"files": "signal.parquet", "cross_section_fb": 50, "higgs_decay": "ss"}, weights="fb")["couplings"]
    assert "true flavours" in strange[0]["status"]
    signal, background = strange[-1]["value"] * 0.96 * 25, 0.7 * 100  # at the limit, the likelihood ratio is 1.96²
    assert 2 * (signal - background * np.log1p(signal / background)) == pytest.approx(1.96**2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "set processes.ww.cross_section_fb"),
        ({"files": "*.parquet"}, "it would count twice"),
        ({"files": "none"}, "no file matches"),
    ],
)
def test_unclear_samples_are_asked_about(run, keys, message):
    with pytest.raises(InputError, match=message):
        run(**keys)


def test_delphes_and_hepmc_samples(run, samples):
    delphes, hepmc = {"files": samples / "delphes-cepc-zh.root"}, samples / "pythia-ee-qq-250.hepmc3.zst"
    with pytest.raises(InputError, match="zh: its files give no usable cross section"):
        run(delphes, files=hepmc)
    tables = run(delphes | {"cross_section_fb": 47}, files=hepmc)
    assert flow(tables, "ww")[0] == pytest.approx(12_200, rel=0.01)
    assert flow(tables, "zh")[-1] / flow(tables, "zh")[0] == pytest.approx(0.37, abs=0.1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("whizard-ee-ww-500.lhe", "set energy_gev = 500"),
        ("edm4hep-current-ww.root", "set energy_gev = 240"),
        ("madgraph-pp-z-negative-weights.lhe.gz", r"beams p p .* needs e\+ e-"),
        ("delphes-pp-ttbar.root", r"needs e\+ e-"),
    ],
)
def test_other_beams_are_an_error(samples, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        yukawalab.features(samples / name, "dijet-paper", tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("name", "energy", "events"),
    [
        ("whizard-ee-ww-500.lhe", 500, 10),
        ("edm4hep-current-ww.root", 240, 10),
        ("pythia-ee-qq-250.hepmc3.zst", 250, 100),
    ],
)
def test_features_of_each_format(samples, tmp_path, name, energy, events):
    def visible_energy(seed):
        settings = {"energy_gev": energy, "seed": seed}
        return read_columns(
            [yukawalab.features(samples / name, "dijet", tmp_path / "out.parquet", overrides=settings).path]
        )["e_vis"]

    first, again, other = map(visible_energy, (1, 1, 2))
    assert len(first) == events
    assert 0.5 < np.nanmedian(first) / energy < 1.03
    assert np.array_equal(first, again, equal_nan=True)
    assert np.array_equal(first, other, equal_nan=True) == name.startswith("edm4hep")  # the others meet our detector


@pytest.mark.parametrize("isr", ["on", "off"])
def test_an_lhe_file_gives_what_its_generator_gives(tmp_path, isr):
    process = ["WeakDoubleBoson:ffbar2WW = on", "24:onMode = off", "24:onIfAny = 1 2 3 4 13"]
    beams = ["Beams:idA = 11", "Beams:idB = -11", "Beams:eCM = 250", f"PDF:lepton = {isr}"]
    runpy.run_path(EXAMPLE)["write"](tmp_path / "ww.lhe.gz", 1000, [*beams, *process])
    showered = read_columns([yukawalab.features(tmp_path / "ww.lhe.gz", "dijet-paper", tmp_path / "out.parquet").path])
    simulate_shard(
        tmp_path / "shard",
        Collisions("ww", 250, isr == "on", tuple(process)),
        load_study("dijet-paper").detector,
        1000,
        1,
    )
    generated = read_columns([yukawalab.features(tmp_path / "shard", "dijet-paper", tmp_path / "out.parquet").path])
    for name in ("e_vis", "p_l", "n_charged", "y23"):
        assert ks_2samp(showered[name], generated[name], nan_policy="omit").pvalue > 0.001, name


def test_every_file_of_a_sample_needs_what_the_study_uses(samples):
    files = [str(samples / name) for name in ("pythia-ee-qq-250.hepmc3.zst", "delphes-cepc-zh.root")]
    check_files(load_study("dijet", {"processes.qq.files": files[:1]}))
    with pytest.raises(InputError, match=r"zh\.root has no measured impact parameters, which flavour_fit needs"):
        check_files(load_study("dijet", {"processes.qq.files": files}))
