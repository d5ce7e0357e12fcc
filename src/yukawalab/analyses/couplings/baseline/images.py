"""The CNN's pictures of events in η and φ."""

from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.arrays import Floats, Ints, compiled
from yukawalab.config.detector import BTag
from yukawalab.events.schema import (
    Events,
    Particles,
    event_of_each,
    flat,
    jagged,
    offsets_from,
    offsets_of,
    stacked,
)
from yukawalab.events.shards import event_batches, read_normalisation, stream_events
from yukawalab.kinematics.momenta import azimuth, magnitude, pseudorapidity, sums_by
from yukawalab.reconstruction.clustering import anti_kt_jets
from yukawalab.reconstruction.flavour import b_tags

# The paper's widths of 0.1 and 0.4 make its 33 rows if the narrow ones are centred on −1.0, ..., 1.0.
_OUTER_EDGES = 1.05 + 0.4 * np.arange(1, 7)
ETA_EDGES = np.concatenate([-_OUTER_EDGES[::-1], np.linspace(-1.05, 1.05, 22), _OUTER_EDGES])
COLOUR_NAMES = ("particle_momentum", "charge", "jet_momentum", "b_tags")
ROWS, COLUMNS, COLOURS = len(ETA_EDGES) - 1, 36, len(COLOUR_NAMES)


def sparse_images(events: Events, card: BTag, energy: float, rng: np.random.Generator) -> Particles:
    """For each event, its lit cells: `cell` = pixel × COLOURS + colour, and `value`."""
    particles = events["particles"]
    jets = anti_kt_jets(particles, card.radius, card.pt_min_gev)
    parts = [
        _two_colours(particles, flat(particles, "charge"), 0, energy),
        _two_colours(jets, b_tags(jets, events["partons"], card, rng).astype(int), 2, energy),
    ]
    return ak.concatenate(parts, axis=1)


def images_shard(path: Path, source: Path, card: BTag, seed: int) -> None:
    normalisation, rng = read_normalisation(source), np.random.default_rng(seed)
    images = (sparse_images(events, card, normalisation.energy_gev, rng) for events in event_batches(source))
    stream_events(path, (ak.Array({"image": batch}) for batch in images), lambda: normalisation)


class Images:
    """Sparse images that unfold, a batch at a time, to the shape (events, ROWS, COLUMNS, colours)."""

    def __init__(self, sparse: Particles, colours: int) -> None:
        self._arrays = (offsets_of(sparse), flat(sparse, "cell"), flat(sparse, "value"))
        self._colours = colours

    def __len__(self) -> int:
        return len(self._arrays[0]) - 1

    def __getitem__(self, rows: Ints) -> Floats:
        return _unfold(*self._arrays, rows, self._colours).reshape(-1, ROWS, COLUMNS, self._colours)


def _two_colours(objects: Particles, counts: Ints, first_colour: int, energy: float) -> Particles:
    """The size of each pixel's summed momentum over √s, and the sum of `counts`."""
    momenta, offsets = stacked(objects), offsets_of(objects)
    events = len(offsets) - 1
    row = np.searchsorted(ETA_EDGES, pseudorapidity(momenta)) - 1
    column = ((azimuth(momenta) + np.pi) * (COLUMNS / (2 * np.pi))).astype(int) % COLUMNS
    inside = (row >= 0) & (row < ROWS)
    event = event_of_each(offsets)
    pixels, member = np.unique(((event * ROWS + row) * COLUMNS + column)[inside], return_inverse=True)
    momentum = magnitude(sums_by(member, momenta[inside], len(pixels))) / energy
    values = np.stack([momentum, np.bincount(member, counts[inside], len(pixels))], axis=1)
    event, cell = np.divmod(pixels[:, None] * COLOURS + first_colour + np.arange(2), ROWS * COLUMNS * COLOURS)
    lit = values != 0
    columns = {"cell": cell[lit].astype(np.int16), "value": values[lit].astype(np.float32)}
    return jagged(offsets_from(np.bincount(event[lit], minlength=events)), columns)


@compiled()
def _unfold(offsets: Ints, cells: Ints, values: Floats, rows: Ints, colours: int) -> Floats:
    images = np.zeros((len(rows), ROWS * COLUMNS, colours), np.float32)
    for image, row in enumerate(rows):
        for i in range(offsets[row], offsets[row + 1]):
            pixel, colour = divmod(cells[i], COLOURS)
            if colour < colours:
                images[image, pixel, colour] = values[i]
    return images
