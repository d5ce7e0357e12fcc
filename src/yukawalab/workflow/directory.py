"""A run directory: whose it is, and which of its files are finished and current.

The directory shows one run. Every other file that a task has made lies under `cache/`, named by its key, from where
any later run can reuse it.
"""

import hashlib
import json
import os
import re
import shutil
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from yukawalab.checksums import checksum
from yukawalab.config.load import read_toml
from yukawalab.errors import InputError

STATE = ".yukawalab"
CACHE = "cache"
STUDY_FILE = "study.toml"  # the key in its receipt is its own text
RESULTS_FILE = "results.json"
MODEL_FOLDERS = ("models", "measurements")  # what `apply` and `export` read, beside the study and its results


def safe_name(text: str) -> str:
    """A user's name for something as one plain file name. Different names stay different."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", text.lower())[:60]
    return plain if plain == text else f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def cache_name(name: str, key: str) -> str:
    """Where the file `name` lies while the directory shows another run."""
    path = PurePosixPath(name)
    return str(CACHE / path.with_name(f"{path.stem}.{key[:20]}{path.suffix}"))


class RunDirectory:
    """Each file that we write has a receipt with its key and checksum."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.scratch = self.path / STATE / "scratch"
        self._receipts = self.path / STATE / "receipts"
        # It exists while one run takes the place of another, and names the folder that holds the earlier one.
        self.switching = self.path / STATE / "switching"
        # Format 1 left it where a run had stopped with models of other settings than its study's.
        self.untrained = self.path / STATE / "untrained"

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
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir(exist_ok=True)
            self.write_text(owner_file, owner)
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)

    def home_of(self, name: str, key: str) -> str:
        """Where a task's file is, or is to be written. It never displaces a file of the run that is shown."""
        if self.key_of(name) == key:
            return name
        is_taken = (self.path / STUDY_FILE).exists() or (self.path / name).exists()
        return cache_name(name, key) if is_taken or self.key_of(cache_name(name, key)) == key else name

    @contextmanager
    def writing(self, name: str, key: str) -> Iterator[Path]:
        """A path to write to. The file appears as `name` only when the block ends without an error."""
        with self._atomic(self.path / name) as draft:
            yield draft
            self.write_receipt(name, {"key": key, "checksum": checksum(draft)})

    def holds(self, name: str, key: str) -> bool:
        return self.key_of(name) == key and (self.path / name).is_file() and not self.has_changed(name)

    def has_changed(self, name: str) -> bool:
        return self.receipt(name).get("checksum") != checksum(self.path / name)

    def key_of(self, name: str) -> str | None:
        return self.receipt(name).get("key")

    def shown_files(self) -> list[str]:
        """The files of ours that are not in the cache."""
        receipts = (path.relative_to(self._receipts) for path in self._receipts.rglob("*") if path.is_file())
        return sorted(path.as_posix() for path in receipts if path.parts[0] != CACHE)

    def move(self, name: str, new_name: str) -> None:
        self.write_receipt(new_name, self.receipt(name))
        (self.path / new_name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).replace(self.path / new_name)
        self.forget(name)

    def forget(self, name: str) -> None:
        """Drop a file's receipt, and the folders that are left empty."""
        (self._receipts / name).unlink()
        with suppress(OSError):
            os.removedirs((self.path / name).parent)

    def check_trained(self) -> None:
        """The models have to be the ones that this run made, and the study the one that it made them for."""
        if self.untrained.exists() or self.switching.exists():
            raise InputError(f"{self.path} has not been trained with its present settings: finish the run first")
        for name in self.shown_files():
            is_used = name.partition("/")[0] in (*MODEL_FOLDERS, RESULTS_FILE)
            if is_used and (self.path / name).is_file() and self.has_changed(name):
                raise InputError(
                    f"{self.path / name} is damaged, or is not the file that this run made: "
                    "repeat the run, which redoes only that"
                )
        if original := self.key_of(STUDY_FILE):
            before, now = tomllib.loads(original), read_toml(self.path / STUDY_FILE)
            edited = [key for key in before | now if key != "tables" and before.get(key) != now.get(key)]
            if edited:
                raise InputError(
                    f"{self.path / STUDY_FILE}: {edited[0]} was edited after the models were trained; "
                    "undo the edit, or run the study again"
                )

    def receipt(self, name: str) -> dict[str, str]:
        try:
            return dict(json.loads((self._receipts / name).read_bytes()))
        except FileNotFoundError, ValueError:
            return {}

    def write_receipt(self, name: str, receipt: dict[str, str]) -> None:
        self.write_text(self._receipts / name, json.dumps(receipt))

    def write_text(self, path: Path, text: str) -> None:
        with self._atomic(path) as draft:
            draft.write_text(text, encoding="utf-8")

    @contextmanager
    def _atomic(self, path: Path) -> Iterator[Path]:
        draft = self.scratch / f"{uuid.uuid4().hex}{path.suffix}"
        try:
            yield draft
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def whole_run(path: Path) -> Path:
    """`path` or, if a kill caught it between two runs, the folder in it that holds the earlier one whole."""
    switching = RunDirectory(path).switching
    earlier = switching.read_text(encoding="utf-8") if switching.is_file() else None
    if earlier:
        return path / earlier
    if earlier == "" or ((path / STATE).is_dir() and not (path / STUDY_FILE).is_file()):
        raise InputError(f"the run in {path} has not ended: repeat its command, which goes on from the finished work")
    return path
