"""Which values a row of a flat table can hold. The variables say it: their units and their allowed ranges."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from yukawalab.arrays import Floats, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.events.variables import MISMEASUREMENT, Range, Unit, Variable
from yukawalab.formats.readers.tables import Dimension

DIMENSIONS: dict[Unit, Dimension] = {"GeV": "momentum", "mm": "length", "rad": "none", "": "none"}
ROUNDING = 1e-3
MEV_PER_GEV = 1000
# For an event's largest momentum, in units of the collision's energy. Beyond them, the unit is wrong.
LEAST_TYPICAL_MOMENTUM = 1 / 200
LARGEST_TYPICAL_MOMENTUM = 20


def dimensions(variables: Iterable[Variable]) -> dict[str, Dimension]:
    """What a reader needs to convert these columns from the table's units to ours."""
    return {variable.name: DIMENSIONS[variable.unit] for variable in variables}


def is_outside(values: Floats, allowed: Range) -> Mask:
    """An empty cell, which is NaN, is not outside."""
    outside = (values < allowed.least - ROUNDING) | (values > allowed.most + ROUNDING)
    if allowed.is_whole:
        outside |= np.isfinite(values) & (values != np.round(values))
    return np.asarray(outside)


def typical(values: Floats) -> float | None:
    """The median of the positive values, if there are any. A few bad rows do not move it."""
    usable = values[np.isfinite(values) & (values > 0)]
    return float(np.median(usable)) if len(usable) else None


def check_momentum_unit(path: Path, columns: Columns, variables: Sequence[Variable], energy: float) -> None:
    """In an e+e- event the largest mass or momentum, seen or missing, is of the order of the collision's energy."""
    momenta = [columns[variable.name] for variable in variables if variable.unit == "GeV"]
    largest = typical(np.fmax.reduce(momenta)) if momenta else None
    if largest is None:
        return
    if LARGEST_TYPICAL_MOMENTUM < largest / energy < MEV_PER_GEV * MISMEASUREMENT:
        fix = 'if all its masses and momenta are in MeV, set tables.momentum_unit = "MeV"'
    elif largest / energy < LEAST_TYPICAL_MOMENTUM:
        fix = 'give its masses and momenta in GeV, with tables.momentum_unit = "GeV"'
    else:
        return
    raise InputError(f"{path}: its events typically reach {largest:,.6g} GeV, in collisions of {energy:g} GeV; {fix}")
