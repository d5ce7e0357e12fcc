"""Running Delphes as a yardstick. DELPHES names its installation, as made by `micromamba create -p DIR delphes`."""

import os
import re
import resource
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory


def cepc_card(last_module=None):
    """The CEPC card, with its execution path cut after `last_module`; "" leaves no module."""
    card = (Path(os.environ["DELPHES"]) / "cards" / "delphes_card_CEPC.tcl").read_text()
    if last_module is None:
        return card
    path = re.search(r"set ExecutionPath \{(.*?)\}", card, re.DOTALL)
    kept = path[1][: path[1].index(last_module) + len(last_module)]
    return card[: path.start(1)] + kept + "\n" + card[path.end(1) :]


def run_delphes(settings, events, card, output=None):
    """Processor seconds of `DelphesPythia8`."""
    prefix = Path(os.environ["DELPHES"])
    environment = os.environ | {"PYTHIA8DATA": str(prefix / "share/Pythia8/xmldoc")}
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "card.tcl").write_text(card)
        lines = [
            f"Main:numberOfEvents = {events}",
            "Main:timesAllowErrors = 1000",
            "Print:quiet = on",
            *settings,
        ]
        (folder / "run.cmnd").write_text("\n".join(lines) + "\n")
        command = [prefix / "bin/DelphesPythia8", "card.tcl", "run.cmnd", output or "out.root"]
        before = _children_seconds()
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        return _children_seconds() - before


def delphes_seconds_per_event(settings, events, card):
    """Without its start-up."""
    return (run_delphes(settings, events + 10, card) - run_delphes(settings, 10, card)) / events


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
