"""The first stage: a shard of collisions, as the detector measures them."""

from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.config.detector import Detector
from yukawalab.detector.response import detect
from yukawalab.events.shards import write_events
from yukawalab.generation.generator import Collisions, Generator


def simulate_shard(path: Path, collisions: Collisions, card: Detector, count: int, seed: int) -> None:
    generator = Generator(collisions, seed)
    events = generator.generate(count)
    measured = detect(events["particles"], card, np.random.default_rng(seed))
    write_events(path, ak.with_field(events, measured, "particles"), generator.normalisation())
