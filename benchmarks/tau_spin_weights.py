"""`spin-weights` from Parquet to Parquet: its speed, and its memory for one file and for ten.

taskset -c 0 python -m benchmarks.tau_spin_weights
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.tau_tools import command_cost, rate
from yukawalab import api
from yukawalab.analyses.tau_cp import columns as table
from yukawalab.config.tau import PAPER_CHANNELS, GluonFusion
from yukawalab.generation.higgs_production import generate_higgs
from yukawalab.tau import decay_higgs

EVENTS = 300_000


def main(folder):
    higgs, output = np.resize(generate_higgs(GluonFusion(), 1000, seed=1), (EVENTS, 4)), folder / "out.parquet"
    for channel in PAPER_CHANNELS:
        decays = decay_higgs(channel, higgs, -1, np.random.default_rng(1))
        truth = table.truth_columns(decays.taus, decays.vertices)
        for count in (2, EVENTS):
            table.write_table(folder / f"{count}.parquet", table.take(truth, slice(count)))
        speed = rate(lambda count: api.spin_weights(folder / f"{count}.parquet", output), EVENTS)
        print(f"spin-weights, {channel}: {speed:,.0f} events/s")
    for copy in range(10):
        shutil.copyfile(folder / f"{EVENTS}.parquet", folder / f"copy-{copy}.parquet")
    for files, pattern in ((1, "copy-0.parquet"), (10, "copy-*.parquet")):
        seconds, gigabytes = command_cost("spin-weights", folder / pattern, "-o", output)
        print(
            f"the whole command, {files * EVENTS:,} a1-a1 events in {files} files: {seconds:.1f} s, {gigabytes:.2f} GB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
