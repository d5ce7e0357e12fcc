"""Showering the events of an LHE file with Pythia."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from yukawalab.errors import InputError
from yukawalab.events.model import offsets_from
from yukawalab.events.readers.base import Batch, decompressed
from yukawalab.events.readers.lhe import LHEFile
from yukawalab.simulation.generator import BATCH, read_batch
from yukawalab.simulation.pythia import start_pythia

INCOMING = -1  # status
LARGEST_LOSS = 0.01  # share of events that Pythia may fail on


def shower(file: LHEFile, settings: Sequence[str], seed: int) -> Iterator[Batch]:
    """Each event keeps the file's weight. One that Pythia fails on comes with an empty record."""
    weights, has_radiated = [], False
    for batch in file.batches():  # also finds damage, which Pythia would take for the end
        assert batch.record is not None
        weights.append(batch.weight)
        incoming = batch.record.momentum[0][batch.record.status == INCOMING]
        has_radiated |= incoming.sum() < (1 - 1e-6) * file.beams.energy_gev * len(batch.weight)
    weight, failed = np.concatenate(weights), 0
    if abs(file.header.initInfo.weightingStrategy) < 3:
        raise InputError(f"{file.path} leaves the unweighting to the shower: write it with IDWTUP = ±3 or ±4")

    with TemporaryDirectory() as folder:
        plain = Path(folder, "events.lhe")  # Pythia reads few compressions, and takes the name as a setting
        with decompressed(file.path) as source, plain.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        reading = [
            "Beams:frameType = 4",
            f"Beams:LHEF = {plain}",
            f"PDF:lepton = {'on' if has_radiated else 'off'}",
        ]
        pythia = start_pythia([*reading, *settings], seed, str(file.path))
        for start in range(0, len(weight), BATCH):
            own = weight[start : start + BATCH]
            showered = pythia.nextBatch(len(own), "none")
            succeeded = ~showered.layout.mask_as_bool(valid_when=False)
            failed += int((~succeeded).sum())
            if failed > max(LARGEST_LOSS * len(weight), 1) or not succeeded.any():
                raise InputError(f"{file.path}: Pythia cannot shower its events; check their colours, masses and beams")
            record = read_batch(showered)[0]
            counts = np.zeros(len(own), int)
            counts[succeeded] = np.diff(record.offsets)
            yield Batch(own, replace(record, offsets=offsets_from(counts)))
