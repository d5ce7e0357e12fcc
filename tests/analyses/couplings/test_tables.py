"""Flat tables as people make them: each gives the right number, or is refused with its cause."""

import gzip
import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyhepmc
import pytest

import yukawalab
from yukawalab import InputError
from yukawalab.analyses.couplings.baseline.variables import PAPER_INPUTS
from yukawalab.analyses.couplings.files.dataset import Dataset
from yukawalab.analyses.couplings.plan import Plan
from yukawalab.config.load import load_study
from yukawalab.events.shards import read_columns
from yukawalab.formats.readers import tables
from yukawalab.formats.rows import write_rows
from yukawalab.samples.table_rows import TOO_EMPTY

PAPER_VARIABLES = [variable.name for variable in PAPER_INPUTS]
HEADER = ",".join(PAPER_VARIABLES)
LEAST, MOST = [85, 25, -50, 5, 12, 0.3, 0.001, 105], [135, 65, 50, 25, 40, 0.7, 0.01, 125]  # inside the cuts
OTHERS = {f"processes.{name}.enabled": False for name in ("ww_fusion", "zz", "qq", "enuw", "eez")}


def events(count, seed=1):
    """Those in odd rows fail the cuts, and weigh 3 where the others weigh 1."""
    values = np.random.default_rng(seed).uniform(LEAST, MOST, (count, 8))
    values[:, 4] = values[:, 4].round()
    values[1::2, 7] -= 40
    return np.column_stack([values, np.resize([1, 3], count)])


def write(path, rows, weight="weight", more=()):
    lines = [",".join(f"{value:.6g}" for value in row[: 8 + bool(weight)]) for row in rows]
    path.write_text("\n".join([HEADER + f",{weight}" * bool(weight), *lines, *more, ""]))
    return path


def changed(name, value, row=70):
    rows = events(100, seed=2)
    rows[row, (*PAPER_VARIABLES, "weight").index(name)] = value
    return rows


def settings(signal, background):
    return OTHERS | {
        "scale": "quick",
        "methods": ["cuts"],
        "luminosity_inv_fb": 1,
        "processes.zh.files": list(map(str, signal)),
        "processes.zh.cross_section_fb": 40,
        "processes.ww.files": list(map(str, background)),
        "processes.ww.cross_section_fb": 400,
    }


@pytest.fixture
def run(tmp_path):
    """The cuts' row, with these files as the background. A quarter of its 400 events pass."""
    signal = write(tmp_path / "signal.csv", events(100), weight=None)

    def run(*background, signal=(signal,), until="fit", **more):
        overrides = settings(signal, background) | more
        result = yukawalab.run("dijet-paper", tmp_path / "run", overrides=overrides, until=until, workers=1)
        return result.tables["selections"][-1] if result.tables else None

    return run


@pytest.fixture
def features(tmp_path):
    def features(path, **overrides):
        return read_columns([yukawalab.features(path, "dijet-paper", tmp_path / "o.parquet", overrides=overrides).path])

    return features


def test_a_weight_in_capitals_counts_and_blank_rows_do_not(run, tmp_path):
    path = write(tmp_path / "b.csv", events(100, seed=2), "Weight", more=[",,,,,,,,"])
    path.write_text(path.read_text().replace("\n", "\n,,,,,,,,\n", 3))
    assert run(path)["background"] == pytest.approx(100)


def test_a_column_like_a_weight_is_asked_about(run, features, tmp_path):
    path = write(tmp_path / "b.csv", events(100, seed=2), "genWeight")
    for command in (run, features):
        with pytest.raises(InputError, match=r'tables\.columns\.weight = "genWeight"'):
            command(path)
    assert features(path, **{"tables.columns.weight": "genWeight"})["weight"].sum() == 200
    assert run(path, **{"tables.ignored_columns": ["genWeight"]})["background"] == pytest.approx(200)


@pytest.mark.parametrize(
    ("columns", "message"), [({"wieght": "x"}, "did you mean weight"), ({"x": "weight"}, "our name comes first")]
)
def test_a_wrong_key_for_the_weight_is_refused(run, features, tmp_path, columns, message):
    path, layout = write(tmp_path / "b.csv", events(100, seed=2), "x"), {"tables.columns": columns}
    for command in (run, features):
        with pytest.raises(InputError, match=message):
            command(path, **layout)
    with pytest.raises(InputError, match=r"tables\.columns\.weight"):
        yukawalab.inspect(path, overrides=layout)


def test_weights_in_only_some_files_of_a_sample(run, tmp_path):
    with pytest.raises(InputError, match=r"a\.csv has the column 'weight', and .*b\.csv of the same sample does not"):
        run(write(tmp_path / "a.csv", events(50, seed=2)), write(tmp_path / "b.csv", events(50, seed=3), None))


def test_a_skim_cannot_add_weight(run, tmp_path):
    with pytest.raises(InputError, match=r"ww\.sum_weights: 100 is less than the 200"):
        run(write(tmp_path / "b.csv", events(100, seed=2)), **{"processes.ww.sum_weights": 100})


@pytest.mark.parametrize("totals", [",,,,,,,,200", ",,,,,,,,7"])
def test_a_row_of_totals_is_refused(run, tmp_path, totals):
    with pytest.raises(InputError, match="row 101 has no variables; remove it if it holds totals"):
        run(write(tmp_path / "b.csv", events(100, seed=2), more=[totals]))


def test_inspect_does_not_add_up_a_row_of_totals(tmp_path):
    with pytest.raises(InputError, match="remove the row of totals"):
        yukawalab.inspect(write(tmp_path / "b.csv", events(100), more=["Total,,,,,,,,200"]))


@pytest.mark.parametrize("title", ["My events,,,,,,,,\n,,,,,,,,\n", "Masses,,,,Jets,,,,\n", "sep=,\n"])
def test_a_title_is_not_taken_for_the_header(tmp_path, title):
    path = write(tmp_path / "b.csv", events(10))
    path.write_text(title + path.read_text())
    with pytest.raises(InputError, match="the first line should name the columns"):
        yukawalab.inspect(path)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".root"])
def test_events_without_particles_keep_their_weight(run, tmp_path, suffix):
    columns = dict(zip((*PAPER_VARIABLES, "weight"), events(100, seed=2).T, strict=True))
    empty = dict.fromkeys(PAPER_VARIABLES, np.full(2, np.nan)) | {"weight": np.full(2, 100.0)}
    batches = [empty | {"status": np.full(2, TOO_EMPTY)}, columns | {"status": np.full(100, "ok")}]
    first = write_rows(tmp_path / f"first{suffix}", batches).path
    again = yukawalab.features(first, "dijet-paper", tmp_path / f"again{suffix}").path
    assert run(again)["background"] == pytest.approx(50)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("p_l", -999, "has a placeholder for p_l"),
        ("weight", -999, "has a placeholder for weight"),
        ("m_jj", 1e39, "has a placeholder for m_jj"),
        ("m_jj", 999, "has m_jj = 999, which should be a number from 0 to 750"),
        ("p_max", -1, "has p_max = -1"),
        ("n_charged", -5, "has n_charged = -5"),
        ("n_charged", 24.5, "has n_charged = 24.5, which should be a whole number"),
        ("y12", 7, "has y12 = 7"),
        ("weight", np.nan, "has no finite weight"),
    ],
)
def test_an_impossible_value_is_never_ok(run, features, tmp_path, name, value, message):
    path = write(tmp_path / "b.csv", changed(name, value))
    with pytest.raises(InputError, match=f"b.csv: row 71 {message}"):
        run(path)
    found = features(path)
    assert np.flatnonzero(found["status"] != "ok").tolist() == np.flatnonzero(np.isnan(found["p_t"])).tolist() == [70]


def test_the_wrong_momentum_unit_is_named(run, features, tmp_path):
    mev = write(tmp_path / "mev.csv", events(100) * [1000, 1000, 1000, 1000, 1, 1, 1, 1000, 1])
    for command in (run, features):
        with pytest.raises(InputError, match=r'tables\.momentum_unit = "MeV"'):
            command(mev)
    np.testing.assert_allclose(features(mev, **{"tables.momentum_unit": "MeV"})["m_jj"], events(100)[:, 7], rtol=1e-5)
    with pytest.raises(InputError, match=r'tables\.momentum_unit = "GeV"'):
        features(tmp_path / "signal.csv", **{"tables.momentum_unit": "MeV"})


@pytest.mark.parametrize("batch_bytes", [5000, 8_000_000])
@pytest.mark.parametrize("line", ["1,2,3", "100,40,0,15,25,0.5,0.005,oops,1"])
def test_a_bad_csv_row_is_named(features, tmp_path, monkeypatch, batch_bytes, line):
    monkeypatch.setattr(tables, "CSV_BATCH_BYTES", batch_bytes)
    path = write(tmp_path / "b.csv", events(699), more=[",,,,,,,,", line, "100,40,0,15,25,0.5,0.005,120,1"])
    with pytest.raises(InputError, match=r"row 701\b"):
        features(path)


def test_fcnn_trains_on_tables_and_apply_lines_up_with_its_input(run, tmp_path):
    background = write(tmp_path / "b.csv", events(100, seed=2))
    with pytest.raises(InputError, match=r"has no particles, which cuts\+cnn needs"):
        run(background, methods=["fcnn", "cuts+cnn"])
    run(background, until="train", methods=["fcnn"])
    lines = write(tmp_path / "new.csv", events(4, seed=3)).read_text().splitlines()
    (tmp_path / "gap.csv").write_text("\n".join([*lines[:3], ",,,,,,,,", *lines[3:]]))
    whole, gap = (
        read_columns([yukawalab.apply(tmp_path / "run", tmp_path / f"{name}.csv", tmp_path / f"{name}.parquet").path])
        for name in ("new", "gap")
    )
    assert np.isfinite(whole["score"]).all()
    np.testing.assert_allclose(gap["score"], np.insert(whole["score"], 2, np.nan), rtol=1e-5)


def dataset(folder, signal, background):
    plan = Plan(load_study("dijet-paper", settings(signal, background)), learnt_shares={})
    shards = [[folder / task.key for task in tasks] for tasks in plan.variables]
    for task in (task for tasks in plan.variables for task in tasks):
        task.function(folder / task.key, *task.arguments)
    return Dataset(replace(plan.variable_files, shards=shards), PAPER_VARIABLES)


def test_copies_share_a_fold_and_a_group_and_count_once(tmp_path):
    signal, first = write(tmp_path / "s.csv", events(301)), write(tmp_path / "a.csv", events(301, seed=2))
    shuffled = np.random.default_rng(1).permutation(np.loadtxt(first, delimiter=",", skiprows=1))
    pq.write_table(pa.table(list(shuffled.T), [*PAPER_VARIABLES, "weight"]), tmp_path / "b.parquet")
    once, twice = (dataset(tmp_path, [signal], files) for files in ([first], [first, tmp_path / "b.parquet"]))

    def places(data):
        return set(zip(data.columns["p_t"], data.columns["p_l"], data.fold(3), data.group(3, 5), strict=True))

    assert places(twice) == places(once)
    assert np.bincount(once.fold(3) * 5 + once.group(3, 5)).min() > 20  # of 40 on average
    np.testing.assert_allclose(np.sort(twice.weight_fb[twice.weight_fb != 0]), np.sort(once.weight_fb))


def test_the_order_and_the_names_of_files_change_nothing(tmp_path):
    signal, *files = (write(tmp_path / f"{seed}.csv", events(50, seed)) for seed in (1, 2, 3))
    renamed = shutil.copy(files[1], tmp_path / "0.csv")
    first, second = (dataset(tmp_path, [signal], each) for each in (files, [renamed, files[0]]))
    np.testing.assert_array_equal(first.columns["m_jj"], second.columns["m_jj"])


def test_renaming_or_compressing_a_file_keeps_its_smearing(features, tmp_path):

    with pyhepmc.open(tmp_path / "a.hepmc", "w") as file:
        event, vertex = pyhepmc.GenEvent(), pyhepmc.GenVertex()
        for sign in (1, -1):
            vertex.add_particle_in(pyhepmc.GenParticle((0, 0, 125 * sign, 125), 11 * sign, 4))
            vertex.add_particle_out(pyhepmc.GenParticle((100 * sign, 0, 75 * sign, 125), 22, 1))
        event.add_vertex(vertex)
        file.write(event)
    (tmp_path / "b.hepmc.gz").write_bytes(gzip.compress((tmp_path / "a.hepmc").read_bytes()))
    mass = features(tmp_path / "a.hepmc")["m_jj"]
    assert features(tmp_path / "b.hepmc.gz")["m_jj"] == mass != features(tmp_path / "a.hepmc", seed=2)["m_jj"]


def test_the_outside_tables(samples, run, features, tmp_path):
    faults = samples / "faults"
    result = yukawalab.run(
        faults / "tables.toml", tmp_path / "a", overrides={"methods": ["cuts"]}, until="fit", workers=1
    )
    assert result.tables["selections"][0]["significance"] == pytest.approx(25.02, abs=0.005)
    with pytest.raises(InputError, match=r"tables\.momentum_unit"):
        features(faults / "dijet-mev.csv")
    signal, background = ([path, shutil.copy(path, tmp_path)] for path in sorted(faults.glob("noise-?.csv")))
    row = run(*background, signal=signal, methods=["bdt"], luminosity_inv_fb=250)
    print(row)
    assert row["significance"] < 10_000 / np.sqrt(110_000) + 2 * row["significance_error"] < 36  # as with no cut
