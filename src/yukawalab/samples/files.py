"""A sample's files. Their shards and their random numbers follow from what they hold, and not from their names."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.formats.files import AnyFile, FileVersion, find_files, open_file
from yukawalab.formats.readers.base import decompressed
from yukawalab.seeds import derive_seed

Patterns = Iterable[str | Path]  # names of files, or globs
PIECES = 64
PIECE_BYTES = 65_536  # 4 MB in all: past any generator's banner, and quick to read
SHARD_NAME_DIGITS = 12


def open_files(patterns: Patterns, layout: TableLayout) -> list[AnyFile]:
    """In the order given. It reads only their heads."""
    return [open_file(path, layout) for path in find_files(patterns)]


def files_by_shard(patterns: Patterns) -> dict[str, FileVersion]:
    """Each file under the name of its shard, in the order of those names."""
    named: dict[str, FileVersion] = {}
    copies: Counter[str] = Counter()
    for path in find_files(patterns):
        version = FileVersion.of(path)
        digits = version.checksum[:SHARD_NAME_DIGITS]
        named[f"{digits}-{copies[digits]}"] = version
        copies[digits] += 1
    return dict(sorted(named.items()))


def file_seed(seed: int, purpose: str, path: Path) -> int:
    """From the study's seed and the start of the file's content, whether or not the file is compressed."""
    return derive_seed(seed, purpose, fingerprint(path))


def fingerprint(path: Path) -> str:
    digest = hashlib.sha256()
    with suppress(Exception), decompressed(path) as file:  # damage is for the reader to report, with its event
        for _ in range(PIECES):
            digest.update(file.read(PIECE_BYTES))
    return digest.hexdigest()


def check_no_file_is_shared(patterns_by_sample: Mapping[str, Patterns]) -> None:
    """For samples that are added up."""
    owners: dict[Path, str] = {}
    for sample, patterns in patterns_by_sample.items():
        for path in find_files(patterns):
            owner = owners.setdefault(path.resolve(), sample)
            if owner != sample:
                raise InputError(f"{path} is in both {owner} and {sample}, so it would count twice: remove it from one")
