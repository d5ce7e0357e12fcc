"""The flat tables of a tau study, and the arrays that they hold.

Measured: tau1_charge, tau1_mode, tau1_pi1_px ... tau2_pi3_pz, tau1_pi1_ip_x ... (charged pions), met_x, met_y.
Truth: the same pions with the prefix true_, true_tau1_nu_px ..., true_tau1_vertex_x ...
Both: weight, which makes the taus uncorrelated, and the spin coefficients c0, c_cos and c_sin.
`variables.py` gives each column's unit, and says whether it is truth.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.config.tau import InputSet
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns, write_columns
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus, Resolutions, TauResolutions
from yukawalab.tau.modes import Mode, channel_modes
from yukawalab.tau.spin.weights import TrueTaus

COEFFICIENTS = ("c0", "c_cos", "c_sin")
UNCORRELATED = np.array([1.0, 0.0, 0.0])
TAUS = ("tau1", "tau2")
TRUE = "true_"
TRUE_TAUS = tuple(TRUE + tau for tau in TAUS)
CHARGE = "tau1_charge"
TRUE_CHARGE = TRUE + CHARGE
_CHARGE_SIGNS = (1.0, -1.0)  # of each tau, relative to the first
MISSING_PT = ("met_x", "met_y")
MISSING_PT_ERROR = "met_error"
PION_ERRORS = ("theta_error", "phi_error", "p_error", "ip_error")
UNUSABLE = "a value is empty or not finite, a pion has no p_T, or an error is not positive"


def single_precision(columns: Columns) -> Columns:
    """It keeps a direction to 1e-7 rad."""
    return {name: values.astype(np.float32) if values.dtype.kind == "f" else values for name, values in columns.items()}


def write_table(path: Path, columns: Columns) -> None:
    write_columns(path, single_precision(columns))


def batches(path: Path, names: Sequence[str]) -> Iterator[Columns]:
    for rows in pq.ParquetFile(path).iter_batches(columns=names, use_threads=False):
        yield {name: rows[name].to_numpy(zero_copy_only=False) for name in names}


def take(columns: Columns, rows: Mask | Ints | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def stacked(columns: Columns, names: Sequence[str]) -> Floats:
    for name in names:
        if name not in columns:
            raise InputError(f"the events have no column {name}: add it, or use a model that does not need it")
    return np.stack([columns[name] for name in names], axis=-1, dtype=float)


def named(names: Sequence[str], values: Floats) -> Columns:
    """The inverse of `stacked`."""
    return dict(zip(names, values.reshape(len(values), len(names)).T, strict=True))


def coefficient_names(current: str | None = None) -> list[str]:
    """The spin coefficients, or those that also reweight the events to another current."""
    return [f"{name}_{current}" if current else name for name in COEFFICIENTS]


def weighted_coefficients(columns: Columns, current: str | None = None) -> Floats:
    """With (1, cos 2φ, sin 2φ), they give each event's whole weight."""
    return np.asarray(stacked(columns, coefficient_names(current)) * columns["weight"][:, None])


def pion_names(tau: str, pions: int) -> list[str]:
    return [f"{tau}_pi{index + 1}_p{axis}" for index in range(pions) for axis in "xyz"]


def impact_names(tau: str, charged: Sequence[bool]) -> list[str]:
    return [f"{tau}_pi{index + 1}_ip_{axis}" for index in np.flatnonzero(charged) for axis in "xyz"]


def neutrino_names(tau: str) -> list[str]:
    return [f"{tau}_nu_p{axis}" for axis in "xyz"]


def vertex_names(tau: str) -> list[str]:
    return [f"{tau}_vertex_{axis}" for axis in "xyz"]


class ErrorNames(NamedTuple):
    """The columns that may hold one pion's own errors."""

    theta: str
    phi: str
    momentum: str
    impact: str


def pion_error_names(tau: str, index: int) -> ErrorNames:
    return ErrorNames(*(f"{tau}_pi{index + 1}_{error}" for error in PION_ERRORS))


def error_names(tau: str, pions: int) -> list[str]:
    return [name for index in range(pions) for name in pion_error_names(tau, index)]


def measured_names(channel: str, inputs: InputSet) -> list[str]:
    names = [CHARGE]
    for tau, mode in zip(TAUS, channel_modes(channel), strict=True):
        names += [f"{tau}_mode", *pion_names(tau, mode.size)]
        if inputs.has_impacts:
            names += impact_names(tau, mode.charged)
    if inputs.has_missing_pt:
        names += MISSING_PT
    return names


def channel_error_names(channel: str) -> list[str]:
    names = []
    for tau, mode in zip(TAUS, channel_modes(channel), strict=True):
        names += error_names(tau, mode.size)
    return [*names, MISSING_PT_ERROR]


def _mode_column(tau: str, mode: Mode, events: int) -> Columns:
    return {f"{tau}_mode": np.full(events, mode.number, np.int8)}


def truth_columns(taus: tuple[TrueTaus, TrueTaus], vertices: tuple[Floats, Floats]) -> Columns:
    columns: Columns = {TRUE_CHARGE: taus[0].charge.astype(np.int8)}
    for name, tau, vertex in zip(TRUE_TAUS, taus, vertices, strict=True):
        columns |= _mode_column(name, tau.mode, len(vertex))
        columns |= named(pion_names(name, tau.mode.size), tau.products)
        columns |= named(neutrino_names(name), tau.neutrino)
        columns |= named(vertex_names(name), vertex)
    return columns


def _pions(columns: Columns, tau: str, mode: Mode) -> Floats:
    return stacked(columns, pion_names(tau, mode.size)).reshape(-1, mode.size, 3)


def true_pair(columns: Columns, channel: str) -> tuple[TrueTaus, TrueTaus]:
    taus = []
    for name, mode, sign in zip(TRUE_TAUS, channel_modes(channel), _CHARGE_SIGNS, strict=True):
        charge = sign * columns[TRUE_CHARGE]
        taus.append(TrueTaus(mode, charge, _pions(columns, name, mode), stacked(columns, neutrino_names(name))))
    return taus[0], taus[1]


def true_vertices(columns: Columns) -> tuple[Floats, Floats]:
    first, second = (stacked(columns, vertex_names(name)) for name in TRUE_TAUS)
    return first, second


def measured_columns(pairs: MeasuredPairs) -> Columns:
    columns: Columns = {CHARGE: pairs.taus[0].charge.astype(np.int8)}
    for name, tau in zip(TAUS, pairs.taus, strict=True):
        columns |= _mode_column(name, tau.mode, pairs.events)
        columns |= named(pion_names(name, tau.mode.size), tau.pions)
        if tau.impacts is not None:
            columns |= named(impact_names(name, tau.mode.charged), tau.impacts[:, list(tau.mode.charged)])
    if pairs.missing_pt is not None:
        columns |= named(MISSING_PT, pairs.missing_pt)
    return columns


def measured_pairs(columns: Columns, channel: str, inputs: InputSet) -> MeasuredPairs:
    """The inverse of `measured_columns`. It reads only the columns of `inputs`, and no truth."""
    charge = stacked(columns, [CHARGE])[:, 0]
    taus = []
    for name, mode, sign in zip(TAUS, channel_modes(channel), _CHARGE_SIGNS, strict=True):
        pions = _pions(columns, name, mode)
        impacts = None
        if inputs.has_impacts:
            impacts = np.zeros_like(pions)
            tracks = stacked(columns, impact_names(name, mode.charged))
            impacts[:, list(mode.charged)] = tracks.reshape(-1, sum(mode.charged), 3)
        taus.append(MeasuredTaus(mode, sign * charge, pions, impacts))
    missing_pt = stacked(columns, MISSING_PT) if inputs.has_missing_pt else None
    return MeasuredPairs((taus[0], taus[1]), missing_pt)


def _own_error(columns: Columns, name: str, default: Floats, factor: Floats | float = 1.0) -> Floats:
    """The column times `factor`, with `default` in its empty cells."""
    if name not in columns:
        return default
    return np.where(np.isnan(columns[name]), default, columns[name] * factor)


def _own_tau_resolutions(columns: Columns, name: str, tau: MeasuredTaus, card: TauResolutions) -> TauResolutions:
    if columns.keys().isdisjoint(error_names(name, tau.mode.size)):
        return card
    pions = card.pions.copy()
    impacts = card.impacts.copy()
    for index, is_charged in enumerate(tau.mode.charged):
        errors = pion_error_names(name, index)
        momentum = np.linalg.norm(tau.pions[:, index], axis=1)
        sin_theta = np.linalg.norm(tau.pions[:, index, :2], axis=1) / momentum
        polar, azimuthal, relative = card.pions[:, index].T
        polar = _own_error(columns, errors.theta, polar)
        azimuthal = _own_error(columns, errors.phi, azimuthal, sin_theta)
        relative = _own_error(columns, errors.momentum, relative, 1 / momentum)
        pions[:, index] = np.column_stack([polar, azimuthal, relative])
        if is_charged:
            impacts[:, index] = _own_error(columns, errors.impact, impacts[:, index])
    return TauResolutions(pions, impacts)


def own_resolutions(columns: Columns, pairs: MeasuredPairs, card: Resolutions) -> Resolutions:
    """Each event's own errors where the table has them, and the card's in the empty cells."""
    first, second = (
        _own_tau_resolutions(columns, name, tau, widths)
        for name, tau, widths in zip(TAUS, pairs.taus, card.taus, strict=True)
    )
    return Resolutions((first, second), _own_error(columns, MISSING_PT_ERROR, card.missing_pt))


def is_usable(columns: Columns, channel: str, inputs: InputSet) -> Mask:
    """Whether a row holds a measurement: finite values, a p_T for each pion, a charge, and sound errors."""
    pairs = measured_pairs(columns, channel, inputs)
    usable: Mask = np.abs(pairs.taus[0].charge) == 1
    momentum_errors: list[str] = []  # zero for exact pions
    positive_errors: list[str] = []
    if pairs.missing_pt is not None:
        usable &= np.isfinite(pairs.missing_pt).all(axis=1)
        positive_errors.append(MISSING_PT_ERROR)
    for name, tau in zip(TAUS, pairs.taus, strict=True):
        has_pt = (tau.pions[..., 0] != 0) | (tau.pions[..., 1] != 0)
        usable &= has_pt.all(axis=1) & np.isfinite(tau.pions).all(axis=(1, 2))
        if tau.impacts is not None:
            usable &= np.isfinite(tau.impacts).all(axis=(1, 2))
        for index, is_charged in enumerate(tau.mode.charged):
            errors = pion_error_names(name, index)
            momentum_errors += [errors.theta, errors.phi, errors.momentum]
            if is_charged and tau.impacts is not None:
                positive_errors.append(errors.impact)
    # An empty cell passes these tests, since the card's error stands in for it.
    for name in columns.keys() & momentum_errors:
        usable &= ~((columns[name] < 0) | np.isinf(columns[name]))
    for name in columns.keys() & positive_errors:
        usable &= ~((columns[name] <= 0) | np.isinf(columns[name]))
    return usable
