"""The shards of images, which lie beside those of the variables."""

from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.methods.method import ImageSource
from yukawalab.events.shards import event_batches, read_normalisation, stream_events


def images_shard(path: Path, particles: Path, source: ImageSource, seed: int) -> None:
    normalisation = read_normalisation(particles)
    rng = np.random.default_rng(seed)
    images = (source.draw(events, normalisation.energy_gev, rng) for events in event_batches(particles))
    stream_events(path, (ak.Array({"image": batch}) for batch in images), lambda: normalisation)
