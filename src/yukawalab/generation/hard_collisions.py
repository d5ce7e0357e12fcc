"""e+e- collisions from our own hard processes, as events of our schema."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.errors import InputError
from yukawalab.events.schema import Events
from yukawalab.events.shards import Normalisation
from yukawalab.generation.bias import LearntBias
from yukawalab.generation.final_states import final_states, has_neutrino_pair
from yukawalab.generation.hard.mechanisms import ALL
from yukawalab.generation.hard.process import BeamSetup, Cuts, HardProcess
from yukawalab.generation.hard_shower import shower_hard
from yukawalab.generation.mixture import Mixture
from yukawalab.seeds import derive_seed


@dataclass(frozen=True)
class Reaction:
    """One mechanism's part of the final states that fit some patterns. The beams are unpolarised."""

    beams: BeamSetup
    patterns: tuple[str, ...]
    mechanism: str = ALL
    cuts: Cuts = Cuts()  # noqa: RUF009
    z_decays: str = "all"  # "invisible" keeps the final states with a neutrino and its antineutrino, "visible" the rest


@cache
def processes_of(reaction: Reaction) -> list[HardProcess]:
    finals = final_states(reaction.patterns, reaction.mechanism)
    if reaction.z_decays != "all":
        finals = [final for final in finals if has_neutrino_pair(final) == (reaction.z_decays == "invisible")]
    if not finals:
        raise InputError(f"None of its final states has a Z that is {reaction.z_decays}: remove z_decays.")
    return [HardProcess(final, reaction.beams, reaction.cuts, reaction.mechanism) for final in finals]


def adapt_mixture(path: Path, reaction: Reaction, bias: Path | None, seed: int) -> None:
    learnt = LearntBias.load(bias) if bias else None
    Mixture.adapted(processes_of(reaction), learnt, np.random.default_rng(seed)).save(path)


@dataclass(frozen=True)
class HardCollisions:
    """What to generate. `key` names it in an error."""

    key: str
    reaction: Reaction
    mixture: Path  # from `adapt_mixture`
    settings: tuple[str, ...]  # Pythia's

    def with_higgs_decays(self, settings: Sequence[str]) -> HardCollisions:
        """The cross section stays that of all decays."""
        return replace(self, settings=(*self.settings, *settings))

    def generate(self, count: int, seed: int) -> tuple[Events, Normalisation]:
        """The events of the luminosity that gives `count` on average."""
        mixture = Mixture.load(self.mixture, processes_of(self.reaction))
        luminosity, energy = count / mixture.rate_fb, self.reaction.beams.energy
        batches = mixture.draw(luminosity, np.random.default_rng(derive_seed(seed, "hard process")))
        events = shower_hard(batches, energy, self.settings, seed, self.key)

        cross_section = float(mixture.cross_sections_fb.mean())
        generated = luminosity * cross_section
        # With a bias the sum of the weights is noisy, and the luminosity normalises them better.
        sum_weights = generated if mixture.bias else float(ak.sum(events["weight"]))
        return events, Normalisation(
            energy_gev=energy,
            cross_section_fb=cross_section,
            cross_section_error_fb=mixture.error_fb,
            sum_weights=sum_weights,
            generated=max(round(generated), 1),
            has_common_error=True,
            helicity_cross_sections_fb=mixture.cross_sections_fb.tolist(),
        )
