import gzip

import awkward as ak
import numpy as np
import pyhepmc
import pytest
import uproot

import yukawalab
from yukawalab import InputError
from yukawalab.config.base import TableLayout
from yukawalab.formats.files import find_files, open_file
from yukawalab.formats.readers import tables
from yukawalab.formats.rows import write_rows


def read(path, wanted, **layout):
    batches = list(open_file(path, TableLayout(**layout)).read(wanted))
    return {name: np.concatenate([batch[name] for batch in batches]).tolist() for name in wanted}


@pytest.mark.parametrize(
    ("name", "events", "energy", "cross_section"),
    [
        ("delphes-cepc-zh.root", 200, 250, None),
        ("edm4hep-winter2023-higgs.root", 100, 240, None),
        ("edm4hep-current-ww.root", 10, 240, None),
        ("whizard-ee-ww-500.lhe", 10, 500, pytest.approx(7199, rel=1e-3)),
        ("pythia-ee-qq-250.hepmc3.zst", 100, 250, pytest.approx(12_200, rel=0.01)),
        ("hepmc2-ee-z-pole.hepmc", 100, 92, ...),
    ],
)
def test_real_files(samples, name, events, energy, cross_section):
    (summary,) = yukawalab.inspect(samples / name)
    assert (summary.events, sorted(summary.beams.pdg)) == (events, [-11, 11])
    assert summary.beams.energy_gev == pytest.approx(energy, rel=0.01)
    assert cross_section is ... or summary.cross_section_fb == cross_section


def test_garbage_cross_sections_and_negative_weights(samples):
    delphes, lhe = yukawalab.inspect([samples / "delphes-pp-ttbar.root", samples / "madgraph-pp-z-*.lhe.gz"])
    assert delphes.cross_section_fb is None
    assert (lhe.events, lhe.negative_weights) == (10_000, 1852)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("whizard-ee-ww-500.lhe", r"at event [3-9]"),
        ("hepmc2-ee-z-pole.hepmc", r"at event [5-7]\d"),
        ("pythia-ee-qq-250.hepmc3.zst", r"at event \d+"),
        ("delphes-cepc-zh.root", "at event 1"),
    ],
)
def test_a_truncated_file_names_itself(samples, tmp_path, name, message):
    whole = (samples / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.raises(InputError, match=f"{name} is truncated.*{message}"):
        yukawalab.inspect(tmp_path / name)


def test_hepmc_in_mev_and_cm_is_converted(samples, tmp_path):
    source = samples / "pythia-ee-qq-250.hepmc3.zst"
    with pyhepmc.open(source) as reader, pyhepmc.open(tmp_path / "mev.hepmc3", "w") as writer:
        for event in reader:
            event.set_units(pyhepmc.Units.MEV, pyhepmc.Units.CM)
            writer.write(event)
    before, after = (
        next(open_file(path, TableLayout()).batches()).record.stable_particles()
        for path in (source, tmp_path / "mev.hepmc3")
    )
    for field in ("E", "x"):
        assert ak.sum(abs(after[field])) == pytest.approx(ak.sum(abs(before[field])), rel=1e-6)
        assert ak.sum(abs(before[field])) > 0


def test_only_the_last_cycle_of_a_tree_is_read(tmp_path):
    with uproot.recreate(tmp_path / "cycles.root") as file:
        for rows in (2, 3):
            file.mktree("tree", {"mass": "float64"}).extend({"mass": np.full(rows, 125_000.0)})
    wanted, layout = {"m_jj": "momentum"}, {"columns": {"m_jj": "mass"}, "momentum_unit": "MeV"}
    assert read(tmp_path / "cycles.root", wanted, **layout) == {"m_jj": [125.0] * 3}


def test_rntuple_and_compressed_csv(tmp_path):
    with uproot.recreate(tmp_path / "table.root") as file:
        file.mkrntuple("rows", {"d0": np.array([0.1, 0.2])})
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(b"d0,other\n0.1,x\n0.2,y\n"))
    for name in ("table.root", "table.csv.gz"):
        assert read(tmp_path / name, {"d0": "length"}, length_unit="cm") == {"d0": [1.0, 2.0]}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffa,b\r\n1.5,2\r\n3,4E0\r\n",
        '"a","b"\n"1.5","2"\n\n3,4',
        "a, b\n1.5, 2\n3, 4\n",
        "a,b,\n1.5,2,\n,,\n3,4,\n \n,,\n",
    ],
)
def test_csv_as_spreadsheets_save_it(tmp_path, text, monkeypatch):
    monkeypatch.setattr(tables, "CSV_BATCH_BYTES", 7)
    (tmp_path / "table.csv").write_bytes(text.encode())
    assert read(tmp_path / "table.csv", {"a": "none", "b": "none"}) == {"a": [1.5, 3], "b": [2, 4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a;b\n1,5;2\n", "commas between them"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
        (b'a,b\n"1,500",2\n', "column 'a' should hold one plain number"),
        (b"a,b,a\n1,2,3\n", "2 columns named 'a'"),
        (b"b,c\n1,2\n", "lacks the column 'a'"),
        (b"a,b\n", "holds no events"),
        (b"a,b\n1,2\n3", "truncated or damaged"),
    ],
)
def test_an_unclear_csv_names_the_cause(tmp_path, content, message):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "table.csv", {"a": "none", "b": "none"})


def test_a_file_that_two_patterns_match_comes_once(tmp_path):
    for name in ("b.csv", "a.csv"):
        (tmp_path / name).touch()
    assert [path.name for path in find_files([tmp_path / "b.csv", tmp_path / "*.csv"])] == ["b.csv", "a.csv"]


@pytest.mark.parametrize("suffix", [".parquet", ".root", ".csv"])
def test_output_reads_back(tmp_path, suffix):
    batch = {"score": np.array([0.25, np.nan]), "status": np.array(["ok", "why not"])}
    written = write_rows(tmp_path / f"out{suffix}", [batch, batch])
    assert (written.rows, written.failures) == (4, {"why not": 2})
    assert read(written.path, {"score": "none"})["score"] == pytest.approx([0.25, np.nan] * 2, nan_ok=True)
