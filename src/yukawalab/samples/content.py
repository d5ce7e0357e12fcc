"""Seeds, identities and an order for the user's files that follow from what they hold, and not from their names."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from yukawalab.arrays import Floats
from yukawalab.checksums import remembered_checksum
from yukawalab.formats.readers.base import decompressed

PIECES, PIECE_BYTES = 64, 65_536  # 4 MB: past any generator's banner, and quick to read


def fingerprint(path: Path) -> str:
    """Of the start of the content, whether or not the file is compressed."""
    digest = hashlib.sha256()
    with suppress(Exception), decompressed(path) as file:  # damage is for the reader to report, with its event
        for _ in range(PIECES):
            digest.update(file.read(PIECE_BYTES))
    return digest.hexdigest()


def row_hashes(columns: Sequence[Floats]) -> NDArray[np.uint64]:
    """Of each row's values in single precision, so that the format of a table makes no difference."""
    bits = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        bits ^= (values.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding 0 turns −0 into 0
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
            bits = (bits ^ bits >> np.uint64(31)) * np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def by_content(paths: Iterable[Path]) -> dict[str, Path]:
    """Each file under a name for its shard, in the order of those names."""
    named, copies = {}, Counter[str]()
    for path in paths:
        checksum = remembered_checksum(path)[:12]
        named[f"{checksum}-{copies[checksum]}"] = path
        copies[checksum] += 1
    return dict(sorted(named.items()))
