"""What a collider knows of the Higgs boson's momentum, in the form that the neutrino integral takes."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

from numba import float64, types

from yukawalab.arrays import Floats
from yukawalab.kinematics.lorentz import Vector

Density = Callable[[Vector, Floats, Floats], float]
_SIGNATURE = float64(types.UniTuple(float64, 4), float64[::1], float64[::1])


class HiggsConstraint(NamedTuple):
    """`density(higgs, measured[event], constants)` is the weight of a trial (E, px, py, pz), up to a factor.

    It is a `compiled` function, and holds both the prior and the likelihood of what the rest of the event shows.
    """

    higgs_mass: float
    density: Density
    measured: Floats  # (events, any number)
    constants: Floats  # one-dimensional, and the same for all events


def by_address(density: Density) -> Density:
    """The function as a pointer, so that one compiled and cached integral serves every constraint."""
    machine_code = cast(Any, density).get_compile_result(_SIGNATURE)
    return cast(Density, types.CompileResultWAP(machine_code))
