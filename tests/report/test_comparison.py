import pytest

import yukawalab
from yukawalab.config.load import load_study
from yukawalab.config.write import to_toml
from yukawalab.report.comparison import SEEDS_DISAGREE
from yukawalab.workflow.results import describe_run, write_results

WORSE = {"detector.vertexing.constant_um": 10}


@pytest.fixture
def make_run(tmp_path):
    """A run directory with one trained figure and one untrained, both with an error of 0.001."""

    def make(value, seed=1, changes=None, model=None, tables=None, files=None, base="dijet"):
        study = load_study(base, {"seed": seed, **(changes or {})})
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        (folder / "models").mkdir(parents=True)
        (folder / "models/model").write_text(model or folder.name)
        (folder / "study.toml").write_text(to_toml(study), encoding="utf-8")
        rows = [{"method": method, "decay": "cc", "value": value, "error": 0.001} for method in ("best", "cuts")]
        write_results(folder / "results.json", describe_run(study, files or {}), tables or {"couplings": rows})
        return folder

    return make


def verdicts(*runs):
    return [row["verdict"] for row in yukawalab.compare(runs).results]


def test_a_change_within_the_errors_is_noise(make_run):
    comparison = yukawalab.compare([make_run(0.100), make_run(0.102, changes=WORSE)])
    assert [(row["setting"], row["reference"], row["value"]) for row in comparison.settings] == [
        ("detector.vertexing.constant_um", "5.0", "10.0")
    ]
    assert [row["verdict"] for row in comparison.results] == ["within noise"] * 2


def test_one_seed_cannot_rule_out_training_noise(make_run):
    trained, untrained = verdicts(make_run(0.10), make_run(0.11, changes=WORSE))
    assert "second seed" in trained
    assert untrained == "changed"


def test_the_scatter_between_seeds_decides(make_run):
    worse = make_run(0.11, changes=WORSE)
    assert verdicts(make_run(0.1005), make_run(0.0995, seed=2), worse)[0] == "changed"
    assert verdicts(make_run(0.105), make_run(0.095, seed=2), worse)[0] == "within noise"


def test_two_seeds_have_to_agree_within_their_errors(make_run):
    assert verdicts(make_run(0.100), make_run(0.102, seed=2)) == ["within noise"] * 2
    assert verdicts(make_run(0.1), make_run(1.0, seed=2)) == [SEEDS_DISAGREE] * 2


def test_averaging_does_not_hide_a_seed_that_is_far_off(make_run):
    assert SEEDS_DISAGREE in verdicts(make_run(0.1), make_run(1.0, seed=2), make_run(0.1, changes=WORSE))


@pytest.mark.parametrize(
    ("table", "labels", "column", "error"),
    [
        ("intervals", {"channel": "combined"}, "up_degrees", "up_degrees_error"),
        ("kappas", {"coupling": "kappa_b"}, "value", "error"),
        ("luminosity", {"luminosity_inv_fb": 500.0, "decay": "bb"}, "value", "error"),
    ],
)
def test_a_doubled_result_is_a_difference(make_run, table, labels, column, error):
    before, after = ({table: [labels | {column: value, error: 0.01}]} for value in (2.0, 4.0))
    base = "tau-cp" if table == "intervals" else "dijet"
    runs = [make_run(None, tables=before, base=base), make_run(None, seed=2, tables=after, base=base)]
    (row,) = yukawalab.compare(runs).results
    assert (row["reference"], row["value"]) == (2.0, 4.0)
    assert row["verdict"] != "within noise"


def test_a_changed_input_file_is_named(make_run):
    runs = [make_run(0.1, files={"/data/ww.lhe": content, "/data/zz.lhe": "same"}) for content in ("old", "new")]
    assert [row["setting"] for row in yukawalab.compare(runs).settings] == ["content of /data/ww.lhe"]


@pytest.mark.parametrize("key", ["format", "provenance", "sizes", "tables", "decay"])
def test_results_that_lack_a_key_are_named(make_run, key):
    runs = make_run(0.1), make_run(0.1, seed=2)
    path = runs[1] / "results.json"
    path.write_text(path.read_text(encoding="utf-8").replace(f'"{key}"', '"other"'), encoding="utf-8")
    with pytest.raises(yukawalab.InputError, match=r"results\.json is damaged"):
        yukawalab.compare(runs)


def test_runs_with_the_same_models_share_their_noise(make_run):
    more = make_run(0.099, changes={"luminosity_inv_fb": 255}, model="same")
    assert verdicts(make_run(0.1, model="same"), more) == ["changed"] * 2


def test_the_command_prints_and_writes(make_run, command, tmp_path):
    runs = make_run(0.1), make_run(None, changes=WORSE)
    for suffix in ("html", "csv"):
        status, output, _ = command("compare", *runs, "-o", tmp_path / f"out.{suffix}")
        assert (status, "constant_um" in output) == (0, True)
        assert "missing in one" in (tmp_path / f"out.{suffix}").read_text(encoding="utf-8")
    assert "is not a run directory" in command("compare", runs[0], tmp_path)[2]
