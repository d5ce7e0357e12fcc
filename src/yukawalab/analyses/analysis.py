"""What every analysis can do, and the order in which a run takes its stages."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from yukawalab.events.shards import Columns
    from yukawalab.formats.files import AnyFile
    from yukawalab.report.content import Report, Tables
    from yukawalab.report.result_table import ResultTable
    from yukawalab.workflow.resources import Needs
    from yukawalab.workflow.run import Run


class HasTables(Protocol):
    @property
    def tables(self) -> Tables:
        """Those of results.json."""


class Stages[Simulated, Trained, Fitted: HasTables](Protocol):
    """A study's way from collisions to a report. Each stage takes what the one before it gave."""

    def check(self) -> None:
        """Refuse what cannot work, before anything is simulated."""

    def needs(self) -> Needs: ...

    def simulate(self, run: Run) -> Simulated: ...

    def train(self, run: Run, simulated: Simulated) -> Trained: ...

    def fit(self, run: Run, trained: Trained) -> Fitted: ...

    def report(self, fitted: Fitted) -> Report: ...


class Analysis(Protocol):
    """One study, ready for any command. Each method loads only the libraries that it needs."""

    def stages(self) -> Stages[Any, Any, Any]: ...

    def result_tables(self) -> Sequence[ResultTable]: ...

    def features(self, file: AnyFile) -> Iterator[Columns]:
        """The study's variables, a row for each event of the file."""

    def scorer(self, directory: Path, model: str | None) -> Callable[[AnyFile], Iterator[Columns]]:
        """What `apply` does to a file, with a model of the run in `directory`; by default with its strongest."""

    def export(self, directory: Path, folder: Path) -> None: ...
