"""The time that our training takes to reach the validation loss of the paper's recipe.

    taskset -c 0 python -m benchmarks.tau_training [EVENTS]

Both train the paper's 6 × 300 network on all its features of the same exact a1-ρ events. Its recipe is 50 epochs
of Adam at a constant rate, here with its fastest batch size and the middle of its dropout range. Times are CPU
seconds on one thread, and include computing the features.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch

from yukawalab import api
from yukawalab.analyses.tau_cp.baseline.network import PaperSettings, train_paper_network
from yukawalab.learning.networks import read_notes

PAPER = PaperSettings("a1-rho", "phi+4vec+y+m", "split", "classes", "constant", [300] * 6, 50, [500], [0.2])
OUR_EPOCHS = (6, 8, 10, 12, 24)


def trained(folder, settings):
    """The time, the least validation loss, and the epoch that reached it."""
    shards = [sorted(folder.glob(f"events/a1-rho/exact/{split}-*")) for split in ("training", "validation")]
    start = time.process_time()
    train_paper_network(folder / "model", *shards, settings, seed=1)
    losses = [epoch["validation_loss"] for epoch in read_notes(folder / "model")["history"]]
    return time.process_time() - start, min(losses), losses.index(min(losses)) + 1


def main(folder, events):
    sizes = {"training_events": events, "validation_events": 40_000, "test_events": 1000, "higgs_momenta": 20_000}
    overrides = {f"sizes.{key}": value for key, value in sizes.items()}
    overrides |= {"channels": ["a1-rho"], "paper.detectors": ["exact"]}
    api.run("tau-cp-paper", folder, overrides=overrides, until="simulate", workers=1, progress=False)
    torch.set_num_threads(1)
    seconds, target, epoch = trained(folder, PAPER)
    print(
        f"{events:,} events, the paper's recipe: loss {target:.5f} at epoch {epoch} of {PAPER.epochs}, {seconds:.0f} s",
        flush=True,
    )
    for epochs in OUR_EPOCHS:
        ours, loss, _ = trained(folder, replace(PAPER, schedule="one-cycle", epochs=epochs, dropouts=[0.1]))
        fraction = ours / (seconds * epoch / PAPER.epochs)
        print(f"ours, {epochs} epochs: loss {loss:.5f}, {ours:.0f} s, {fraction:.2f} of the time to that best epoch")
        if loss <= target:
            break


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 150_000)
