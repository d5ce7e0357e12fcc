"""The final states of one of a study's processes, drawn together for the same luminosity."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from yukawalab.arrays import Floats
from yukawalab.generation.bias import LEAST_PROBABILITY, LearntBias
from yukawalab.generation.hard.events import Events
from yukawalab.generation.hard.model import ELECTRON, MUON, NEUTRINOS
from yukawalab.generation.hard.phase_space.grid import Grid
from yukawalab.generation.hard.process import HardProcess
from yukawalab.generation.hard.sampler import CrossSection, Sampler

POINTS = 15_000  # to adapt the phase space of a final state
BIASED_POINTS = 20_000  # to adapt it again, to the bias
# To measure a cross section. Without a bias it normalises the yields, and with one it is only quoted.
MEASURING_TRIALS, BIASED_MEASURING_TRIALS = 400_000, 60_000
LEAST_TRIALS = 500  # for each final state
WORTH_ADAPTING = 0.2  # the trials that a final state would take for each showered event of the whole background
BARE_FRACTION = 0.002  # of the showered background: the most that a bare final state takes


def is_bare(process: HardProcess) -> bool:
    """Whether it has only electrons and muons, or only neutrinos: at most four tracks, and no p_T to miss beside them.

    No pilot needs to look at such events, and their rate can be a hundred times that of all the others.
    """
    species = set(map(abs, process.final))
    return species <= {ELECTRON, MUON} or species <= set(NEUTRINOS.values())


@dataclass(frozen=True)
class Mixture:
    samplers: list[Sampler]
    bias: LearntBias | None
    thinning: Floats  # by sampler: a probability that is the same for all its events, in place of the bias
    cross_sections_fb: Floats  # for LL, LR, RL and RR beams
    error_fb: float  # of their mean

    @classmethod
    def adapted(cls, processes: Sequence[HardProcess], bias: LearntBias | None, rng: np.random.Generator) -> Mixture:
        """The processes have unpolarised beams."""
        plain = [Sampler.adapted(process, POINTS) for process in processes]
        total = sum(sampler.cross_section.value for sampler in plain)
        trials_per_fb = (BIASED_MEASURING_TRIALS if bias else MEASURING_TRIALS) / total
        samplers, thinning = [], np.ones(len(plain))
        cross_sections, variance = np.zeros(4), 0.0
        for index, sampler in enumerate(plain):
            trials = max(round(trials_per_fb * sampler.cross_section.value), LEAST_TRIALS)
            events = sampler.weighted(trials, rng)
            cross_sections += events.weight @ events.helicity_weights
            variance += float(events.weight @ events.weight - events.weight.sum() ** 2 / trials)
            if bias and is_bare(sampler.process):
                thinning[index] = min(BARE_FRACTION * bias.rate_fb / sampler.cross_section.value, LEAST_PROBABILITY)
            elif bias and sampler.ceiling > WORTH_ADAPTING * bias.rate_fb:
                sampler = sampler.biased(bias, rng, BIASED_POINTS)
            elif bias:
                sampler = replace(sampler, bias=bias, biased_cross_section=float(events.weight @ bias(events)))
            samplers.append(sampler)
        return cls(samplers, bias, thinning, cross_sections, math.sqrt(variance))

    @property
    def rate_fb(self) -> float:
        """The events that `draw` gives for each fb⁻¹."""
        return float(self.thinning @ [sampler.biased_cross_section for sampler in self.samplers])

    def draw(self, luminosity: float, rng: np.random.Generator) -> list[Events]:
        """The events of some fb⁻¹, by final state. In any region Σ weight / luminosity estimates the cross section."""
        batches = []
        for sampler, probability in zip(self.samplers, self.thinning, strict=True):
            events = sampler.unweighted(luminosity * probability, rng)
            if len(events):
                batches.append(replace(events, weight=events.weight / probability))
        return batches

    def save(self, path: Path) -> None:
        arrays = {"thinning": self.thinning, "cross_sections_fb": self.cross_sections_fb}
        arrays["error_fb"] = np.array([self.error_fb])
        for index, sampler in enumerate(self.samplers):
            arrays |= {f"{index}.{name}": values for name, values in sampler.grid._asdict().items()}
            arrays[f"{index}.totals"] = np.array(
                [*sampler.cross_section, sampler.biased_cross_section, sampler.ceiling]
            )
        path.write_bytes(save(arrays | (self.bias.arrays() if self.bias else {})))

    @classmethod
    def load(cls, path: Path, processes: Sequence[HardProcess]) -> Mixture:
        """With the processes that it was adapted to."""
        arrays, samplers = load_file(path), []
        bias = LearntBias.of_arrays(arrays) if any(name.startswith("bias.") for name in arrays) else None
        for index, process in enumerate(processes):
            representative, pdg = process.representative()
            grid = Grid(*(arrays[f"{index}.{name}"] for name in Grid._fields))
            value, error, biased, ceiling = arrays[f"{index}.totals"].tolist()
            own_bias = None if is_bare(process) else bias
            samplers.append(Sampler(representative, pdg, grid, CrossSection(value, error), biased, ceiling, own_bias))
        return cls(samplers, bias, arrays["thinning"], arrays["cross_sections_fb"], arrays["error_fb"].item())
