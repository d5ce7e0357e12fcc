"""The files and folders that a command writes where the user says. None replaces anything of the user's."""

import hashlib
import os
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from yukawalab.checksums import checksum
from yukawalab.errors import InputError, YukawalabError


@contextmanager
def replacing(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """A path to write to. The file appears as `path` only when the block ends without an error.

    Without `overwrite`, it replaces only a file that one of our commands wrote there, and that is still as written.
    """
    if path.is_dir():
        raise InputError(f"-o {path} is a folder: name a file")
    if path.exists() and not overwrite and not _is_ours(path):
        raise InputError(
            f"-o {path} exists, and is not as yukawalab wrote it: choose another name, or replace it with --overwrite"
        )
    draft = path.with_name(f".{uuid.uuid4().hex}{''.join(path.suffixes[-2:])}")
    with _naming_failures(path, draft), cleaning_up_on_sigterm():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    with suppress(OSError):  # without the record, the file merely counts as the user's
        _record_of(path).parent.mkdir(parents=True, exist_ok=True)
        _record_of(path).write_text(checksum(path))


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill. It appears as `path`, which must not hold anything, when the block ends without an error."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path} is not an empty folder: choose another with -o")
    parent = path.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    with cleaning_up_on_sigterm(), TemporaryDirectory(dir=parent, prefix=".") as draft:
        with _naming_failures(path, Path(draft)):
            yield Path(draft)
        path.mkdir(exist_ok=True)
        for entry in Path(draft).iterdir():
            entry.replace(path / entry.name)


@contextmanager
def cleaning_up_on_sigterm() -> Iterator[None]:
    """A batch system ends a job with SIGTERM, on which Python would stop without removing its unfinished files."""

    def stop(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _record_of(path: Path) -> Path:
    """It holds the checksum of what we last wrote at `path`."""
    return user_cache_path("yukawalab") / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _is_ours(path: Path) -> bool:
    return _record_of(path).is_file() and _record_of(path).read_text() == checksum(path)


@contextmanager
def _naming_failures(path: Path, draft: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        failed = Path(error.filename).resolve() if isinstance(error.filename, str) else draft.resolve()
        if not (failed.is_relative_to(draft.resolve()) or failed in draft.resolve().parents):
            raise  # it names another file, such as an input
        reason = os.strerror(error.errno) if error.errno else str(error)
        raise YukawalabError(f"cannot write {path}: {reason}") from None
