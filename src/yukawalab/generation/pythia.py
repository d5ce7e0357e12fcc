"""A silent Pythia whose settings are checked."""

import os
import re
from collections.abc import Sequence
from typing import Any

from yukawalab.errors import InputError
from yukawalab.silence import silenced

# A conda environment may point this at the data of another Pythia version.
os.environ.pop("PYTHIA8DATA", None)

import pythia8mc

UserHooks = pythia8mc.UserHooks

LARGEST_SEED = 900_000_000
FB_PER_MB = 1e12
QUIET = ("Print:quiet = on", "SLHA:verbose = 0", "Print:errors = off", "Print:verbosity = 0")
FLAG_VALUES = ("on", "off", "true", "false", "yes", "no", "ok", "1", "0")


def start_pythia(settings: Sequence[str], seed: int, key: str, hooks: object = None) -> Any:
    """An initialised `Pythia`. `key` names the part of the study to blame if it refuses."""
    # Pythia takes a seed of 0 from the clock.
    seeding = ("Random:setSeed = on", f"Random:seed = {1 + seed % LARGEST_SEED}")
    pythia = configure_pythia([*settings, *seeding], key)
    if hooks is not None:
        pythia.setUserHooksPtr(hooks)
    with silenced():
        started = pythia.init()
    if not started:
        raise InputError(f"{key}: Pythia cannot start; check that a process is on and above its threshold")
    return pythia


def configure_pythia(settings: Sequence[str], key: str) -> Any:
    pythia = pythia8mc.Pythia("", False)
    with silenced():
        for setting in (*QUIET, *settings):
            name, *values = re.split(r"[\s=]+", setting.strip().lower())
            # Pythia reads any word that it does not know as "off".
            is_unclear_flag = pythia.settings.isFlag(name) and " ".join(values) not in FLAG_VALUES
            if is_unclear_flag or not pythia.readString(setting, False):
                raise InputError(f"{key}: Pythia rejects {setting!r}; check its name and value in its manual")
    return pythia
