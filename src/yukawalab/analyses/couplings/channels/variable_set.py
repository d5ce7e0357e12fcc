"""Variables that are computed together, and what a change of the energy scale does to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from yukawalab.events.schema import Particles
from yukawalab.events.shards import Columns
from yukawalab.events.variables import EnergyResponse, Variable
from yukawalab.reconstruction.clustering import Durham


@dataclass(frozen=True)
class MeasuredEvents:
    """All that a variable may be computed from. It holds no truth."""

    particles: Particles
    durham: Durham
    energy_gev: float


@dataclass(frozen=True)
class VariableSet:
    """A subclass lists its `variables`, and gives their values by `measure`, by `derive` or by both."""

    variables: ClassVar[Sequence[Variable]]
    most_jets: ClassVar[int] = 2  # that it asks of the Durham clustering

    def measure(self, events: MeasuredEvents, known: Columns) -> Columns:
        """A column for each of the variables. `known` has those of the sets that come before this one."""
        return self.derive(known, events.energy_gev)

    def derive(self, known: Columns, energy_gev: float) -> Columns:
        """The variables whose response to the energy scale is `DERIVED`, from the others."""
        return {}


def variables_of(sets: Iterable[VariableSet]) -> list[Variable]:
    return [variable for variable_set in sets for variable in variable_set.variables]


def scaled(columns: Columns, variables: Iterable[Variable], factor: float) -> Columns:
    """The same columns, with those of the `variables` that are proportional to the energy scale times `factor`."""
    changed = dict(columns)
    for variable in variables:
        if variable.energy_response is EnergyResponse.PROPORTIONAL:
            changed[variable.name] = columns[variable.name] * factor
    return changed


def rescaled(columns: Columns, sets: Iterable[VariableSet], factor: float, energy_gev: float) -> Columns:
    """The columns as they would be if every measured momentum were larger by `factor`."""
    for variable_set in sets:
        columns = scaled(columns, variable_set.variables, factor)
        derived = variable_set.derive(columns, energy_gev)
        for variable in variable_set.variables:
            if variable.energy_response is EnergyResponse.DERIVED:
                columns[variable.name] = derived[variable.name]
    return columns
