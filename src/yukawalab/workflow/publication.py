"""The end of a run, when it takes the place of the one that its directory showed. Nothing is lost on the way."""

import filecmp
import shutil
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from yukawalab.workflow.directory import RESULTS_FILE, STUDY_FILE, RunDirectory, cache_name

PUBLISHED = "published"  # the key of results and reports, which every run writes anew
EARLIER, STOPPED = "earlier", "stopped"  # folders of runs that the directory does not show
BULK_SUFFIX = ".parquet"  # events and their scores, which stay in the cache and are never copied


@dataclass(frozen=True)
class Publication:
    directory: Path  # that shows the run
    earlier: Path | None = None  # where the run that it displaced is now


def publish(directory: RunDirectory, homes: Mapping[str, str], documents: Path) -> Publication:
    """`homes` has the place of each task's file, by its name. `documents` holds the study, results and report."""
    drafts = {path.relative_to(documents).as_posix(): path for path in documents.rglob("*") if path.is_file()}
    is_new = any(name != home for name, home in homes.items()) or _would_change(directory, drafts)
    is_switching = directory.switching.exists()
    if (directory.path / RESULTS_FILE).is_file() and not is_switching:
        if not is_new:
            return Publication(directory.path)
        if RESULTS_FILE not in drafts:
            return Publication(_keep_stopped(directory, homes, drafts[STUDY_FILE]))

    earlier = None
    if not is_switching:
        earlier = _keep_earlier(directory, homes, drafts)
        directory.write_text(directory.switching, earlier.relative_to(directory.path).as_posix() if earlier else "")
    _show_task_files(directory, homes)
    _show_documents(directory, drafts)
    directory.untrained.unlink(missing_ok=True)
    directory.switching.unlink()
    return Publication(directory.path, earlier)


def _is_document(directory: RunDirectory, name: str) -> bool:
    return name == STUDY_FILE or directory.key_of(name) == PUBLISHED


def _would_change(directory: RunDirectory, drafts: Mapping[str, Path]) -> bool:
    return not all(_is_shown(directory, name, draft) for name, draft in drafts.items())


def _is_shown(directory: RunDirectory, name: str, draft: Path) -> bool:
    return (directory.path / name).is_file() and filecmp.cmp(directory.path / name, draft, shallow=False)


def _keep_earlier(directory: RunDirectory, homes: Mapping[str, str], drafts: Mapping[str, Path]) -> Path | None:
    """A copy of the run that is shown, if the new one would replace any of its documents or a file of the user's."""
    ours = directory.shown_files()
    foreign = sorted({*homes, *drafts} - set(ours))
    at_risk = [*(name for name in ours if _is_document(directory, name)), *foreign]
    present = (name for name in at_risk if (directory.path / name).is_file())
    if all(name in drafts and _is_shown(directory, name, drafts[name]) for name in present):
        return None
    copy = _Copy(directory)
    for name in [*(name for name in ours if not name.endswith(BULK_SUFFIX)), *foreign]:
        copy.add(name, name)
    original_study = directory.key_of(STUDY_FILE)
    if original_study and not directory.holds(STUDY_FILE, original_study):  # edited, to be run again in place
        copy.add("study.edited.toml", STUDY_FILE)
        copy.add_study(original_study)
    if directory.untrained.exists():
        copy.folder.untrained.touch()
    return copy.finish(EARLIER)


def _keep_stopped(directory: RunDirectory, homes: Mapping[str, str], study: Path) -> Path:
    """The study and models of a run that stopped before its results, and so displaces no finished one."""
    copy = _Copy(directory)
    for name, home in homes.items():
        if not name.endswith(BULK_SUFFIX):
            copy.add(name, home)
    copy.add_study(study.read_text(encoding="utf-8"))
    return copy.finish(STOPPED)


class _Copy:
    """A run directory of its own, inside another. It appears only when it is whole."""

    def __init__(self, source: RunDirectory) -> None:
        self._source = source
        self.folder = RunDirectory(source.scratch / uuid.uuid4().hex)
        self.folder.scratch.mkdir(parents=True)

    def add(self, name: str, home: str) -> None:
        if not (self._source.path / home).is_file():
            return
        (self.folder.path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._source.path / home, self.folder.path / name)
        if receipt := self._source.receipt(home):
            self.folder.write_receipt(name, receipt)

    def add_study(self, text: str) -> None:
        with self.folder.writing(STUDY_FILE, text) as path:
            path.write_text(text, encoding="utf-8")

    def finish(self, parent_name: str) -> Path:
        parent = self._source.path / parent_name
        parent.mkdir(exist_ok=True)
        taken = [int(path.name) for path in parent.iterdir() if path.name.isdecimal()]
        return self.folder.path.rename(parent / str(max(taken, default=0) + 1))


def _show_task_files(directory: RunDirectory, homes: Mapping[str, str]) -> None:
    for name in directory.shown_files():
        if homes.get(name) == name or _is_document(directory, name):
            continue
        key, path = directory.key_of(name), directory.path / name
        is_linked = not path.parent.resolve().is_relative_to(directory.path)  # such a folder is not ours to tidy
        if key and path.is_file() and (name in homes or not is_linked):
            directory.move(name, cache_name(name, key))
        else:
            directory.forget(name)
    for name, home in homes.items():
        if home != name:
            directory.move(home, name)


def _show_documents(directory: RunDirectory, drafts: Mapping[str, Path]) -> None:
    for name in directory.shown_files():
        if name not in drafts and _is_document(directory, name):
            (directory.path / name).unlink(missing_ok=True)
            directory.forget(name)
    for name, draft in drafts.items():
        key = draft.read_text(encoding="utf-8") if name == STUDY_FILE else PUBLISHED
        with directory.writing(name, key) as path:
            draft.replace(path)
