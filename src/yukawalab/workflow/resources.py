"""Whether a run fits the machine, decided before any work."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from distributed.system import MEMORY_LIMIT  # the machine's, or a container's or batch job's if lower
from joblib import cpu_count

from yukawalab.errors import InputError


@dataclass(frozen=True)
class Needs:
    """A study's estimate for a run from nothing."""

    disk_bytes: float
    memory_bytes_per_worker: float


def check_disk(needs: Needs, directory: Path) -> None:
    """What the directory already holds may be this run's own finished work, so it counts as free."""
    existing = next(path for path in (directory, *directory.parents) if path.exists())
    held = sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
    free = shutil.disk_usage(existing).free + held
    if needs.disk_bytes > free:
        raise InputError(
            f"this run needs about {_gigabytes(needs.disk_bytes)} of disk, and {directory} has "
            f"{_gigabytes(free)}: choose another with -o, or smaller sizes"
        )


def workers_that_fit(needs: Needs, asked: int | None) -> int:
    """The number asked for, or else as many of the cores that this process may use as the memory allows."""
    fitting = int(MEMORY_LIMIT // needs.memory_bytes_per_worker)
    if fitting < (asked or 1):
        remedy = f"set --workers {fitting}" if fitting else "choose smaller sizes"
        raise InputError(
            f"each worker needs about {_gigabytes(needs.memory_bytes_per_worker)} of memory, and this machine "
            f"has {_gigabytes(MEMORY_LIMIT)}: {remedy}, or use --scheduler"
        )
    return asked or min(int(cpu_count()), fitting)


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
