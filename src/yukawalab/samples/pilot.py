"""The pilot: a short simulation that learns which hard events end up selected.

An event that passes a selection with the chance q, and takes the time t, is best showered with a probability in
proportion to √(q/t): that gives the least MC error in a given time. Few pilot events pass a real selection, so q is
that of a blurred one. Each round showers more events where the last one expects them to matter. No yield uses any.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from yukawalab.arrays import Floats, Mask
from yukawalab.config.detector import Detector
from yukawalab.detector.response import detect
from yukawalab.events.schema import Events
from yukawalab.generation.bias import LearntBias, Perceptron, features_of
from yukawalab.generation.hard import mechanisms
from yukawalab.generation.hard.events import Events as HardEvents
from yukawalab.generation.hard.process import BeamSetup, Cuts, HardProcess
from yukawalab.generation.hard.sampler import Sampler
from yukawalab.generation.hard_collisions import Reaction, processes_of
from yukawalab.generation.hard_features import relative_time
from yukawalab.generation.hard_shower import shower_hard
from yukawalab.generation.mixture import POINTS, is_bare

LOWEST_ENERGY = 140.0  # GeV; below it some f f~ h cannot be made
SIGNAL_FRACTION = 0.12  # of the pilot's events
ROUNDS = ((0.25, 1), (0.35, 1), (0.4, 3))  # the fraction of the others, and the networks that are averaged
POOL_PER_EVENT = 15  # hard events to choose from, for each that is showered
HIDDEN, STEPS, BATCH = (32, 32), 600, 256
HEAVIEST_WEIGHT = 200.0  # of a background event in training, where a signal event has 1
SHARPNESS = 1.2  # the classifier passes an event with this many times its log-odds of being signal
WEIGHT_DECAY = 0.8  # keeps the probability smooth: noise in it costs more than detail would gain
CERTAIN_CHANCE = 0.15  # an event of two jets with this chance to be selected is always showered
SCATTERED_PAIR_MASS = 30.0  # GeV; below it two photons make nanobarns of events, none of them like a Higgs boson


class Appearance(NamedTuple):
    """What a selection sees of some events."""

    inputs: Floats  # by event and variable
    passing: Floats  # each event's chance to pass the cuts, were it measured again


class Target(Protocol):
    """The selection that the sampling is for."""

    @property
    def signal(self) -> tuple[str, ...]:
        """Patterns of its final states."""

    def appearance(self, events: Events, energy_gev: float) -> Appearance:
        """Of measured events."""


@dataclass(frozen=True)
class Pilot:
    beams: BeamSetup
    target: Target
    detector: Detector
    settings: tuple[str, ...]  # Pythia's
    events: int


def run_pilot(path: Path, pilot: Pilot, seed: int) -> None:
    """Writes a `LearntBias`."""
    learn_bias(pilot, np.random.default_rng(seed)).save(path)


def learn_bias(pilot: Pilot, rng: np.random.Generator) -> LearntBias:
    energy = pilot.beams.energy

    def simulate(batches: Sequence[HardEvents]) -> Appearance:
        events = shower_hard(batches, energy, pilot.settings, int(rng.integers(2**62)), "pythia")
        events["particles"] = detect(events["particles"], pilot.detector, rng)
        return pilot.target.appearance(events, energy)

    signal_processes = processes_of(Reaction(pilot.beams, pilot.target.signal))
    signal, signal_fb = _signal_events(signal_processes, SIGNAL_FRACTION * pilot.events, rng)
    signal_inputs = simulate(signal).inputs

    pool = _Pool(standard_model(pilot.beams, signal_processes), POOL_PER_EVENT * pilot.events, rng)
    wish, indices, seen = pool.first_wish, np.empty(0, int), []
    for fraction, networks in ROUNDS:
        chosen = pool.choose_more(wish, fraction * (1 - SIGNAL_FRACTION) * pilot.events)
        seen.append(simulate(pool.events(chosen)))
        indices = np.append(indices, np.flatnonzero(chosen))
        background = Appearance(*map(np.concatenate, zip(*seen, strict=True)))
        weights = pool.weight_fb[indices] / pool.chance[indices] / (signal_fb / len(signal_inputs))
        chance = np.mean([_chance_of_selection(signal_inputs, background, weights, rng) for _ in range(networks)], 0)
        features = pool.features[indices]
        members = [_log_probability(features, chance / relative_time(features), rng) for _ in range(networks)]
        bias = LearntBias(energy, Perceptron.mean_of(members))
        wish = pool.weight_fb * bias.of_features(pool.features)
    return replace(bias, rate_fb=float(wish.sum()))


def standard_model(beams: BeamSetup, signal: Sequence[HardProcess]) -> list[HardProcess]:
    """The backgrounds that the pilot looks at. They are not a study's own, so changing one process redoes no other."""
    four_fermions, far_from_pole = ("f f~ f f~",), Cuts(pair_mass=SCATTERED_PAIR_MASS)
    reactions = [
        Reaction(beams, ("f f~ h",)),
        Reaction(beams, ("q q~", "ta- ta+")),
        Reaction(beams, four_fermions, mechanisms.ANNIHILATION),
        Reaction(beams, four_fermions, mechanisms.W_PAIR),
        Reaction(beams, four_fermions, mechanisms.SINGLE_W),
        Reaction(beams, four_fermions, mechanisms.W_FUSION),
        Reaction(beams, four_fermions, mechanisms.SCATTERING, far_from_pole),
        Reaction(beams, ("e- e+ q q~", "e- e+ l- l+"), mechanisms.TWO_PHOTON, far_from_pole),
    ]
    processes = [process for reaction in reactions for process in processes_of(reaction)]
    return [process for process in processes if process not in signal and not is_bare(process)]


def _signal_events(
    processes: Sequence[HardProcess], count: float, rng: np.random.Generator
) -> tuple[list[HardEvents], float]:
    """And their cross section in fb."""
    samplers = [Sampler.adapted(process, POINTS) for process in processes]
    cross_section = sum(sampler.cross_section.value for sampler in samplers)
    batches = [sampler.unweighted(count / cross_section, rng) for sampler in samplers]
    return [batch for batch in batches if len(batch)], cross_section


class _Pool:
    """Weighted hard events. Each draws one lot, and is showered once its `chance` has risen above that."""

    def __init__(self, processes: Sequence[HardProcess], count: int, rng: np.random.Generator) -> None:
        samplers = [Sampler.adapted(process, POINTS) for process in processes]
        # By the root of the cross section, so that the small processes are seen too.
        fractions = np.sqrt([sampler.cross_section.value for sampler in samplers])
        fractions /= fractions.sum()
        trials = np.ceil(count * fractions).astype(int)
        self._batches = [sampler.weighted(number, rng) for sampler, number in zip(samplers, trials, strict=True)]
        self._sizes = [len(batch) for batch in self._batches]
        self.weight_fb = np.concatenate([batch.weight for batch in self._batches])
        self.features = np.concatenate([features_of(batch, processes[0].beams.energy) for batch in self._batches])
        self.first_wish = self.weight_fb / np.repeat(fractions, self._sizes)
        self.chance: Floats = np.zeros(len(self.weight_fb))
        self._lots = rng.random(len(self.weight_fb))

    def choose_more(self, wish: Floats, count: float) -> Mask:
        """About `count` more events, such that the chances come as near as they can to a multiple of `wish`."""
        before = self.chance

        def raised(log_factor: float) -> Floats:
            return np.clip(wish * (math.exp(log_factor) * count / wish.sum()), before, 1)

        self.chance = raised(brentq(lambda log: (raised(log) - before).sum() - count, -10, 20, xtol=0.01))
        return (self._lots >= before) & (self._lots < self.chance)

    def events(self, chosen: Mask) -> list[HardEvents]:
        parts = np.split(chosen, np.cumsum(self._sizes)[:-1])
        return [batch[rows] for batch, rows in zip(self._batches, parts, strict=True) if rows.any()]


def _chance_of_selection(signal: Floats, background: Appearance, weights: Floats, rng: np.random.Generator) -> Floats:
    """For each background event, the mean of its chances to pass the cuts and a classifier."""
    from sklearn.neural_network import MLPClassifier  # here, since only one task of a run needs it

    inputs = np.concatenate([signal, background.inputs])
    is_signal = np.arange(len(inputs)) < len(signal)
    weights = np.concatenate([np.ones(len(signal)), np.minimum(weights, HEAVIEST_WEIGHT)])
    model = MLPClassifier(HIDDEN, alpha=1e-2, random_state=rng.integers(2**32))
    log_odds = _trained(model, inputs, is_signal, weights / weights.mean())
    return np.asarray((expit(SHARPNESS * log_odds(background.inputs)) + background.passing) / 2)


def _log_probability(features: Floats, chance: Floats, rng: np.random.Generator) -> Perceptron:
    """The Poisson loss makes the network's output the logarithm of the mean chance."""
    from sklearn.neural_network import MLPRegressor

    mean = float(chance.mean())
    model = MLPRegressor("poisson", HIDDEN, alpha=WEIGHT_DECAY, random_state=rng.integers(2**32))
    log_chance = _trained(model, features, (chance / mean).astype(np.float32))
    return log_chance.transformed(0.5, 0.5 * math.log(mean / CERTAIN_CHANCE))


def _trained(model: Any, inputs: Floats, targets: Floats | Mask, weights: Floats | None = None) -> Perceptron:
    """A perceptron of scikit-learn's, up to its last activation, with the scaling of the inputs in its first layer."""
    from sklearn.exceptions import ConvergenceWarning

    mean, width = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    standardised = ((inputs - mean) / width).astype(np.float32)
    model.set_params(batch_size=min(BATCH, len(inputs)), tol=0, n_iter_no_change=STEPS, warm_start=True)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for fraction, rate in ((0.7, 5e-3), (0.3, 1e-3)):
            model.set_params(max_iter=math.ceil(fraction * STEPS * BATCH / len(inputs)), learning_rate_init=rate)
            model.fit(standardised, targets, sample_weight=weights)
    first = (model.coefs_[0] / width[:, None]).astype(np.float32)
    offset = (model.intercepts_[0] - mean @ first).astype(np.float32)
    return Perceptron([first, *model.coefs_[1:]], [offset, *model.intercepts_[1:]])
