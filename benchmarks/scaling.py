"""How the simulation's time and memory follow the workers and the events.

python -m benchmarks.scaling
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import python

OTHERS = ("ww_fusion", "zz", "qq", "enuw", "eez")
SHARD = 5000


def simulate(shards, workers):
    """Five shards of signal, and so many of WW."""
    settings = [f"processes.{name}.enabled=false" for name in OTHERS]
    settings += [
        f"sizes.events={SHARD}",
        f"processes.ww.share={shards}",
        "importance_sampling=false",
        'methods=["cuts"]',
    ]
    with TemporaryDirectory() as folder:
        options = [part for setting in settings for part in ("--set", setting)]
        run = ("run", "dijet-paper", "-o", Path(folder), "--until", "simulate", "--workers", workers, *options)
        seconds, megabytes = python("-m", "yukawalab", *run)
        start_up = python("-m", "yukawalab", *run)[0]  # with nothing left to simulate
    events = (shards + 5) * SHARD
    print(
        f"{events:>7} events, {workers} workers: {seconds:5.1f} s, {1e6 * seconds / events:4.0f} µs an event, "
        f"{megabytes:.0f} MB in the largest process"
    )
    return seconds, seconds - start_up


if __name__ == "__main__":
    simulate(1, 2)
    two, one = (simulate(13, workers) for workers in (2, 1))
    print(f"two workers are {one[0] / two[0]:.2f} times as fast as one, or {one[1] / two[1]:.2f} without the start-up")
