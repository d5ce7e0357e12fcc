"""A real run gives the same results wherever it runs, and whatever interrupts it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import psutil
import pytest

import yukawalab
from yukawalab import InputError

pytestmark = pytest.mark.whole_run
STUDY = """
base = "dijet-paper"
scale = "quick"
methods = ["cuts", "fcnn"]
importance_sampling = false
scales.quick = { events = 1000, shard_events = 250, network_epochs = 4 }
[processes]
ww_fusion.enabled = false
ww.share = 1.6
ww.final_states = ["ta- vt~ u d~", "mu- vm~ u d~"]
zz.enabled = false
qq.enabled = false
enuw.enabled = false
eez.enabled = false
"""
PATIENCE = 200  # seconds
DRAFT_TABLES = ".yukawalab/scratch/documents/tables/*"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY)
    return path


@pytest.fixture(scope="module")
def unbroken(study):
    return yukawalab.run(study, study.parent / "unbroken", workers=1, until="fit")


@contextmanager
def process(module, *arguments):
    child = subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    with child:
        try:
            yield child
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)


def wait_for(child, folder, pattern):
    deadline = time.monotonic() + PATIENCE
    while not any(folder.glob(pattern)):
        assert child.poll() is None, child.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def assert_same(folder, unbroken):
    assert json.loads((folder / "results.json").read_text(encoding="utf-8"))["tables"] == unbroken.tables
    for path in unbroken.directory.glob("events/**/*.parquet"):
        assert (folder / path.relative_to(unbroken.directory)).read_bytes() == path.read_bytes()


def test_interruptions_in_each_stage(study, unbroken, tmp_path):
    arguments = ("yukawalab", "run", study, "-o", tmp_path, "--workers", 2)
    with process(*arguments) as child:
        wait_for(child, tmp_path, "events/particles/*/*")
        with pytest.raises(InputError, match="another run is using"):
            yukawalab.run(study, tmp_path)
        os.killpg(child.pid, signal.SIGINT)
        errors = child.communicate(timeout=PATIENCE)[1]
        assert child.returncode == 130
        assert "Traceback" not in errors
        assert errors.splitlines()[-1].startswith("interrupted")
    for pattern in ("events/particles/ww/*", "events/variables/*/*", "models/*", "events/scores/*", DRAFT_TABLES):
        with process(*arguments) as child:
            wait_for(child, tmp_path, pattern)
            child.kill()
    shard = tmp_path / "events/particles/ww/0000.parquet"
    shard.write_bytes(shard.read_bytes()[:-100] + bytes(100))
    assert yukawalab.run(study, tmp_path, workers=1).report.is_file()
    assert_same(tmp_path, unbroken)


def test_a_pythia_worker_that_crashes(study, unbroken, tmp_path):
    with process("yukawalab", "run", study, "-o", tmp_path, "--workers", 1, "--until", "fit") as child:
        wait_for(child, tmp_path, "events/particles/*/*")
        (worker,) = (each for each in psutil.Process(child.pid).children() if "LokyProcess" in " ".join(each.cmdline()))
        worker.send_signal(signal.SIGSEGV)
        assert child.wait(PATIENCE) == 0
    assert_same(tmp_path, unbroken)


def test_a_dask_cluster_that_loses_a_worker(study, unbroken, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, quiet = (
        f"tcp://127.0.0.1:{port}",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    with ExitStack() as stack:
        stack.enter_context(process("dask", "scheduler", "--port", port, *quiet))
        workers = [
            stack.enter_context(process("dask", "worker", address, "--nthreads", 1, "--no-nanny", *quiet))
            for _ in range(2)
        ]
        child = stack.enter_context(
            process("yukawalab", "run", study, "-o", tmp_path, "--scheduler", address, "--until", "fit")
        )
        wait_for(child, tmp_path, "events/particles/ww/*")
        workers[0].kill()
        assert child.wait(PATIENCE) == 0, child.stderr.read()
    assert_same(tmp_path, unbroken)


def test_a_rerun_killed_in_any_stage_leaves_the_earlier_run_usable(study, unbroken, tmp_path):
    folder = shutil.copytree(unbroken.directory, tmp_path / "run")
    report = yukawalab.run(study, folder, workers=1).report.read_bytes()
    events = folder / "events/variables/zh.bb/0000.parquet"
    scores = yukawalab.apply(folder, events, tmp_path / "scores.csv").path.read_bytes()
    for pattern in ("cache/events/particles/*/*", "cache/events/variables/*/*", "cache/models/*", DRAFT_TABLES):
        with process("yukawalab", "run", study, "-o", folder, "--seed", 2, "--workers", 1) as child:
            wait_for(child, folder, pattern)
            child.kill()
        assert (folder / "report.html").read_bytes() == report
        assert yukawalab.apply(folder, events, tmp_path / "scores.csv").path.read_bytes() == scores
    assert "fcnn.onnx" in [path.name for path in yukawalab.export(folder, tmp_path / "exported")]
    earlier = yukawalab.run(study, folder, seed=2, workers=1).earlier
    assert (earlier / "report.html").read_bytes() == report != (folder / "report.html").read_bytes()
    events = unbroken.directory / events.relative_to(folder)
    assert yukawalab.apply(earlier, events, tmp_path / "scores.csv").path.read_bytes() == scores


def test_more_events_add_shards(study, unbroken):
    shards = {path: path.stat().st_mtime_ns for path in unbroken.directory.glob("events/particles/ww/*")}
    yukawalab.run(study, unbroken.directory, overrides={"processes.ww.share": 2.0}, until="fit", workers=1)
    assert {path: path.stat().st_mtime_ns for path in shards} == shards
    assert len(list(unbroken.directory.glob("events/particles/ww/*"))) == len(shards) + 1
