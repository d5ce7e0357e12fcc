import os
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import settings

from yukawalab import cli

pytest_plugins = ["tau_fixtures"]
os.environ["OMP_NUM_THREADS"] = "1"  # the tests themselves run side by side
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """The folder of event files that other programs wrote."""
    if "YUKAWALAB_SAMPLES" not in os.environ:
        pytest.skip("YUKAWALAB_SAMPLES is not set")
    return Path(os.environ["YUKAWALAB_SAMPLES"]).resolve()


@pytest.fixture(scope="session")
def tiny():
    """Overrides for the smallest run, by the study's kind."""
    folders = {"dijet": "analyses/couplings", "tau-cp": "analyses/tau_cp"}
    return {
        kind: tomllib.loads((Path(__file__).parent / name / "tiny.toml").read_text()) for kind, name in folders.items()
    }


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command line in this process. Returns the exit status, the output and the errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["yukawalab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run
