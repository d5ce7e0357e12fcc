"""What identifies a file's content."""

import hashlib
from functools import lru_cache
from pathlib import Path


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_checksum(path: Path) -> str:
    """For a user's file, which may be large and is asked about often. It is read again only after a write."""
    status = path.stat()
    # A program can put back a file's time of modification, but not the time of its last change of status.
    return _checksum_at(path.resolve(), (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=100_000)
def _checksum_at(path: Path, version: tuple[int, ...]) -> str:
    return checksum(path)
