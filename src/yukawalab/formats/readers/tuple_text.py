"""The text files of the tau paper's public samples: `TUPLE spin_weight`, then `px py pz E pdg` for each particle."""

from collections.abc import Iterator

import numpy as np

from yukawalab.arrays import Floats, Ints
from yukawalab.events.record import DECAYED, STABLE, Record, batch_rows
from yukawalab.events.schema import event_of_each, offsets_from
from yukawalab.formats.readers.base import Batch, EventFile, decompressed

FOOTER = b"Analysed in total"
PARENTS = (25, 15, -15)


class TupleFile(EventFile):
    """Its records start with a Higgs boson and two taus, which the file only implies."""

    format = "TUPLE"
    level = "generator"
    holds_only_tau_decays = True
    has_uncorrelated_taus = True
    names_parents = False
    typical_event_bytes = 400

    def _read(self, truth: bool) -> Iterator[Batch]:
        for events in self._in_batches(self._events()):
            counts = np.array([len(particles) for _, particles in events])
            record = _with_parents(np.array([row for _, particles in events for row in particles]), counts)
            yield Batch(np.ones(len(events)), record, spin_weight=np.array([weight for weight, _ in events]))

    def _events(self) -> Iterator[tuple[float, list[list[float]]]]:
        weight, particles, is_closed = None, list[list[float]](), False
        with decompressed(self.path) as file:
            for line in file:
                if b"TUPLE" in line or FOOTER in line:
                    if weight is not None:
                        if [row[4] for row in particles if abs(row[4]) == 16] != [16, -16] or particles[0][4] != 16:
                            raise ValueError("each tau should start with its neutrino, and the τ− come first")
                        yield weight, particles
                    is_closed = b"TUPLE" not in line  # another file may follow, with its log
                    weight, particles = None if is_closed else float(line.split()[-1]), []
                elif weight is not None and line.strip() and not line.lstrip().startswith(b"Analysed:"):
                    px, py, pz, energy, pdg = map(float, line.split())
                    particles.append([energy, px, py, pz, pdg])
        if not is_closed:
            raise EOFError(f"the closing line '{FOOTER.decode()}: N' is missing")


def _with_parents(rows: Floats, counts: Ints) -> Record:
    event, pdg = event_of_each(offsets_from(counts)), rows[:, 4].astype(np.int32)
    tau = np.cumsum(np.abs(pdg) == 16) - 2 * event  # 1 or 2
    offsets = offsets_from(counts + len(PARENTS))
    indices = np.arange(len(rows)) + len(PARENTS) * (event + 1)
    momenta = np.zeros((offsets[-1], 4))
    momenta[indices] = rows[:, :4]
    for parent in (tau, 0):
        np.add.at(momenta, offsets[event] + parent, rows[:, :4])
    codes, status, mother = np.zeros((3, offsets[-1]), np.int32)
    codes[indices], status[indices], mother[indices] = pdg, STABLE, tau
    parents = offsets[:-1, None] + np.arange(len(PARENTS))
    codes[parents], status[parents], mother[parents] = PARENTS, DECAYED, (-1, 0, 0)
    return Record(offsets, codes, status, batch_rows(mother, offsets), list(momenta.T), [np.zeros(len(codes))] * 4)
