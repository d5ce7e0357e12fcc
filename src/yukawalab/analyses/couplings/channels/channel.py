"""All that the analysis knows of one final state. Training, the categories' bins and the fit are the same for all."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from yukawalab.analyses.couplings.channels.variable_set import VariableSet, variables_of
from yukawalab.analyses.couplings.features import TRUTH
from yukawalab.arrays import Floats, Mask
from yukawalab.config.dijet import Process
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.events.variables import Variable


@dataclass(frozen=True)
class Cut:
    """Keeps the events whose variable lies between two ends."""

    label: str  # in the cut flow
    variable: Variable
    above: float = -math.inf
    below: float = math.inf
    keeps_ends: bool = False

    def keeps(self, values: Floats) -> Mask:
        if self.keeps_ends:
            return (values >= self.above) & (values <= self.below)
        return (values > self.above) & (values < self.below)

    def __call__(self, columns: Columns) -> Mask:
        return self.keeps(columns[self.variable.name])


def passes(cuts: Iterable[Cut], columns: Columns) -> Mask:
    """Which events pass all the cuts. Without a cut, all do."""
    events = len(next(iter(columns.values())))
    passing = np.ones(events, bool)
    for cut in cuts:
        passing &= cut(columns)
    return passing


@dataclass(frozen=True)
class Categories:
    """How the preselected events are sorted: a category for each Higgs decay, and one for the background."""

    skim_log_odds: float = -4.0  # of the preselection; events below it are 98% background, and are not tagged
    background_prior: float = 3.0  # in training, where each Higgs decay has 1


@dataclass(frozen=True)
class Published:
    """A paper's numbers for the channel. They appear only as labelled comparisons."""

    setting: str  # a sentence on its energy and luminosity
    cross_sections_fb: Mapping[str, float]  # by process
    cut_flow: Mapping[str, Sequence[int]]  # by process: before the cuts, and after each in turn
    selections: Mapping[str, tuple[int, int, float]]  # by method: signal, background, significance
    couplings: Mapping[str, Mapping[str, float]]  # by method and decay


@dataclass(frozen=True)
class Wording:
    """What the report says that holds for this channel alone."""

    signal: str  # such as "ννH"
    on_samples: Sequence[str] = ()  # paragraphs
    on_cuts: Sequence[str] = ()


@dataclass(frozen=True)
class Channel:
    wording: Wording
    basic_sets: tuple[VariableSet, ...]  # always computed
    baseline: tuple[Variable, ...]  # those of the basic variables that the cuts and the paper's classifiers see
    cuts: tuple[Cut, ...]
    higgs_mass: Variable  # one of `baseline`
    tagger_process: Process  # Higgs events whose only jets are its daughters'
    signal_states: tuple[str, ...] = ("f f~ h",)  # the final states that the importance sampling takes for signal
    further_sets: tuple[VariableSet, ...] = ()  # computed only if a method needs one of their variables
    floors: Mapping[str, float] = field(default_factory=dict)  # the preselection rejects an event below any of them
    categories: Categories = Categories()
    published: Published | None = None

    @property
    def variable_sets(self) -> tuple[VariableSet, ...]:
        return (*self.basic_sets, *self.further_sets)

    @cached_property
    def columns(self) -> dict[str, Variable]:
        """All that a shard of variables can hold, in its order."""
        columns: dict[str, Variable] = {}
        for variable in (*variables_of(self.variable_sets), *TRUTH):
            if variable.name in columns:
                raise ValueError(f"The channel has two variables called {variable.name}: rename one.")
            columns[variable.name] = variable
        return columns

    @property
    def measured(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.columns.values() if variable.is_measured)

    def variables_named(self, names: Sequence[str], user: str) -> tuple[Variable, ...]:
        """`user` is the method that asks for them."""
        for name in names:
            if name not in self.columns:
                raise InputError(
                    f"{user} needs the variable {name}, which this channel does not have: use another method"
                )
        return tuple(self.columns[name] for name in names)

    def sets_for(self, variables: Iterable[Variable]) -> tuple[VariableSet, ...]:
        """The sets to compute for these variables. The further ones build on one another, so they come together."""
        basic = set(variables_of(self.basic_sets))
        return self.basic_sets if basic.issuperset(variables) else self.variable_sets
