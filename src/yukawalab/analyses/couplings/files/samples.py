"""The processes of a study that come from the user's files, and what the study asks of those files."""

from yukawalab.analyses.couplings.catalogue import channel_of, needed_variables
from yukawalab.analyses.couplings.features import TRUE_FLAVOURS, TRUE_HIGGS_DECAY
from yukawalab.analyses.couplings.sampling import shared_settings
from yukawalab.config.dijet import DijetStudy
from yukawalab.events.beams import ELECTRON_POSITRON
from yukawalab.formats.readers.base import FB_PER_PB
from yukawalab.formats.rows import STATUS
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
    return TableReading(tuple(needed_variables(study)), (TRUE_HIGGS_DECAY, *TRUE_FLAVOURS), study.energy_gev)


def known_columns(study: DijetStudy) -> list[str]:
    """All that the analysis can read from a flat table."""
    return [*channel_of(study).columns, STATUS]
