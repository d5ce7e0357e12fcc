"""Three-prong decays beside TAUOLA, the bootstrap beside scikit-learn, and the memory of a large sample.

taskset -c 0 python -m benchmarks.tau_generation
"""

import subprocess
import sys
import tempfile

import numpy as np

from benchmarks.tau_tools import command_cost, rate
from yukawalab.inference.auc import bootstrap_auc
from yukawalab.tau import generate_decays

TAUOLA_THREE_PRONGS = 501


def tauola_rate(current):
    """TAUOLA's C entry point, with nothing around it but the call itself."""
    import alouette
    import alouette.tauola
    from alouette._core import ffi, lib

    alouette.tauola.ipcht.iver = {"std": 0, "rchl": 1}[current]
    alouette.initialise(seed=1)
    arguments = (
        TAUOLA_THREE_PRONGS,
        15,
        ffi.new("double [3]"),
        ffi.NULL,
        ffi.new("struct alouette_products *"),
    )
    return rate(lambda count: [lib.alouette_decay(*arguments) for _ in range(count)], 100_000)


def decays(current):
    ours = rate(lambda count: generate_decays("a1", -1, count, np.random.default_rng(1), current), 2_000_000)
    # TAUOLA fixes its current when it starts.
    theirs = float(subprocess.check_output([sys.executable, "-m", "benchmarks.tau_generation", current]))
    print(f"three-prong decays, {current}: {ours:,.0f}/s, TAUOLA {theirs:,.0f}/s, ratio {ours / theirs:.1f}")


def bootstrap(events=300_000):
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(1)
    score, positive, negative = rng.random((3, events))

    def with_scikit_learn(replicas):
        for _ in range(replicas):
            rows = rng.integers(events, size=events)
            weights = np.append(positive[rows], negative[rows])
            roc_auc_score(np.repeat([1, 0], events), np.tile(score[rows], 2), sample_weight=weights)

    ours = rate(lambda replicas: bootstrap_auc(score, positive, negative, replicas, seed=1), 1000)
    theirs = rate(with_scikit_learn, 20)
    print(f"bootstrap replicas: {ours:.0f}/s, scikit-learn {theirs:.1f}/s, ratio {ours / theirs:.0f}")


def memory(events=5_000_000):
    """The simulation stage for a1-a1, exact and smeared, with one worker."""
    settings = ['channels=["a1-a1"]', f"sizes.training_events={events}", "sizes.higgs_momenta=20000"]
    settings += ["sizes.validation_events=1000", "sizes.test_events=1000"]
    with tempfile.TemporaryDirectory() as directory:
        options = ["--until=simulate", "--workers=1", "-o", directory, *(f"--set={setting}" for setting in settings)]
        seconds, gigabytes = command_cost("run", "tau-cp-paper", *options)
    print(f"{events:,} events: {seconds:.0f} s, largest process {gigabytes:.2f} GB")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(tauola_rate(sys.argv[1]))
    else:
        memory()
        decays("std")
        decays("rchl")
        bootstrap()
