"""A run in progress: it does the tasks that are missing, and keeps those that are still valid."""

import errno
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from graphlib import TopologicalSorter
from pathlib import Path
from typing import cast, get_args

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from threadpoolctl import threadpool_limits

from yukawalab.config.base import Stage
from yukawalab.errors import YukawalabError
from yukawalab.formats.files import FileVersion
from yukawalab.workflow.directory import STUDY_FILE, RunDirectory
from yukawalab.workflow.executors import open_executor
from yukawalab.workflow.outputs import cleaning_up_on_sigterm
from yukawalab.workflow.publication import Publication, publish
from yukawalab.workflow.task import Task, instances_in, replace_tasks

ATTEMPTS = 3  # for a batch whose worker dies


class Run:
    def __init__(
        self,
        directory: RunDirectory,
        until: Stage = "report",
        workers: int | None = None,
        scheduler: str | None = None,
        progress: bool = True,
    ) -> None:
        self.directory = directory
        self._until = until
        self._placement = (workers, scheduler)
        self._console = Console(stderr=True, quiet=not progress)
        self._executor: Executor | None = None
        self._resources = ExitStack()
        self._finished: dict[str, str] = {}  # the key of each task, by its output
        self._homes: dict[str, str] = {}  # where each task's output lies during the run
        self._documents = directory.scratch / "documents"
        self.input_files: dict[str, str] = {}  # the checksum of each file of the user's
        self.publication = Publication(directory.path)

    @contextmanager
    def started(self, owner: str, study_toml: str) -> Iterator[None]:
        """Claim the directory. It goes on showing its earlier run until the block has ended without an error."""
        with _naming_a_full_disk(self.directory.path), cleaning_up_on_sigterm(), self.directory.claimed(owner):
            with self._resources:
                if self._placement[1]:
                    self._connect()  # so that a wrong address is refused at once
                with self.publishing(STUDY_FILE) as path:
                    path.write_text(study_toml, encoding="utf-8")
                yield
            self.publication = publish(self.directory, self._homes, self._documents)

    def includes(self, stage: Stage) -> bool:
        """Whether `--until` lets this stage run."""
        stages = get_args(Stage)
        return stages.index(stage) <= stages.index(self._until)

    def execute(self, description: str, tasks: Iterable[Task[Path]]) -> None:
        """Finish the tasks and those that they depend on, under one progress bar."""
        tasks = list(tasks)
        columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=self._console) as progress:
            bar = progress.add_task(f"{description:<24}", total=len(self._missing(tasks)))
            for _ in range(ATTEMPTS):
                try:
                    self._work_through(self._missing(tasks), lambda: progress.advance(bar))
                    return
                except BrokenExecutor:
                    self._resources.close()
                    self._executor = None
        raise YukawalabError(
            f"{description}: a worker died {ATTEMPTS} times, perhaps for lack of memory; "
            "try fewer --workers. Finished work is kept"
        )

    def paths[Value](self, files: Value) -> Value:
        """The same lists, dicts and dataclasses, with the real path in place of each finished task's `file`."""
        return cast(Value, replace_tasks(files, lambda task: self.directory.path / self._homes[task.output]))

    @contextmanager
    def publishing(self, name: str) -> Iterator[Path]:
        """A path at which to write a result or a part of the report. They all appear when the run ends."""
        path = self._documents / name
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path

    def _connect(self) -> Executor:
        if self._executor is None:
            self._executor = self._resources.enter_context(open_executor(*self._placement))
        return self._executor

    def _missing(self, tasks: list[Task[Path]]) -> dict[str, Task[Path]]:
        missing: dict[str, Task[Path]] = {}

        def visit(task: Task[Path]) -> None:
            if task.output in missing or self._finished.get(task.output) == task.key:
                return
            for needed in task.inputs:
                visit(needed)
            self.input_files |= {
                file.name: file.checksum for file in instances_in([task.arguments, task.keywords], FileVersion)
            }
            self._homes[task.output] = self.directory.home_of(task.output, task.key)
            if self.directory.holds(self._homes[task.output], task.key):
                self._finished[task.output] = task.key
            else:
                missing[task.output] = task

        for task in tasks:
            visit(task)
        return missing

    def _work_through(self, missing: dict[str, Task[Path]], advance: Callable[[], None]) -> None:
        order: TopologicalSorter[str] = TopologicalSorter()
        for name, task in missing.items():
            order.add(name, *(needed.output for needed in task.inputs if needed.output in missing))
        order.prepare()
        running: dict[Future[None], Task[Path]] = {}
        while order.is_active():
            for task in (missing[name] for name in order.get_ready()):
                call = (task.function, self.paths(task.arguments), self.paths(task.keywords))
                work = (self.directory, self._homes[task.output], task.key, *call)
                running[self._connect().submit(_perform, *work)] = task
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                future.result()
                task = running.pop(future)
                self._finished[task.output] = task.key
                order.done(task.output)
                advance()


@contextmanager
def _naming_a_full_disk(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise YukawalabError(
            f"the disk of {path} is full: make room and repeat the command. Finished work is kept"
        ) from None


def _perform(
    directory: RunDirectory,
    name: str,
    key: str,
    function: Callable[..., None],
    arguments: tuple[object, ...],
    keywords: dict[str, object],
) -> None:
    with threadpool_limits(1), directory.writing(name, key) as path:
        function(path, *arguments, **keywords)
