"""A run directory: whose it is, and which of its files are finished and current."""

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from yukawalab.errors import InputError

STATE = ".yukawalab"


def safe_name(text: str) -> str:
    """A user's name for something as one plain file name. Different names stay different."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", text.lower())[:60]
    return plain if plain == text else f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill. It appears as `path`, which must not hold anything, when the block ends without an error."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path} is not an empty folder: choose another with -o")
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.resolve().parent, prefix=".") as draft:
        yield Path(draft)
        path.mkdir(exist_ok=True)
        for entry in Path(draft).iterdir():
            entry.replace(path / entry.name)


class RunDirectory:
    """Each file that we write has a receipt with its key and checksum; we delete no file without one."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._receipts = self.path / STATE / "receipts"
        self._scratch = self.path / STATE / "scratch"
        self.untrained = self.path / STATE / "untrained"  # exists while the models may be of other settings

    @contextmanager
    def claimed(self, owner: str) -> Iterator[None]:
        """Take the directory for the study `owner`, unless it holds anything else or another run has it."""
        state = self.path / STATE
        if self.path.exists() and not state.is_dir() and (self.path.is_file() or any(self.path.iterdir())):
            raise InputError(f"{self.path} is neither empty nor a run directory: choose another with -o")
        state.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(state / "lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is using {self.path}: wait, or choose another with -o") from None
        with lock:
            owner_file = state / "owner"
            previous = owner_file.read_text(encoding="utf-8") if owner_file.exists() else owner
            if previous != owner:
                raise InputError(f"{self.path} holds the study {previous}: choose another directory with -o")
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch.mkdir(exist_ok=True)
            with self._atomic(owner_file) as draft:
                draft.write_text(owner, encoding="utf-8")
            yield

    @contextmanager
    def writing(self, name: str, key: str) -> Iterator[Path]:
        """A path to write to. The file appears as `name` only when the block ends without an error."""
        with self._atomic(self.path / name) as draft:
            yield draft
            receipt = json.dumps({"key": key, "checksum": _checksum(draft)})
        with self._atomic(self._receipts / name) as draft:
            draft.write_text(receipt)

    def holds(self, name: str, key: str) -> bool:
        path, receipt = self.path / name, self._receipt(name)
        return receipt.get("key") == key and path.is_file() and receipt["checksum"] == _checksum(path)

    def check_trained(self) -> None:
        if self.untrained.exists():
            raise InputError(f"{self.path} has not been trained with its present settings: finish the run first")

    def keys(self) -> dict[str, str | None]:
        """The key of each file that we wrote, by its name."""
        receipts = (path for path in self._receipts.rglob("*") if path.is_file())
        names = (path.relative_to(self._receipts).as_posix() for path in receipts)
        return {name: self._receipt(name).get("key") for name in names}

    def remove(self, name: str) -> None:
        path = self.path / name
        if path.parent.resolve().is_relative_to(self.path):  # a linked folder is not ours to clean
            path.unlink(missing_ok=True)
        (self._receipts / name).unlink()

    def _receipt(self, name: str) -> dict[str, str]:
        try:
            return dict(json.loads((self._receipts / name).read_bytes()))
        except (FileNotFoundError, ValueError):
            return {}

    @contextmanager
    def _atomic(self, path: Path) -> Iterator[Path]:
        draft = self._scratch / f"{uuid.uuid4().hex}{path.suffix}"
        try:
            yield draft
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
