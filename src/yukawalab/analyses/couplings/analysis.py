"""What the commands do with a dijet study. The imports wait, since torch alone takes over a second to load."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from yukawalab.config.dijet import DijetStudy

if TYPE_CHECKING:
    from yukawalab.analyses.couplings.stages import CouplingsStages
    from yukawalab.events.shards import Columns
    from yukawalab.formats.files import AnyFile
    from yukawalab.report.result_table import ResultTable


@dataclass(frozen=True)
class CouplingsAnalysis:
    study: DijetStudy

    def stages(self) -> CouplingsStages:
        from yukawalab.analyses.couplings.stages import CouplingsStages

        return CouplingsStages(self.study)

    def result_tables(self) -> Sequence[ResultTable]:
        from yukawalab.analyses.couplings.result_tables import result_tables

        return result_tables(self.study)

    def features(self, file: AnyFile) -> Iterator[Columns]:
        from yukawalab.analyses.couplings.commands import features

        return features(self.study, file)

    def scorer(self, directory: Path, model: str | None) -> Callable[[AnyFile], Iterator[Columns]]:
        from yukawalab.analyses.couplings.commands import scorer

        return scorer(self.study, directory, model)

    def export(self, directory: Path, folder: Path) -> None:
        from yukawalab.analyses.couplings.export import export

        export(self.study, directory, folder)
