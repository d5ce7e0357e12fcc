"""A rerun loses nothing, however it ends."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from yukawalab import InputError
from yukawalab.formats.files import FileVersion
from yukawalab.workflow import run as run_module
from yukawalab.workflow.directory import RunDirectory, whole_run
from yukawalab.workflow.run import Run
from yukawalab.workflow.task import Task

SHOWN = ("study.toml", "results.json", "report.html", "models/model")


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(run_module, "open_executor", lambda *_: ThreadPoolExecutor(1))


def write(path, text, *sources):
    path.write_text(text)


def toy_run(path, seed, shards=2, until="report", data=None, failure=None):
    """Each of its files holds the study's text."""
    study = f"seed = {seed}"
    run = Run(RunDirectory(path), until, progress=False)
    with run.started("toy", study):
        events = [Task(f"events/{number}.parquet", write, study, number) for number in range(shards)]
        run.execute("", [Task("models/model", write, study, events, data and FileVersion.of(data))])
        for name in ("results.json", "report.html") if run.includes("fit") else ():
            with run.publishing(name) as draft:
                draft.write_text(study)
        if failure:
            raise failure
    return run.publication


def seeds_shown(folder):
    RunDirectory(folder).check_trained()
    return {(folder / name).read_text() for name in SHOWN}


def ages(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("events/*")}


def test_another_seed_keeps_the_first(tmp_path):
    assert toy_run(tmp_path, 1).earlier is None
    assert toy_run(tmp_path, 1).earlier is None
    earlier = toy_run(tmp_path, 2).earlier
    assert (seeds_shown(earlier), seeds_shown(tmp_path)) == ({"seed = 1"}, {"seed = 2"})


def test_a_small_trial_keeps_the_shards_of_a_large_run(tmp_path):
    toy_run(tmp_path, 1, shards=5)
    before = ages(tmp_path)
    toy_run(tmp_path, 2, shards=1)
    assert len(ages(tmp_path)) == 1
    toy_run(tmp_path, 1, shards=5)
    assert ages(tmp_path) == before


def test_removing_the_cache_and_the_earlier_runs_costs_the_shown_run_nothing(tmp_path):
    toy_run(tmp_path, 1)
    toy_run(tmp_path, 2)
    before = ages(tmp_path)
    for folder in ("cache", "earlier"):
        shutil.rmtree(tmp_path / folder)
    toy_run(tmp_path, 2)
    assert ages(tmp_path) == before
    toy_run(tmp_path, 1)
    assert seeds_shown(tmp_path) == {"seed = 1"}


@pytest.mark.parametrize("failure", [InputError("a NaN in row 900"), KeyboardInterrupt()])
def test_a_failed_rerun_leaves_the_earlier_run_in_place(tmp_path, failure):
    toy_run(tmp_path, 1)
    with pytest.raises(type(failure)):
        toy_run(tmp_path, 2, failure=failure)
    assert seeds_shown(tmp_path) == {"seed = 1"}


def test_a_kill_at_any_rename_leaves_one_run_whole(tmp_path, monkeypatch):
    replace = Path.replace
    for allowed in count():
        folder, renames = tmp_path / str(allowed), count()
        toy_run(folder, 1)

        def dying(source, target, renames=renames, allowed=allowed):
            if next(renames) >= allowed:
                raise KeyboardInterrupt
            return replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            try:
                toy_run(folder, 2)
                break
            except KeyboardInterrupt:
                pass
        assert seeds_shown(whole_run(folder)) == {"seed = 1"}
        toy_run(folder, 2)
        assert (seeds_shown(folder), seeds_shown(folder / "earlier/1")) == ({"seed = 2"}, {"seed = 1"})
    assert allowed > 20


def test_a_stopped_rerun_does_not_mix_new_models_with_old_results(tmp_path):
    data, folder = tmp_path / "data.csv", tmp_path / "run"
    data.write_text("old")
    toy_run(folder, 1, data=data)
    assert toy_run(folder, 1, data=data, until="train").directory == folder
    key, status = RunDirectory(folder).key_of("models/model"), data.stat()
    data.write_text("new")
    os.utime(data, ns=(status.st_atime_ns, status.st_mtime_ns))
    stopped = toy_run(folder, 1, data=data, until="train").directory
    assert RunDirectory(folder).key_of("models/model") == key != RunDirectory(stopped).key_of("models/model")
    assert seeds_shown(folder) == {"seed = 1"}
    assert sorted(path.name for path in stopped.glob("[!.]*")) == ["models", "study.toml"]


def test_files_of_the_user_are_kept(tmp_path):
    toy_run(tmp_path, 1, shards=1)
    mine = {"study.toml": "seed = 2  # my note", "events/1.parquet": "mine", "notes.txt": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="seed was edited"):
        RunDirectory(tmp_path).check_trained()
    earlier = toy_run(tmp_path, 2).earlier
    assert seeds_shown(earlier) == {"seed = 1"}
    kept = (earlier / "study.edited.toml", earlier / "events/1.parquet", tmp_path / "notes.txt")
    assert [path.read_text() for path in kept] == list(mine.values())


def test_the_model_of_another_run_is_refused_and_made_again(tmp_path):
    toy_run(tmp_path, 1)
    (tmp_path / "models/model").write_text("seed = 2")
    with pytest.raises(InputError, match="models/model is damaged, or is not the file that this run made"):
        RunDirectory(tmp_path).check_trained()
    toy_run(tmp_path, 1)
    assert seeds_shown(tmp_path) == {"seed = 1"}
