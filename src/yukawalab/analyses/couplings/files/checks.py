"""Whether a study can use the user's files, as far as their first events tell."""

from collections.abc import Sequence

import awkward as ak

from yukawalab.analyses.couplings.catalogue import methods_of
from yukawalab.analyses.couplings.files.samples import beams_of, file_samples, known_columns, table_reading
from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.events.variables import names_of
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.base import EventFile
from yukawalab.formats.readers.tables import TableFile
from yukawalab.samples.checks import check_sample
from yukawalab.samples.files import open_files
from yukawalab.samples.table_rows import sample_rows


def check_files(study: DijetStudy) -> None:
    for patterns in file_samples(study).values():
        files = open_files(patterns, study.tables)
        check_sample(files, beams_of(study), known_columns(study), optional=names_of(table_reading(study).pdg_codes))
        for file in files:
            if isinstance(file, TableFile):
                _check_table(file, study)
            else:
                _check_events(file, study)


def _check_table(file: TableFile, study: DijetStudy) -> None:
    next(sample_rows(file, table_reading(study)))
    needing_particles = [method.name for method in methods_of(study) if method.needs_particles]
    _refuse_if_needed(file, "particles", study, needing_particles)


def _check_events(file: EventFile, study: DijetStudy) -> None:
    needing_record = [method.name for method in methods_of(study) if method.needs_record]
    if not (study.flavour_fit or needing_record):
        return
    first = next(file.batches())
    if first.measured is not None and not ak.any(first.measured["impact_error"] > 0):
        _refuse_if_needed(file, "measured impact parameters", study, [])
    if first.record is None and first.stored is None:
        _refuse_if_needed(file, "generator record", study, needing_record)


def _refuse_if_needed(file: AnyFile, lack: str, study: DijetStudy, methods: Sequence[str]) -> None:
    """The `methods` need what the file lacks, and so does the flavour fit, which needs everything."""
    if methods:
        raise InputError(f"{file.path} has no {lack}, which {methods[0]} needs: remove {methods[0]} from methods")
    if study.flavour_fit:
        raise InputError(f"{file.path} has no {lack}, which flavour_fit needs: set flavour_fit = false")
