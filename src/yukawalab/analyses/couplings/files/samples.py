"""The processes of a study that come from the user's files."""

from dataclasses import dataclass
from pathlib import Path

from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES
from yukawalab.analyses.couplings.features import measured_names
from yukawalab.analyses.couplings.productions import Sample
from yukawalab.config.dijet import DijetStudy, Process
from yukawalab.errors import InputError
from yukawalab.formats.files import AnyFile, find_files, open_file
from yukawalab.formats.readers.base import FB_PER_PB

FB_PER_WEIGHT = {"relative": None, "fb": 1.0, "pb": FB_PER_PB}


@dataclass(frozen=True)
class FileSample:
    sample: Sample
    files: list[AnyFile]


def file_samples(study: DijetStudy) -> list[FileSample]:
    found, owners = [], dict[Path, str]()
    for name, process in study.active_processes.items():
        paths = find_files(process.files)
        for path in paths:
            if owners.setdefault(path.resolve(), name) != name:
                raise InputError(f"{path} is in both {owners[path.resolve()]} and {name}: it would count twice")
        if paths:
            found.append(FileSample(_sample(name, process), [open_file(path, study.tables) for path in paths]))
    return found


def table_columns(study: DijetStudy) -> list[str]:
    """The variables that a flat table needs for the study's methods."""
    if "best" in study.methods:
        return measured_names()
    return [*PAPER_VARIABLES, *["m_recoil"] * ("fcnn-recoil" in study.methods)]


def _sample(name: str, process: Process) -> Sample:
    return Sample(
        name,
        process.role == "signal",
        cross_section_fb=process.cross_section_fb,
        from_files=True,
        fb_per_weight=FB_PER_WEIGHT[process.weights],
        sum_weights=process.sum_weights,
        higgs_decay=process.higgs_decay,
    )
