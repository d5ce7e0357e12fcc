"""The samples of a study: one for each background, and one for each Higgs decay of each signal."""

import math
from dataclasses import dataclass, replace

from yukawalab.config.dijet import DijetStudy, Process
from yukawalab.generation.generator import Collisions
from yukawalab.samples.sample import Sample
from yukawalab.workflow.directory import safe_name

DIJET_DECAYS = {"bb": 5, "cc": 4, "ss": 3, "gg": 21}  # PDG codes
DECAYS = (*DIJET_DECAYS, "other")
ZH_THRESHOLD = 216.2  # GeV
DECAY_SHARES = {"bb": 0.34, "cc": 0.14, "ss": 0.08, "gg": 0.16, "other": 0.28}  # of a signal's events


@dataclass(frozen=True)
class Production:
    name: str  # of its folders
    sample: Sample
    collisions: Collisions
    shards: int


def productions(study: DijetStudy) -> list[Production]:
    """The generated samples."""
    planned = []
    for name, process in study.active_processes.items():
        if process.files:
            continue
        collisions = collisions_of(study, name, process)
        sample = Sample(name, process.role == "signal", cross_section_fb=process.cross_section_fb)
        events = process.share * study.sizes.events
        if not sample.is_signal:
            planned.append(Production(safe_name(name), sample, collisions, shard_count(study, events)))
            continue
        for decay, ratio in study.branching_ratios.by_decay().items():
            planned.append(
                Production(
                    f"{safe_name(name)}.{decay}",
                    replace(sample, branching_ratio=ratio),
                    with_higgs_decay(collisions, DIJET_DECAYS.get(decay)),
                    shard_count(study, events * DECAY_SHARES[decay]),
                )
            )
    return planned


def shared_settings(study: DijetStudy) -> tuple[str, ...]:
    """Pythia's, for every process and LHE file."""
    tracker = study.detector.tracker
    in_tracker = [
        "ParticleDecays:limitCylinder = on",
        f"ParticleDecays:xyMax = {tracker.radius_mm}",
        f"ParticleDecays:zMax = {tracker.half_length_mm}",
    ]
    return (*(in_tracker if study.decays_in_tracker_only else ()), *study.pythia)


def collisions_of(study: DijetStudy, name: str, process: Process) -> Collisions:
    return Collisions(
        key=f"processes.{name}",
        energy_gev=study.energy_gev,
        isr=study.isr_of(process),
        settings=(*shared_settings(study), *process.pythia),
        z_decays=process.z_decays,
        importance_sampling=study.importance_sampling and process.role == "background",
    )


def tagger_collisions(study: DijetStudy) -> Collisions:
    """Z(νν)H, or WW fusion where the energy is too low for it."""
    switches = ["HiggsSM:ffbar2HZ = on", "23:onMode = off", "23:onIfAny = 12 14 16"]
    process = Process(
        role="signal", pythia=switches if study.energy_gev > ZH_THRESHOLD else ["HiggsSM:ff2Hff(t:WW) = on"]
    )
    return replace(collisions_of(study, "tagger", process), key="flavour_fit")


def with_higgs_decay(collisions: Collisions, daughter: int | None) -> Collisions:
    """Only H → a pair of `daughter`; None stands for every decay but the four dijets."""
    if daughter is None:
        decays = [f"25:offIfAny = {' '.join(map(str, DIJET_DECAYS.values()))}"]
    else:
        decays = ["25:onMode = off", f"25:onIfAny = {daughter}"]
    return replace(collisions, settings=(*collisions.settings, *decays), all_higgs_decays=True)


def shard_count(study: DijetStudy, events: float) -> int:
    return math.ceil(events / study.sizes.shard_events)
