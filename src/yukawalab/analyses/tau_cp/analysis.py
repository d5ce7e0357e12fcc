"""What the commands do with a tau study. The imports wait, since torch alone takes over a second to load."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from yukawalab.config.tau import TauStudy

if TYPE_CHECKING:
    from yukawalab.analyses.tau_cp.stages import TauCpStages
    from yukawalab.events.shards import Columns
    from yukawalab.formats.files import AnyFile
    from yukawalab.report.result_table import ResultTable


@dataclass(frozen=True)
class TauCpAnalysis:
    study: TauStudy

    def stages(self) -> TauCpStages:
        from yukawalab.analyses.tau_cp.stages import TauCpStages

        return TauCpStages(self.study)

    def result_tables(self) -> Sequence[ResultTable]:
        from yukawalab.analyses.tau_cp.result_tables import RESULT_TABLES

        return RESULT_TABLES

    def features(self, file: AnyFile) -> Iterator[Columns]:
        from yukawalab.analyses.tau_cp.commands import features

        return features(self.study, file)

    def scorer(self, directory: Path, model: str | None) -> Callable[[AnyFile], Iterator[Columns]]:
        from yukawalab.analyses.tau_cp.commands import scorer

        return scorer(self.study, directory, model)

    def export(self, directory: Path, folder: Path) -> None:
        from yukawalab.analyses.tau_cp.export import export

        export(self.study, directory, folder)
