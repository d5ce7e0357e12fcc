import gzip

import numpy as np
import pylhe
import pytest
from scipy import stats

import yukawalab
from yukawalab.kinematics.momenta import invariant_mass


def final_momenta(path, particles):
    events = pylhe.LHEFile.fromfile(path).events
    records = [{p.id: (p.e, p.px, p.py, p.pz) for p in event.particles if p.status == 1} for event in events]
    return np.array([[record[particle] for particle in particles] for record in records])


@pytest.mark.parametrize("name", ["events.lhe", "events.lhe.gz"])
def test_the_command_writes_what_pylhe_and_our_reader_take(name, command, tmp_path):
    path = tmp_path / name
    status, output, _ = command(
        "generate", "ve ve~ h", "--energy", 240, "--events", 300, "-o", path, "--polarisation=-1,1", "--no-isr"
    )
    assert status == 0
    assert "Cuts: none" in output
    (summary,) = yukawalab.inspect(path)
    assert summary.events == 300
    assert summary.cross_section_fb == pytest.approx(66.073, rel=0.005)  # the closed form
    file = pylhe.LHEFile.fromfile(path)
    assert [event.eventinfo.weight for event in file.events] == [file.init.procInfo[0].xSection] * 300


def test_a_seed_fixes_the_file_and_another_changes_it(tmp_path):
    def text(seed, energy):
        return yukawalab.generate("b b~", tmp_path / "b.lhe.gz", energy=energy, events=20, seed=seed).path.read_bytes()

    first = text(1, 240)
    assert text(1, 240.0) == first
    assert gzip.decompress(text(2, 240))[-300:] != gzip.decompress(first)[-300:]
    assert b"cuts = m(b b~) above 10 GeV\n" in gzip.decompress(first)


def test_shapes_are_madgraphs(samples, tmp_path):
    cuts = {"quark_pair_mass": 10, "electron_degrees": 10, "electron_energy": 5}
    path = yukawalab.generate("e- ve~ u d~", tmp_path / "e.lhe", energy=240, events=4000, isr=False, cuts=cuts).path

    def observables(file):
        momenta = final_momenta(file, (11, -12, 2, -1))
        masses = invariant_mass(momenta[:, ::2] + momenta[:, 1::2])
        return [*momenta[..., 0].T, *(momenta[..., 3] / momenta[..., 0]).T, *masses.T]

    pairs = zip(observables(path), observables(samples / "madgraph-evud-240.lhe.gz"), strict=True)
    assert min(stats.ks_2samp(*pair).pvalue for pair in pairs) > 1e-3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"final": "e- nu"}, "Unknown final-state particle 'nu'"),
        ({"final": "e- mu+"}, "forbidden"),
        ({"--energy": 100}, "below the threshold"),
        ({"--events": 0}, "number of events"),
        ({"--events": 10**12}, "number of events"),
        ({"--seed": -1}, "seed"),
        ({"--polarisation": "0.8"}, "two fractions"),
        ({"--polarisation": "1,1"}, "is zero"),
        ({"--output": "events.root"}, "end it with .lhe"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(changes, message, command, tmp_path, monkeypatch):
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    options = {"final": "vm vm~ h", "--energy": 240, "--events": 10, "--output": "events.lhe"} | changes
    status, _, errors = command("generate", options.pop("final"), *(f"{key}={value}" for key, value in options.items()))
    assert status == 2
    assert message in errors
    assert errors.count("\n") == 1
    assert not list(folder.iterdir())


def test_a_users_file_is_replaced_only_on_request(tmp_path):
    path = tmp_path / "mine.lhe"
    path.write_text("mine")
    with pytest.raises(yukawalab.InputError, match="--overwrite"):
        yukawalab.generate("u u~", path, energy=91, events=5)
    assert path.read_text() == "mine"
    assert yukawalab.generate("u u~", path, energy=91, events=5, overwrite=True).events == 5


def test_an_unknown_cut_is_refused(tmp_path):
    with pytest.raises(yukawalab.InputError, match="no cut 'mjj'"):
        yukawalab.generate("u u~", tmp_path / "u.lhe", energy=91, events=5, cuts={"mjj": 20})
