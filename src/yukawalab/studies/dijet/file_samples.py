"""The processes of a study that come from the user's files, and whether the study can use them."""

from dataclasses import dataclass
from pathlib import Path

import awkward as ak

from yukawalab.config.dijet import DijetStudy, Process
from yukawalab.errors import InputError
from yukawalab.events.files import AnyFile, find_files, open_file
from yukawalab.events.readers.base import FB_PER_PB
from yukawalab.events.readers.tables import TableFile
from yukawalab.studies.dijet.features import measured_names
from yukawalab.studies.dijet.file_events import check_beams
from yukawalab.studies.dijet.file_shards import dimensions
from yukawalab.studies.dijet.samples import Sample
from yukawalab.studies.dijet.variables import PAPER_VARIABLES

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


def check_files(study: DijetStudy) -> None:
    """All that can be told from the start of the files."""
    for source in file_samples(study):
        for file in source.files:
            check_beams(file, study.energy_gev)
            if isinstance(file, TableFile):
                next(file.read(dimensions(table_columns(study))))
        lacks = _lacks(source.files[0])
        needs = {
            "particles": [method for method in study.methods if "cnn" in method] + ["flavour_fit"] * study.flavour_fit,
            "measured impact parameters": ["flavour_fit"] * study.flavour_fit,
            "generator record": ["cnn-4-colours"] * ("cnn-4-colours" in study.methods)
            + ["flavour_fit"] * study.flavour_fit,
        }
        for lack in lacks:
            for user in needs[lack]:
                remedy = "set flavour_fit = false" if user == "flavour_fit" else f"remove {user} from methods"
                raise InputError(f"{source.files[0].path} has no {lack}, which {user} needs: {remedy}")


def _lacks(file: AnyFile) -> list[str]:
    if isinstance(file, TableFile):
        return ["particles"]
    first = next(file.batches())
    has = {
        "measured impact parameters": first.measured is None or ak.any(first.measured["impact_error"] > 0),
        "generator record": first.record is not None or first.stored is not None,
    }
    return [name for name, is_there in has.items() if not is_there]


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
