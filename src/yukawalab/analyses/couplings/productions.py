"""The samples of a study: one for each background, and one for each Higgs decay of each signal."""

import math
from dataclasses import dataclass, replace

from yukawalab.analyses.couplings.decays import BB, CC, GG, HIGGS_DECAYS, OTHER, SS, TO_JETS
from yukawalab.config.dijet import DijetStudy, Process
from yukawalab.generation.generator import Collisions
from yukawalab.samples.sample import Sample
from yukawalab.workflow.directory import safe_name

DECAY_FRACTIONS = {BB: 0.34, CC: 0.14, SS: 0.08, GG: 0.16, OTHER: 0.28}  # of a signal's events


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
        ratios = study.branching_ratios.by_decay()
        for decay in HIGGS_DECAYS:
            planned.append(
                Production(
                    f"{safe_name(name)}.{decay.name}",
                    replace(sample, branching_ratio=ratios[decay.name]),
                    with_higgs_decay(collisions, decay.pdg),
                    shard_count(study, events * DECAY_FRACTIONS[decay]),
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


def tagger_collisions(study: DijetStudy, process: Process) -> Collisions:
    """`process` is the one that the channel names for its tagger."""
    return replace(collisions_of(study, "tagger", process), key="flavour_fit")


def with_higgs_decay(collisions: Collisions, daughter: int | None) -> Collisions:
    """Only H → a pair of `daughter`; None stands for every decay but the four dijets."""
    if daughter is None:
        decays = [f"25:offIfAny = {' '.join(str(decay.pdg) for decay in TO_JETS)}"]
    else:
        decays = ["25:onMode = off", f"25:onIfAny = {daughter}"]
    return replace(collisions, settings=(*collisions.settings, *decays), all_higgs_decays=True)


def shard_count(study: DijetStudy, events: float) -> int:
    return math.ceil(events / study.sizes.shard_events)
