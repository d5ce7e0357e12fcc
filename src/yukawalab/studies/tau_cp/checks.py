"""Whether a tau study can be run, as far as its settings and the heads of its files tell."""

from yukawalab.config.limits import check_tau_limits
from yukawalab.config.tau import TauStudy
from yukawalab.events.files import find_files, open_file
from yukawalab.events.table_checks import check_all_or_none
from yukawalab.studies.tau_cp.file_events import check_columns


def check_sizes_and_tables(study: TauStudy) -> None:
    check_tau_limits(study)
    for sample in study.samples.values():
        files = [open_file(path, study.tables) for path in find_files(sample.files)]
        for file in files:
            check_columns(file)
        check_all_or_none(files, "weight")
