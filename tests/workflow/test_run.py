import errno
import os
import signal
from contextlib import contextmanager

import pytest

from yukawalab import InputError, YukawalabError
from yukawalab.workflow import resources
from yukawalab.workflow.directory import RunDirectory, safe_name
from yukawalab.workflow.outputs import new_folder
from yukawalab.workflow.run import Run
from yukawalab.workflow.task import Task


def toy_tasks():
    """Local functions, which reach a worker by value."""

    def write(path, text, *sources):
        path.write_text(text + "".join(source.read_text() for source in sources))

    def crash(path, marker, times):
        with open(marker, "a") as file:  # noqa: PTH123
            file.write("x")
            crashes = file.tell()
        path.write_text("half")
        if crashes <= times:
            os.kill(os.getpid(), signal.SIGKILL)
        path.write_text("whole")

    def fill_disk(path, _):
        path.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return write, crash, fill_disk


write, crash, fill_disk = toy_tasks()


@contextmanager
def started(path, owner="toy"):
    run = Run(RunDirectory(path), workers=1, progress=False)
    with run.started(owner, ""):
        yield run


def test_only_what_changed_or_broke_is_redone(tmp_path):
    def execute(text):
        first, other = Task("a/first", write, text), Task("b/other", write, "other")
        with started(tmp_path) as run:
            run.execute("", [first, other, Task("c/last", write, "+", first)])
        paths = [tmp_path / name for name in ("a/first", "b/other", "c/last")]
        return paths[-1].read_text(), [path.stat().st_mtime_ns for path in paths]

    _, before = execute("1")
    assert execute("1") == ("+1", before)
    text, after = execute("2")
    assert (text, [a == b for a, b in zip(before, after, strict=True)]) == ("+2", [False, True, False])
    (tmp_path / "c/last").write_text("+3")
    assert execute("2")[0] == "+2"
    assert execute("1") == ("+1", before)


def test_a_crashed_worker_is_replaced_but_not_forever(tmp_path):
    with started(tmp_path / "run") as run:
        once = Task("once", crash, str(tmp_path / "once"), 1)
        run.execute("", [once])
        assert run.paths(once.file).read_text() == "whole"
        with pytest.raises(YukawalabError, match="a worker died 3 times"):
            run.execute("", [Task("always", crash, str(tmp_path / "always"), 99)])
    assert not (tmp_path / "run/always").exists()


def test_a_full_disk_loses_no_finished_work(tmp_path):
    done = Task("done", write, "kept")
    with pytest.raises(YukawalabError, match=r"disk .* is full"), started(tmp_path) as run:
        run.execute("", [Task("last", fill_disk, done)])
    assert RunDirectory(tmp_path).holds("done", done.key)
    assert not (tmp_path / "last").exists()


def test_a_directory_belongs_to_one_study_and_one_run(tmp_path):
    with started(tmp_path), pytest.raises(InputError, match="another run is using"), started(tmp_path):
        pass
    with pytest.raises(InputError, match="holds the study toy"), started(tmp_path, "other"):
        pass


def test_a_folder_with_anything_else_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for claim in (started, new_folder):
        with pytest.raises(InputError, match="choose another with -o"), claim(tmp_path):
            pass
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_names_become_distinct_plain_file_names():
    names = [safe_name(name) for name in ("ww", "WW", "../ww", "w w", "w/w")]
    assert len(set(names)) == len(names)
    assert all(name.replace("-", "").replace("_", "").isalnum() for name in names)


def test_workers_follow_the_memory(monkeypatch):
    monkeypatch.setattr(resources, "MEMORY_LIMIT", 3e9)
    assert resources.workers_that_fit(resources.Needs(0, 2e9), None) == 1
    with pytest.raises(InputError, match=r"about 2\.0 GB of memory.*--workers 1"):
        resources.workers_that_fit(resources.Needs(0, 2e9), 2)
    with pytest.raises(InputError, match="smaller sizes"):
        resources.workers_that_fit(resources.Needs(0, 4e9), None)
