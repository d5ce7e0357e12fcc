"""The CNN's pictures of events in η and φ."""

from dataclasses import dataclass

import awkward as ak
import numpy as np

from yukawalab.analyses.couplings.methods.method import ImageSource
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
from yukawalab.kinematics.momenta import azimuth, magnitude, pseudorapidity, sums_by
from yukawalab.reconstruction.clustering import anti_kt_jets
from yukawalab.reconstruction.flavour import b_tags

# The paper's widths of 0.1 and 0.4 make its 33 rows if the narrow ones are centred on −1.0, ..., 1.0.
_OUTER_EDGES = 1.05 + 0.4 * np.arange(1, 7)
ETA_EDGES = np.concatenate([-_OUTER_EDGES[::-1], np.linspace(-1.05, 1.05, 22), _OUTER_EDGES])
COLOUR_NAMES = ("particle_momentum", "charge", "jet_momentum", "b_tags")
ROWS = len(ETA_EDGES) - 1
COLUMNS = 36
COLOURS = len(COLOUR_NAMES)
PAPER_COLOURS = 3  # the first ones


@dataclass(frozen=True)
class PaperImages(ImageSource):
    folder = "images"
    card: BTag

    def draw(self, events: Events, energy_gev: float, rng: np.random.Generator) -> Particles:
        """For each event, its lit cells: `cell` = pixel × COLOURS + colour, and `value`."""
        particles = events["particles"]
        jets = anti_kt_jets(particles, self.card.radius, self.card.pt_min_gev)
        is_tagged = b_tags(jets, events["partons"], self.card, rng)
        of_particles = _two_colours(particles, flat(particles, "charge"), "particle_momentum", energy_gev)
        of_jets = _two_colours(jets, is_tagged.astype(int), "jet_momentum", energy_gev)
        return ak.concatenate([of_particles, of_jets], axis=1)


class Images:
    """Sparse images that unfold, a batch at a time, to the shape (events, ROWS, COLUMNS, colours)."""

    def __init__(self, sparse: Particles, colours: int) -> None:
        self._arrays = (offsets_of(sparse), flat(sparse, "cell"), flat(sparse, "value"))
        self._colours = colours

    def __len__(self) -> int:
        return len(self._arrays[0]) - 1

    def __getitem__(self, rows: Ints) -> Floats:
        return _unfold(*self._arrays, rows, self._colours).reshape(-1, ROWS, COLUMNS, self._colours)

    def colour_scales(self) -> list[float]:
        """The factors that give the lit cells of each colour a mean square of 1.

        As drawn, a momentum is about 0.01 and a charge about 1, and a network would see only the charges.
        """
        _, cells, values = self._arrays
        lit = (values[cells % COLOURS == colour] for colour in range(self._colours))
        return [float(np.mean(np.square(each, dtype=float)) ** -0.5) if len(each) else 1.0 for each in lit]


def _two_colours(objects: Particles, counts: Ints, first_colour: str, energy: float) -> Particles:
    """The size of each pixel's summed momentum over √s, and the sum of `counts`."""
    momenta = stacked(objects)
    offsets = offsets_of(objects)
    events = len(offsets) - 1
    row = np.searchsorted(ETA_EDGES, pseudorapidity(momenta)) - 1
    column = ((azimuth(momenta) + np.pi) * (COLUMNS / (2 * np.pi))).astype(int) % COLUMNS
    inside = (row >= 0) & (row < ROWS)
    event = event_of_each(offsets)
    pixels, member = np.unique(((event * ROWS + row) * COLUMNS + column)[inside], return_inverse=True)
    momentum = magnitude(sums_by(member, momenta[inside], len(pixels))) / energy
    values = np.stack([momentum, np.bincount(member, counts[inside], len(pixels))], axis=1)
    colours = COLOUR_NAMES.index(first_colour) + np.arange(2)
    event, cell = np.divmod(pixels[:, None] * COLOURS + colours, ROWS * COLUMNS * COLOURS)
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
