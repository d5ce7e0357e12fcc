"""Whether a study can use the user's files, as far as their first events tell."""

from collections.abc import Sequence

import awkward as ak

from yukawalab.analyses.couplings.files.events import check_beams
from yukawalab.analyses.couplings.files.samples import file_samples, table_columns
from yukawalab.analyses.couplings.files.shards import OPTIONAL_COLUMNS, sample_rows
from yukawalab.analyses.couplings.files.table_values import check_layout
from yukawalab.analyses.couplings.methods.learners import learner_of
from yukawalab.config.dijet import DijetStudy
from yukawalab.errors import InputError
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.base import EventFile
from yukawalab.formats.readers.tables import TableFile
from yukawalab.formats.table_checks import check_all_or_none, check_weight_is_found


def check_files(study: DijetStudy) -> None:
    for source in file_samples(study):
        for file in source.files:
            check_beams(file, study.energy_gev)
            if isinstance(file, TableFile):
                _check_table(file, study)
            else:
                _check_events(file, study)
        for name in OPTIONAL_COLUMNS:
            check_all_or_none(source.files, name)


def _check_table(file: TableFile, study: DijetStudy) -> None:
    check_layout(file)
    check_weight_is_found(file)
    next(sample_rows(file, table_columns(study), study.energy_gev))
    learnt = (method for method in study.methods if method != "cuts")
    _refuse(file, "particles", study, [method for method in learnt if learner_of(method, study.sizes).model == "cnn"])


def _check_events(file: EventFile, study: DijetStudy) -> None:
    tagged_images = [method for method in study.methods if method == "cnn-4-colours"]
    if not (study.flavour_fit or tagged_images):
        return
    first = next(file.batches())
    if first.measured is not None and not ak.any(first.measured["impact_error"] > 0):
        _refuse(file, "measured impact parameters", study, [])
    if first.record is None and first.stored is None:
        _refuse(file, "generator record", study, tagged_images)


def _refuse(file: AnyFile, lack: str, study: DijetStudy, methods: Sequence[str]) -> None:
    """If the study has the flavour fit, which needs everything, or any of the `methods` that need it too."""
    if methods:
        raise InputError(f"{file.path} has no {lack}, which {methods[0]} needs: remove {methods[0]} from methods")
    if study.flavour_fit:
        raise InputError(f"{file.path} has no {lack}, which flavour_fit needs: set flavour_fit = false")
