"""Tables of tau pairs as people make them: each gives the right number, or is refused with its cause."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv

from yukawalab import InputError, api
from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.simulation import observe
from yukawalab.analyses.tau_cp.samples import file_tasks
from yukawalab.config.load import load_study
from yukawalab.config.tau import Selection
from yukawalab.events.shards import write_columns
from yukawalab.tau import decay_higgs

ONE_CHANNEL = {"channels": ["rho-pi"]}


@pytest.fixture(scope="module")
def truth():
    decays = decay_higgs("rho-pi", np.tile([325.0, 180, 0, 240], (40, 1)), -1, np.random.default_rng(3))
    columns = table.truth_columns(decays.taus, decays.vertices) | table.named(table.COEFFICIENTS, decays.coefficients)
    return table.single_precision(columns)


@pytest.fixture(scope="module")
def measured(truth, card):
    return observe(truth, "rho-pi", card, "smeared", Selection(tau_pt=0, pion_pt=0), seed=1)


@pytest.fixture
def write(tmp_path):
    def write(columns, name="in.csv"):
        csv.write_csv(pa.table(columns), tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture
def features(tmp_path, read):
    def features(path, **overrides):
        return read(api.features(path, "tau-cp", tmp_path / "out.parquet", overrides=ONE_CHANNEL | overrides))

    return features


@pytest.fixture
def sample(run, tmp_path):
    def sample(*files, **keys):
        keys |= {"files": list(map(str, files)), "spin": "uncorrelated", "reconstructed": True}
        return run("tau-cp", tmp_path / "run", ONE_CHANNEL | {"samples.mine": keys})

    return sample


@pytest.mark.parametrize(
    ("ending", "factor", "message"),
    [("_p", 1e3, 'momentum_unit = "MeV"'), ("_p", 1e-3, 'momentum_unit = "GeV"'), ("_ip_", 1e3, "tables.length_unit")],
)
@pytest.mark.whole_run
def test_the_wrong_unit_is_named(measured, write, features, sample, ending, factor, message):
    path = write({name: values * factor if name[:-1].endswith(ending) else values for name, values in measured.items()})
    for command in (features, sample):
        with pytest.raises(InputError, match=message):
            command(path)


def test_the_outside_table_in_mev(samples, features):
    path, channels = samples / "faults/tau-mev.csv", ["a1-rho"]
    with pytest.raises(InputError, match=r"tables\.momentum_unit"):
        features(path, channels=channels)
    assert set(features(path, channels=channels, **{"tables.momentum_unit": "MeV"})["status"]) == {"ok"}


def test_placeholders_and_blank_rows_keep_their_place_and_are_not_ok(measured, write, features):
    columns = {name: values.astype(float) for name, values in measured.items()} | {"Weight": np.full(40, 2.0)}
    columns["met_x"][0] = columns["tau2_pi1_ip_x"][1] = columns["tau1_pi2_pz"][2] = -999
    columns["tau1_pi1_px"][3], columns["Weight"][4] = 1e39, np.nan
    for name in table.pion_names("tau2", 1):
        columns[name][5] = -99
    columns |= dict.fromkeys(table.pion_names("tau2", 2)[3:], np.full(40, -999))  # a pion that the mode lacks
    path = write(columns)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:7], "," * (len(columns) - 1), *lines[7:]]))
    found = features(path)
    assert np.flatnonzero(found["status"] != "ok").tolist() == list(range(7))
    np.testing.assert_allclose(found["tau1_pi1_px"][7:], measured["tau1_pi1_px"][6:], rtol=1e-6)
    assert set(found["weight"][7:]) == {2}


def test_weights_are_not_dropped(measured, write, features, sample):
    weights = np.full(40, 2.0)
    other_name, weighted = write(measured | {"genWeight": weights}), write(measured | {"weight": weights}, "w.csv")
    for command in (features, sample):
        with pytest.raises(InputError, match=r'tables\.columns\.weight = "genWeight"'):
            command(other_name)
    with pytest.raises(InputError, match="did you mean weight"):
        features(other_name, **{"tables.columns.wieght": "genWeight"})
    with pytest.raises(InputError, match="of the same sample does not"):
        sample(weighted, write(measured, "plain.csv"))


@pytest.mark.whole_run
def test_a_skim_cannot_add_weight(truth, card, write, sample):
    many = table.take(truth, np.arange(2000) % 40)
    events = observe(many, "rho-pi", card, "smeared", Selection(tau_pt=0, pion_pt=0), seed=1)
    with pytest.raises(InputError, match=r"mine\.sum_weights\.rho-pi: 1000 is less than the 2000"):
        sample(write(events), sum_weights={"rho-pi": 1000})


@pytest.mark.whole_run
def test_pairs_of_another_mass_are_no_sample(truth, write, run, tmp_path):
    sample = {"files": [str(write(truth))], "spin": "uncorrelated"}
    with pytest.raises(InputError, match="the pair's mass is over"):
        run("tau-cp", tmp_path / "run", ONE_CHANNEL | {"samples.mine": sample, "production.higgs_mass": 200.0})


def test_the_smearing_follows_the_events_and_not_their_file(truth, write, features, tmp_path):
    write_columns(tmp_path / "other.parquet", truth)
    first, second = (features(path)["met_x"] for path in (write(truth), tmp_path / "other.parquet"))
    np.testing.assert_allclose(first, second, atol=1e-3)
    assert np.std(first - features(write(truth), seed=2)["met_x"]) > 1


def test_the_order_of_a_samples_files_changes_nothing(truth, write):
    files = [str(write(table.take(truth, slice(start, None, 2)), f"{start}.csv")) for start in (0, 1)]
    studies = (
        load_study("tau-cp", {"samples.a": {"files": each, "spin": "uncorrelated"}}) for each in (files, files[::-1])
    )
    first, second = ([(task.output, task.key) for task in file_tasks(study, "a")] for study in studies)
    assert first == second
