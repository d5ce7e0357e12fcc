"""Whether a tau study can be run, as far as its settings and the heads of its files tell."""

from yukawalab.analyses.tau_cp.files.events import proton_beams
from yukawalab.analyses.tau_cp.variables import TABLE_VARIABLES
from yukawalab.config.limits import check_tau_limits
from yukawalab.config.tau import TauStudy
from yukawalab.errors import InputError
from yukawalab.samples.checks import check_sample
from yukawalab.samples.files import open_files


def check(study: TauStudy) -> None:
    check_tau_limits(study)
    if study.selection.tau_pt + study.selection.pion_pt > study.production.energy / 4:
        raise InputError("selection: no tau can pass these p_T cuts at this energy; give them in GeV")
    for sample in study.samples.values():
        files = open_files(sample.files, study.tables)
        check_sample(files, proton_beams(study.production.energy), TABLE_VARIABLES)
