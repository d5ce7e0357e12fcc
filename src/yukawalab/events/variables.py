"""What a column of events means. Nothing else decides its unit, its range or who may see it; its name does not."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from yukawalab.errors import YukawalabError

Unit = Literal["", "GeV", "mm", "rad"]
Transform = Literal["linear", "log", "cosine"]  # what a network does first, to spread out values that crowd

MISMEASUREMENT = 3.0  # the most that a detector makes of the collision's energy


class EnergyResponse(Enum):
    """What becomes of a variable if every measured momentum grows by the same factor."""

    UNCHANGED = auto()
    PROPORTIONAL = auto()
    DERIVED = auto()  # it is computed anew from the other variables, as a recoil mass is


@dataclass(frozen=True)
class Range:
    least: float = -math.inf
    most: float = math.inf
    is_whole: bool = False
    per_collision_energy: bool = False  # whether the ends are in units of √s

    def at(self, energy_gev: float) -> Range:
        """With the ends in the variable's own unit, for collisions of this energy."""
        if not self.per_collision_energy:
            return self
        return Range(self.least * energy_gev, self.most * energy_gev, self.is_whole)

    def __str__(self) -> str:
        kind = "whole number" if self.is_whole else "number"
        return f"a {kind} from {self.least:g} to {self.most:g}"


@dataclass(frozen=True)
class Variable:
    name: str  # of its column. Stored models list their inputs by it, so a changed quantity needs a new name
    label: str  # for an axis, without the unit
    is_measured: bool  # False for the generator's truth, which no model may see
    energy_response: EnergyResponse
    unit: Unit = ""
    allowed: Range = Range()  # no event has a value outside it
    transform: Transform = "linear"
    dtype: Literal["float32", "float64", "int8", "int32"] = "float32"  # as stored
    plotted: Range | None = None  # the axis of its histogram, if not the range of the events

    @property
    def axis_label(self) -> str:
        return f"{self.label} [{self.unit}]" if self.unit else self.label


def in_gev(
    name: str,
    label: str,
    energy_response: EnergyResponse = EnergyResponse.PROPORTIONAL,
    transform: Transform = "linear",
    is_signed: bool = False,
    plotted: Range | None = None,
) -> Variable:
    """A measured energy, mass or momentum."""
    allowed = Range(-MISMEASUREMENT if is_signed else 0, MISMEASUREMENT, per_collision_energy=True)
    return Variable(name, label, True, energy_response, "GeV", allowed, transform, plotted=plotted)


def pure_number(
    name: str,
    label: str,
    allowed: Range,
    energy_response: EnergyResponse = EnergyResponse.UNCHANGED,
    transform: Transform = "linear",
    plotted: Range | None = None,
) -> Variable:
    """A measured quantity without a unit."""
    return Variable(name, label, True, energy_response, "", allowed, transform, plotted=plotted)


def cosine_of(name: str, angle: str) -> Variable:
    """The cosine of a measured angle."""
    return pure_number(name, f"Cosine of {angle}", Range(-1, 1), transform="cosine")


def truth(name: str, label: str, allowed: Range, dtype: Literal["float64", "int8", "int32"]) -> Variable:
    return Variable(name, label, False, EnergyResponse.UNCHANGED, allowed=allowed, dtype=dtype)


def names_of(variables: Iterable[Variable]) -> list[str]:
    return [variable.name for variable in variables]


def refuse_truth(inputs: Iterable[Variable]) -> None:
    """The guard that the inputs of every model pass."""
    for variable in inputs:
        if not variable.is_measured:
            raise YukawalabError(f"{variable.name} is not measured, so no model may see it: remove it from the inputs")


WEIGHT = truth("weight", "Event weight", Range(), "float64")
