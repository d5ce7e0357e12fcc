"""The processes of a study that come from the user's files, and what the study asks of those files."""

from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES
from yukawalab.analyses.couplings.features import measured_names
from yukawalab.analyses.couplings.files.table_values import variables_named
from yukawalab.analyses.couplings.productions import shared_settings
from yukawalab.config.dijet import DijetStudy
from yukawalab.events.beams import ELECTRON_POSITRON
from yukawalab.formats.readers.base import FB_PER_PB
from yukawalab.samples.beams import ExpectedBeams
from yukawalab.samples.files import check_no_file_is_shared
from yukawalab.samples.measurement import Chain
from yukawalab.samples.sample import Sample
from yukawalab.samples.table_rows import TableReading

FB_PER_WEIGHT = {"relative": None, "fb": 1.0, "pb": FB_PER_PB}


def file_samples(study: DijetStudy) -> dict[Sample, list[str]]:
    """Each sample, with the names or globs of its files."""
    processes = {name: process for name, process in study.active_processes.items() if process.files}
    check_no_file_is_shared({name: process.files for name, process in processes.items()})
    samples = {}
    for name, process in processes.items():
        sample = Sample(
            process=name,
            is_signal=process.role == "signal",
            cross_section_fb=process.cross_section_fb,
            from_files=True,
            fb_per_weight=FB_PER_WEIGHT[process.weights],
            sum_weights=process.sum_weights,
            higgs_decay=process.higgs_decay,
        )
        samples[sample] = process.files
    return samples


def beams_of(study: DijetStudy) -> ExpectedBeams:
    return ExpectedBeams(
        ELECTRON_POSITRON, study.energy_gev, study="a dijet study", energy_key="energy_gev", needs_whole_events=True
    )


def chain_of(study: DijetStudy) -> Chain:
    return Chain(study.energy_gev, study.detector, shared_settings(study))


def table_reading(study: DijetStudy) -> TableReading:
    """What a flat table needs for the study's methods."""
    names = list(PAPER_VARIABLES)
    if "fcnn-recoil" in study.methods:
        names.append("m_recoil")
    if "best" in study.methods:
        names = measured_names()
    pdg_codes = variables_named(["true_higgs_decay", "true_flavour_1", "true_flavour_2"])
    return TableReading(variables_named(names), pdg_codes, study.energy_gev)
