"""Whether a tau study can be run, as far as its settings and the heads of its files tell."""

from yukawalab.analyses.tau_cp.files.events import check_beams, check_columns
from yukawalab.config.limits import check_tau_limits
from yukawalab.config.tau import TauStudy
from yukawalab.errors import InputError
from yukawalab.formats.files import find_files, open_file
from yukawalab.formats.table_checks import check_all_or_none


def check(study: TauStudy) -> None:
    check_tau_limits(study)
    if study.selection.tau_pt + study.selection.pion_pt > study.production.energy / 4:
        raise InputError("selection: no tau can pass these p_T cuts at this energy; they are in GeV")
    for sample in study.samples.values():
        files = [open_file(path, study.tables) for path in find_files(sample.files)]
        for file in files:
            check_beams(file, study.production.energy)
            check_columns(file)
        check_all_or_none(files, "weight")
