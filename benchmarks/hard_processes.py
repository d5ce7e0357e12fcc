"""Unweighted four-fermion events a second, beside Sherpa. Both write an LHE file, and are timed in processor seconds.

    SHERPA=DIR python -m benchmarks.hard_processes

A rate is the extra events of a long run over its extra time. The first event is timed from the start of the program,
with no grid stored. Ours then includes integrating the cross section to 0.15%, and Sherpa's to 1% or better.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_dir

from benchmarks import sherpa
from yukawalab.generation.hard.process import BeamSetup, Cuts, HardProcess

ENERGY = 240.0
OUR_EVENTS, SHERPA_EVENTS = 300_000, 20_000
CUTS = {
    "ve ve~ b b~": {"pair_mass": 20.0},
    "e- ve~ u d~": {"quark_pair_mass": 10.0, "electron_degrees": 10.0, "electron_energy": 5.0},
    "u d~ s c~": {},
}


def our_seconds(final_state, folder, events, isr, compiled=True):
    """`folder` holds the cache of grids."""
    call = f"generate({final_state!r}, 'e.lhe', energy={ENERGY}, events={events}, isr={isr}, cuts={CUTS[final_state]})"
    caches = {"XDG_CACHE_HOME": folder, "NUMBA_CACHE_DIR": user_cache_dir("yukawalab") if compiled else folder}
    before = sherpa.cpu_seconds_of_children()
    subprocess.run(
        [sys.executable, "-c", f"from yukawalab import generate; {call}"],
        cwd=folder,
        env=os.environ | caches,
        check=True,
    )
    return sherpa.cpu_seconds_of_children() - before


def ours(final_state, isr):
    with TemporaryDirectory() as folder:
        first, short, long = (our_seconds(final_state, folder, events, isr) for events in (1, 1, OUR_EVENTS))
    return OUR_EVENTS / (long - short), first


def theirs(final_state, isr):
    process = HardProcess.named(final_state, BeamSetup(ENERGY, isr=isr), Cuts(**CUTS[final_state]))
    with TemporaryDirectory() as folder:
        first, short, long = (sherpa.run(process, Path(folder), events)[2] for events in (1, 1, SHERPA_EVENTS))
    return SHERPA_EVENTS / (long - short), first


if __name__ == "__main__":
    with TemporaryDirectory() as empty:
        seconds = our_seconds("u d~ s c~", empty, 1, True, compiled=False)
        print(f"The first event after installing, with compilation: {seconds:.1f} s")
        our_seconds("u d~ s c~", empty, 1, True)
    print(f"{'':<18}{'events/s':>10}{'Sherpa':>9}{'ratio':>7}{'first event [s]':>17}{'Sherpa':>8}")
    for isr in (False, True):
        for final_state in CUTS:
            (rate, first), (their_rate, their_first) = ours(final_state, isr), theirs(final_state, isr)
            label, ratio = final_state + " ISR" * isr, rate / their_rate
            print(
                f"{label:<18}{rate:10.0f}{their_rate:9.0f}{ratio:7.1f}{first:17.1f}{their_first:8.1f}",
                flush=True,
            )
