"""The first stage: a shard of collisions, as the detector measures them."""

from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.config.detector import Detector
from yukawalab.detector.response import detect
from yukawalab.events.shards import write_events
from yukawalab.generation.generator import Collisions
from yukawalab.generation.hard_collisions import HardCollisions


def simulate_shard(path: Path, collisions: Collisions | HardCollisions, card: Detector, count: int, seed: int) -> None:
    events, normalisation = collisions.generate(count, seed)
    measured = detect(events["particles"], card, np.random.default_rng(seed))
    write_events(path, ak.with_field(events, measured, "particles"), normalisation)
