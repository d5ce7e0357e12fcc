"""Our cut flow beside Delphes's, and our sampled yields beside plain ones.

    python -m validation.dijet_delphes [PLAIN_EVENTS]

It reads the standard run of dijet-paper, and simulates each of its backgrounds again without importance sampling.
"""

import json
import math
import sys
from pathlib import Path

import yukawalab
from benchmarks.timing import RUNS, finished_run
from yukawalab.workflow.results import read_results

DELPHES = json.loads((Path(__file__).parents[1] / "tests/analyses/couplings/data/delphes-cepc.json").read_text())[
    "processes"
]


def within_limit(entry, other):
    """Whether `entry` has events, or else a limit that allows those of `other`."""
    if entry["events"]:
        return True
    least = other["events"] - 3 * other["events_error"] if other["events"] else 0.0
    return entry.get("upper_limit") is not None and least <= entry["upper_limit"]


def compare(title, ours, theirs, tolerance):
    """Whether each entry is within 3σ, or within the relative `tolerance`.

    Where one side has no event left, the other must not be above that side's 95% limit. An entry that is null
    without a limit fails, and so does a process of which nothing can be compared.
    """
    print(f"\n{title}: ratio (standard deviations) after each cut")
    agree = True
    for process, flow in theirs.items():
        cells, compared = [], 0
        own = [row for row in ours if row["process"] == process][1:]
        for mine, other in zip(own, flow, strict=True):
            if mine["events"] and other["events"]:
                ratio = mine["events"] / other["events"]
                pull = (mine["events"] - other["events"]) / math.hypot(mine["events_error"], other["events_error"])
                agree &= abs(pull) < 3 or abs(ratio - 1) < tolerance
                cells.append(f"{ratio:.2f} ({pull:+.1f})")
                compared += 1
            else:
                agree &= within_limit(mine, other) and within_limit(other, mine)
                cells.append("empty")
        agree &= compared > 0
        print(f"{process:<10}", *cells, sep="  ")
    return agree


def main(plain_events):
    sampled = read_results(finished_run("dijet-paper", "standard"))[1]["cut_flow"]
    settings = {"importance_sampling": False, "methods": ["cuts"], "sizes.events": plain_events, "seed": 2}
    settings |= {"processes.zh.share": 0.001, "processes.ww_fusion.enabled": False}
    plain = yukawalab.run("dijet-paper", RUNS / "dijet-paper-plain", overrides=settings, until="fit").tables["cut_flow"]
    backgrounds = {
        name: [row for row in plain if row["process"] == name][1:] for name in ("zz", "ww", "qq", "enuw", "eez")
    }
    results = [
        compare("Ours over Delphes", sampled, {name: each["cut_flow"] for name, each in DELPHES.items()}, 0.05),
        compare("Sampled over plain", sampled, backgrounds, 0.0),
    ]
    sys.exit(0 if all(results) else "an entry is outside its tolerance")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60_000)
