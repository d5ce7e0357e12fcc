"""The disk and memory that a tau study takes. The byte counts are rounded up from measured runs."""

from yukawalab.analyses.tau_cp.samples import EVENTS_IN_A_SHARD, SPLITS, expected_events
from yukawalab.config.tau import TauStudy
from yukawalab.workflow.resources import Needs

_HIGGS = 12
_TRUE_EVENT, _MEASURED_EVENT = 150, 120  # for each event before the cuts, as are all that follow
_ESTIMATES, _INTEGRAL = 9, 35
_MAPPED_INPUTS = 400  # on disk, while a network trains
_NETWORK_FILE, _REPORT = 4 * 1.5, 10e6  # for each weight, with room for the first layer
_LIBRARIES = 0.9e9
_WHOLE_EVENT = 3000  # in memory with its features: a shard, the validation events, or those smeared again
_EVALUATED_EVENT, _DRAWN_EVENT = 200, 1000  # for an AUC, and for the paper's figures
_TRAINING_TARGETS = 100
# These are counted, not measured.
_HIGGS_IN_MEMORY = 100
_TOY = 12_000  # its bins, and its likelihood at each of 720 angles
_WEIGHT, _NODE = 20, 16  # with its gradient, Adam's moments and a copy; for each event of a batch


def needs(study: TauStudy) -> Needs:
    sizes, measurements = study.sizes, len(study.measurements)
    networks = len(study.paper.feature_sets) * len(study.paper.detectors)
    disk, memory = 3 * _HIGGS * sizes.higgs_momenta + _REPORT, 0.0
    most_training = 0
    for channel in study.channels:
        training, validation, test = (expected_events(study, channel, split) for split in SPLITS)
        copies = 2 if study.sample_of(channel) else 1  # a file's events are stored as read, and as dealt out
        stored = copies * _TRUE_EVENT + len(study.detectors) * _MEASURED_EVENT
        disk += (training + validation + test) * stored + test * _MEASURED_EVENT * bool(study.fit)
        disk += (training + validation + test) * measurements * _INTEGRAL
        disk += (validation + test) * (1.5 * networks + 2.5 * measurements) * _ESTIMATES
        disk += networks * _NETWORK_FILE * sum(width**2 for width in sizes.paper_layers)
        whole = max(
            min(max(training, test), EVENTS_IN_A_SHARD),
            min(sizes.smearing_events, test),
            validation * bool(measurements),
        )
        evaluated = _DRAWN_EVENT if study.paper.target == "classes" else _EVALUATED_EVENT
        memory = max(memory, whole * _WHOLE_EVENT + training * _TRAINING_TARGETS, test * evaluated)
        most_training = max(most_training, training + validation)
    memory = max(
        memory + _network_memory(study, most_training),
        sizes.higgs_momenta * _HIGGS_IN_MEMORY,
        sizes.toys * _TOY * bool(study.fit),
    )
    return Needs(disk + most_training * _MAPPED_INPUTS, _LIBRARIES + memory)


def _network_memory(study: TauStudy, events: int) -> float:
    sizes = study.sizes
    batch = min(max(sizes.paper_batch_sizes), events)
    papers = sum(_WEIGHT * width**2 + _NODE * batch * width for width in sizes.paper_layers)
    return max(papers, 4 * _WEIGHT * sizes.network_width**2)
