"""Where a study's generated events come from: its pilot, the phase space of each process, and the samples' sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from yukawalab.analyses.couplings.catalogue import channel_of
from yukawalab.analyses.couplings.channels.channel import Cut
from yukawalab.analyses.couplings.channels.variable_set import VariableSet
from yukawalab.analyses.couplings.features import event_variables
from yukawalab.config.dijet import DijetStudy, Process
from yukawalab.events.schema import Events
from yukawalab.events.variables import Variable
from yukawalab.generation.bias import LearntBias
from yukawalab.generation.generator import Collisions
from yukawalab.generation.hard.process import BeamSetup, Cuts
from yukawalab.generation.hard_collisions import HardCollisions, Reaction, adapt_mixture, processes_of
from yukawalab.generation.mixture import Mixture
from yukawalab.samples.pilot import LOWEST_ENERGY, Appearance, Pilot, run_pilot
from yukawalab.seeds import derive_seed
from yukawalab.workflow.directory import safe_name
from yukawalab.workflow.task import Task

AnyCollisions = Collisions | HardCollisions

# Were an event measured again, a variable would change by one of these factors: Student's t, for its long tails.
REMEASURED = np.exp(0.12 * stdtrit(2, (np.arange(101) + 0.5) / 101))


@dataclass(frozen=True)
class BaselineSelection:
    """A channel's cuts and basic variables, as the pilot's target."""

    signal: tuple[str, ...]
    sets: tuple[VariableSet, ...]
    variables: tuple[Variable, ...]
    cuts: tuple[Cut, ...]

    def appearance(self, events: Events, energy_gev: float) -> Appearance:
        columns = event_variables(events, energy_gev, self.sets)
        passing = np.ones(len(events))
        for cut in self.cuts:
            passing *= cut.keeps(REMEASURED[:, None] * columns[cut.variable.name]).mean(axis=0)
        # The root spreads out the variables that pile up near zero. Forward and backward events are alike.
        inputs = np.sqrt(np.abs([columns[variable.name] for variable in self.variables])).T
        return Appearance(inputs, passing)


class Sampling:
    """Plans the tasks that come before any event."""

    def __init__(self, study: DijetStudy) -> None:
        self.study = study

    @cached_property
    def pilot(self) -> Task[Path]:
        study, channel = self.study, channel_of(self.study)
        variables = tuple(variable for each in channel.basic_sets for variable in each.variables)
        target = BaselineSelection(channel.signal_states, channel.basic_sets, variables, channel.cuts)
        beams = BeamSetup(study.energy_gev, isr=study.isr, spread=study.beam_spread)
        pilot = Pilot(beams, target, study.detector, shared_settings(study), study.sizes.pilot_events)
        return Task("events/sampling/pilot.safetensors", run_pilot, pilot, derive_seed(study.seed, "pilot"))

    def collisions(self, name: str, process: Process, key: str) -> AnyCollisions:
        """`name` is that of the process's files, and `key` the part of the study to blame for an error."""
        study = self.study
        bias = self.pilot.file if is_sampled(study, process) else None
        if not process.has_own_hard_process:
            return pythia_collisions(study, process, key, bias)
        reaction, seed = reaction_of(study, process), derive_seed(study.seed, "mixture", name)
        mixture = Task(f"events/sampling/{safe_name(name)}/mixture.safetensors", adapt_mixture, reaction, bias, seed)
        return HardCollisions(key, reaction, mixture.file, shared_settings(study))

    def learnt_shares(self, finished: Callable[[Path], Path]) -> dict[str, float]:
        """Of the processes that leave theirs to the pilot. `finished` gives the real path of a task's file.

        They all get the same luminosity, since the pilot's probabilities already say which events are worth most.
        """
        shares = {}
        for name, process in self.study.active_processes.items():
            if follows_pilot(self.study, process):
                collisions = self.collisions(name, process, name)
                assert isinstance(collisions, HardCollisions)
                mixture = Mixture.load(finished(collisions.mixture), processes_of(collisions.reaction))
                all_backgrounds = LearntBias.load(finished(self.pilot.file)).rate_fb
                shares[name] = self.study.background_share * min(mixture.rate_fb / all_backgrounds, 1)
        return shares


def is_sampled(study: DijetStudy, process: Process) -> bool:
    return study.importance_sampling and process.role == "background" and study.energy_gev > LOWEST_ENERGY


def follows_pilot(study: DijetStudy, process: Process) -> bool:
    """Whether the pilot sets the size of its sample."""
    return process.share is None and process.has_own_hard_process and is_sampled(study, process)


def shared_settings(study: DijetStudy) -> tuple[str, ...]:
    """Pythia's, for every process and LHE file."""
    tracker = study.detector.tracker
    in_tracker = [
        "ParticleDecays:limitCylinder = on",
        f"ParticleDecays:xyMax = {tracker.radius_mm}",
        f"ParticleDecays:zMax = {tracker.half_length_mm}",
    ]
    return (*(in_tracker if study.decays_in_tracker_only else ()), *study.pythia)


def reaction_of(study: DijetStudy, process: Process) -> Reaction:
    beams = BeamSetup(study.energy_gev, isr=study.isr_of(process), spread=study.beam_spread)
    cuts = Cuts(**{str(name): float(value) for name, value in process.cuts.items()})
    return Reaction(beams, tuple(process.final_states), process.mechanism, cuts, process.z_decays)


def pythia_collisions(study: DijetStudy, process: Process, key: str, bias: Path | None = None) -> Collisions:
    return Collisions(
        key=key,
        energy_gev=study.energy_gev,
        isr=study.isr_of(process),
        settings=(*shared_settings(study), *process.pythia),
        z_decays=process.z_decays,
        beam_spread=study.beam_spread,
        bias=bias,
    )
