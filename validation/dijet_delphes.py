"""Our detector's cut flow beside Delphes's, and our sampled yields beside plain ones.

    python -m validation.dijet_delphes [--events N] [--only delphes|plain] [RUN ...]

The first simulates the processes of Pythia's that Delphes had. The second takes finished runs, by default the standard
ones, and simulates N events of each of their backgrounds again without importance sampling.
"""

import argparse
import json
import math
import sys
from pathlib import Path

import yukawalab
from benchmarks.timing import RUNS, finished_run
from yukawalab.config.load import load_run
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


def compare(title, ours, theirs, tolerance, first_cut=1):
    """Whether each entry is within 3σ, or within the relative `tolerance`.

    Where one side has no event left, the other must not be above that side's 95% limit. An entry that is null
    without a limit fails, and so does a process of which nothing can be compared. `theirs` starts at `first_cut`,
    where 0 is before any.
    """
    print(f"\n{title}: ratio (standard deviations) after each cut")
    agree = True
    for process, flow in theirs.items():
        cells, compared = [], 0
        own = [row for row in ours if row["process"] == process][first_cut:]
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


def cut_flow(study, folder, settings):
    only_cuts = {"methods": ["cuts"], "flavour_fit": False, "decorrelate_mass": False}
    return yukawalab.run(study, RUNS / folder, overrides=only_cuts | settings, until="fit").tables["cut_flow"]


def against_delphes(events):
    settings = {"sizes.events": events, "processes.enuw.enabled": False, "processes.eez.enabled": False}
    for name, process in DELPHES.items():
        # The study sets the beams itself.
        own = [line for line in process["settings"] if not line.startswith(("Beams:", "PDF:"))]
        settings |= {f"processes.{name}.pythia": own, f"processes.{name}.z_decays": "all"}
    # Delphes ran with Pythia 8.312, whose WW fusion was 14% too large. So only its efficiencies can be compared.
    settings["processes.ww_fusion.cross_section_fb"] = DELPHES["ww_fusion"]["cross_section_fb"]
    ours = cut_flow("dijet-paper", "dijet-paper-pythia", settings)
    return compare("Ours over Delphes", ours, {name: each["cut_flow"] for name, each in DELPHES.items()}, 0.05)


def against_plain(directory, events):
    study, sampled = load_run(directory), read_results(directory)[1]["cut_flow"]
    settings = {"importance_sampling": False, "sizes.events": events, "seed": study.seed + 1000}
    signals = [name for name, process in study.active_processes.items() if process.role == "signal"]
    settings |= {f"processes.{name}.enabled": False for name in signals[1:]}
    settings |= {f"processes.{signals[0]}.share": 0.001}
    plain = cut_flow(directory / "study.toml", f"{directory.name}-plain", settings)
    flows = {name: [row for row in plain if row["process"] == name] for name in study.active_processes}
    backgrounds = {name: flow for name, flow in flows.items() if name not in signals}
    return compare(f"{directory.name}, sampled over plain", sampled, backgrounds, 0.0, first_cut=0)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("runs", nargs="*", type=Path)
    parser.add_argument("--events", type=int, default=60_000)
    parser.add_argument("--only", choices=("delphes", "plain"))
    options = parser.parse_args()
    results = [] if options.only == "plain" else [against_delphes(options.events)]
    if options.only != "delphes":
        directories = options.runs or [finished_run(study, "standard") for study in ("dijet-paper", "dijet")]
        results += [against_plain(directory, options.events) for directory in directories]
    sys.exit(0 if all(results) else "an entry is outside its tolerance")


if __name__ == "__main__":
    main()
