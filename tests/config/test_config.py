import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import yukawalab
from yukawalab import InputError
from yukawalab.config.limits import check_dijet_limits, check_tau_limits
from yukawalab.config.load import load_study, parse_override
from yukawalab.config.write import to_toml

STUDIES = ("dijet", "dijet-paper", "tau-cp", "tau-cp-paper")


def test_public_names():
    assert sorted(yukawalab.__all__) == [
        "InputError", "RunResult", "YukawalabError",
        "apply", "compare", "export", "features", "generate", "init", "inspect", "run", "spin_weights",
    ]  # fmt: skip


@pytest.mark.parametrize("name", STUDIES)
def test_init_writes_the_same_study_and_replaces_nothing(name, tmp_path):
    path = yukawalab.init(name, tmp_path / "study.toml")
    assert load_study(path) == load_study(name)
    with pytest.raises(InputError, match="exists already"):
        yukawalab.init(name, path)


@given(st.text(min_size=1), st.text(min_size=1).filter(lambda text: "." not in text))
def test_any_name_survives_the_study_file(tmp_path_factory, name, process):
    study = load_study("dijet", {"name": name, f"processes.{process}.pythia": ["Top:all = on"]})
    path = tmp_path_factory.mktemp("names") / "study.toml"
    path.write_text(to_toml(study), encoding="utf-8")
    assert load_study(path) == study


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("luminosity=5", "luminosity: unknown key; did you mean luminosity_inv_fb?"),
        ("luminosity_inv_fb=-1", "luminosity_inv_fb: should be greater than 0"),
        ("luminosity_inv_fb=nan", "luminosity_inv_fb: should be a finite number"),
        ("isr=maybe", "isr: should be a valid boolean"),
        ("energy_gev=200", "energy_gev: 200 GeV is below the 216.2 GeV threshold of zh"),
        ("detector=ild", "'ild' is neither a file nor one of"),
        ("detector.ecal.stocastic=0.1", "did you mean stochastic?"),
        ('methods=["svm"]', "methods.0: should be 'cuts'"),
        ('pythia=["Tune:eee = 3"]', "pythia: Pythia rejects 'Tune:eee = 3'"),
        ('pythia=["HadronLevel:all = of"]', "Pythia rejects"),
        ('pythia=["Init:plugins = {libx.so}"]', "may not load plugins"),
        ('pythia=[" INIT:plugins libx.so"]', "may not load plugins"),
        ('pythia=["Tune:ee = 3\\nInit:plugins = {libx.so}"]', "write one Pythia setting"),
        ("sizes.events=100000000000", "GB of disk"),
        ("sizes.bdt_events=1", "sizes.bdt_events: should be between 100 and"),
        ("sizes.folds=1000000000", "sizes.folds: should be between 2 and 100,"),
        ("processes.WW.enabled=false", "processes.WW: the study already has processes.ww"),
        ('processes.WW.files="ww.lhe"', "processes.WW: the study already has processes.ww"),
        ('processes.WW-fusion.files="ww.lhe"', "the study already has processes.ww_fusion"),
        ('processes.pairs.pythia=["WeakDoubleBoson:ffbar2WW=on"]', "it would count twice"),
        ('processes.pairs.final_states=["mu- vm~ u d~"]', "processes.pairs and processes.ww both hold"),
        ('processes.ww.final_states=["mu- mu+"]', "has no diagram of the mechanism 'w_pair'"),
        ('processes.ww.final_states=["w+ w-"]', "processes.ww: Unknown final-state particle 'w+'"),
        ('processes.zh.final_states=["ve ve~ b b~"]', "a signal needs an h"),
        ("processes.zz.cuts.pair_mass=0", "processes.zz: The cut on pair masses must be"),
        ("processes.zz.cuts.mass=30", "processes.zz.cuts.mass"),
        ("polarisation=[-80, 30]", "polarisation.0: should be greater than or equal to -1"),
        ('pythia=["24:m0 = 80.4"]', "would not change processes.zh"),
    ],
)
def test_bad_settings_stop_before_any_work(command, tmp_path, setting, message):
    status, _, errors = command("run", "dijet-paper", "-o", tmp_path / "run", "--set", setting)
    assert status == 2
    assert message in errors
    assert errors.count("\n") == 1
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("study", ["dijet", "tau-cp"])
def test_every_size_is_refused_when_absurd_and_its_study_still_opens(study, tmp_path):
    sizes = load_study(study).sizes.model_dump()
    for key in sizes.keys() - {"paper_dropouts", "shard_events"}:  # the schema itself bounds these
        absurd = {f"sizes.{key}": [2**62] if isinstance(sizes[key], list) else 2**62}
        load_study(study, absurd)
        with pytest.raises(InputError, match=f"sizes.{key}: should be between"):
            yukawalab.run(study, tmp_path / "run", overrides=absurd)


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize("scale", ["quick", "standard", "paper"])
def test_the_bundled_studies_are_within_the_limits(name, scale):
    study = load_study(name, {"scale": scale})
    assert (check_dijet_limits if study.kind == "dijet" else check_tau_limits)(study) is None


def test_a_billion_toys_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"sizes\.toys: should be between 20 and 1,000,000, not 1,000,000,000"):
        yukawalab.run("tau-cp", tmp_path / "run", overrides={"sizes.toys": 10**9})


def test_a_file_as_windows_saves_it(tmp_path):
    text, path = 'base = "dijet"\r\nname = "µ"\r\nenergy_gev = 240\r\n', tmp_path / "study.toml"
    path.write_bytes(text.encode("utf-8-sig"))
    assert load_study(path) == load_study("dijet", {"name": "µ", "energy_gev": 240})
    for encoding in ("utf-16", "cp1252"):
        path.write_bytes(text.encode(encoding))
        with pytest.raises(InputError, match="save it as UTF-8"):
            load_study(path)


def test_a_card_is_found_beside_its_study_and_inherits(tmp_path):
    (tmp_path / "card.toml").write_text('base = "idea"\n[vertexing]\nconstant_um = 6\n')
    (tmp_path / "study.toml").write_text('base = "dijet"\ndetector = "card.toml"\n')
    card = load_study(tmp_path / "study.toml").detector
    assert (card.vertexing.constant_um, card.tracker.field_tesla) == (6, 2.0)


def test_top_pairs_join_above_their_threshold():
    assert "tt" not in load_study("dijet").active_processes
    assert "tt" in load_study("dijet", dict([parse_override("energy_gev=365")])).active_processes


def test_the_command_line_loads_no_numerical_library():
    code = "import sys, yukawalab.cli; print(*{'numpy', 'torch', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
