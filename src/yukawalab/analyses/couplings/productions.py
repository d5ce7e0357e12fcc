"""The samples of a study: one for each background, and one for each Higgs decay of each signal."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from yukawalab.analyses.couplings.decays import BB, CC, GG, HIGGS_DECAYS, OTHER, SS, TO_JETS
from yukawalab.analyses.couplings.sampling import AnyCollisions, Sampling, follows_pilot, pythia_collisions, reaction_of
from yukawalab.config.dijet import DijetStudy, Process
from yukawalab.errors import InputError
from yukawalab.generation.final_states import FinalState
from yukawalab.generation.hard.mechanisms import ALL, mechanisms_of
from yukawalab.generation.hard.model import HIGGS
from yukawalab.generation.hard.process import name_of
from yukawalab.generation.hard_collisions import processes_of
from yukawalab.samples.sample import Sample
from yukawalab.workflow.directory import safe_name

DECAY_FRACTIONS = {BB: 0.34, CC: 0.14, SS: 0.08, GG: 0.16, OTHER: 0.28}  # of a signal's events


@dataclass(frozen=True)
class Production:
    name: str  # of its folders
    sample: Sample
    collisions: AnyCollisions
    shards: int


def productions(sampling: Sampling, learnt_shares: Mapping[str, float]) -> list[Production]:
    """The generated samples. One that still waits for the pilot to give it a share has only its first shard."""
    study, planned = sampling.study, []
    for name, process in study.active_processes.items():
        if process.files:
            continue
        collisions = sampling.collisions(name, process, f"processes.{name}")
        sample = Sample(name, process.role == "signal", cross_section_fb=process.cross_section_fb)
        events = learnt_shares.get(name, fixed_share(study, process)) * study.sizes.events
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


def fixed_share(study: DijetStudy, process: Process) -> float:
    """What is known of its share before the pilot has run."""
    return 0.0 if follows_pilot(study, process) else process.share or 1.0


def most_events(study: DijetStudy) -> float:
    """About as many as the study can generate for its yields."""
    generated = [process for process in study.active_processes.values() if not process.files]
    learnt = study.background_share * any(follows_pilot(study, process) for process in generated)
    return study.sizes.events * (learnt + sum(fixed_share(study, process) for process in generated))


def check_processes(study: DijetStudy) -> None:
    """Pythia has to make an event of each of its processes. Ours must be possible, and must not overlap."""
    owners: dict[tuple[FinalState, str], str] = {}
    for name, process in study.active_processes.items():
        if process.has_own_hard_process:
            for part in _parts_of(study, name, process):
                if owners.setdefault(part, name) != name:
                    raise InputError(
                        f"processes.{name} and processes.{owners[part]} both hold {name_of(part[0])!r}, so it would "
                        "count twice: change the final_states or the mechanism of one, or set enabled = false"
                    )
        elif not process.files:
            pythia_collisions(study, process, f"processes.{name}").generate(3, study.seed)


def _parts_of(study: DijetStudy, name: str, process: Process) -> list[tuple[FinalState, str]]:
    """Each final state of one of our processes, with each mechanism that it holds of it."""
    try:
        finals = [each.final for each in processes_of(reaction_of(study, process))]
    except InputError as error:
        raise InputError(f"processes.{name}: {error}") from None
    if process.role == "signal" and any(HIGGS not in final for final in finals):
        raise InputError(f"processes.{name}: each final state of a signal needs an h, whose decays Pythia makes")
    return [
        (final, mechanism)
        for final in finals
        for mechanism in sorted(mechanisms_of(final))
        if process.mechanism in (ALL, mechanism)
    ]


def with_higgs_decay(collisions: AnyCollisions, daughter: int | None) -> AnyCollisions:
    """Only H → a pair of `daughter`; None stands for every decay but the four dijets."""
    if daughter is None:
        return collisions.with_higgs_decays([f"25:offIfAny = {' '.join(str(decay.pdg) for decay in TO_JETS)}"])
    return collisions.with_higgs_decays(["25:onMode = off", f"25:onIfAny = {daughter}"])


def shard_count(study: DijetStudy, events: float) -> int:
    return max(math.ceil(events / study.sizes.shard_events), 1)
