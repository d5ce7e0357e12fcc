"""The flat tables of a tau study, and the arrays that they hold.

Measured: tau1_charge, tau1_mode, tau1_pi1_px ... tau2_pi3_pz, tau1_pi1_ip_x ... (charged pions), met_x, met_y.
Truth: the same pions with the prefix true_, true_tau1_nu_px ..., true_tau1_vertex_x ...
Both: weight, which makes the taus uncorrelated, and the spin coefficients c0, c_cos and c_sin.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns, write_columns
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus, Resolutions, TauResolutions
from yukawalab.tau.modes import Mode, channel_modes
from yukawalab.tau.spin.weights import TrueTaus

COEFFICIENTS = ("c0", "c_cos", "c_sin")
UNCORRELATED = np.array([1.0, 0.0, 0.0])
TAUS = ("tau1", "tau2")
TRUE = "true_"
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
            raise InputError(f"the events have no column {name}; add it, or use a model that does not need it")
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


def error_names(tau: str, pions: int) -> list[str]:
    return [f"{tau}_pi{index + 1}_{error}" for index in range(pions) for error in PION_ERRORS]


def measured_names(channel: str, inputs: str) -> list[str]:
    quantities, names = inputs.split("+"), ["tau1_charge"]
    for tau, mode in zip(TAUS, channel_modes(channel), strict=True):
        names += [f"{tau}_mode", *pion_names(tau, mode.size), *impact_names(tau, mode.charged) * ("ip" in quantities)]
    return [*names, *MISSING_PT * ("met" in quantities)]


def channel_error_names(channel: str) -> list[str]:
    modes = zip(TAUS, channel_modes(channel), strict=True)
    return [*(name for tau, mode in modes for name in error_names(tau, mode.size)), MISSING_PT_ERROR]


def _mode_column(tau: str, mode: Mode, events: int) -> Columns:
    return {f"{tau}_mode": np.full(events, mode.number, np.int8)}


def truth_columns(taus: tuple[TrueTaus, TrueTaus], vertices: tuple[Floats, Floats]) -> Columns:
    columns: Columns = {f"{TRUE}tau1_charge": taus[0].charge.astype(np.int8)}
    for name, tau, vertex in zip((TRUE + name for name in TAUS), taus, vertices, strict=True):
        columns |= _mode_column(name, tau.mode, len(vertex))
        columns |= named(pion_names(name, tau.mode.size), tau.products)
        columns |= named(neutrino_names(name), tau.neutrino) | named(vertex_names(name), vertex)
    return columns


def true_pair(columns: Columns, channel: str) -> tuple[TrueTaus, TrueTaus]:
    first, second = (
        TrueTaus(
            mode,
            sign * columns[f"{TRUE}tau1_charge"],
            stacked(columns, pion_names(TRUE + name, mode.size)).reshape(-1, mode.size, 3),
            stacked(columns, neutrino_names(TRUE + name)),
        )
        for name, mode, sign in zip(TAUS, channel_modes(channel), (1.0, -1.0), strict=True)
    )
    return first, second


def true_vertices(columns: Columns) -> tuple[Floats, Floats]:
    first, second = (stacked(columns, vertex_names(TRUE + name)) for name in TAUS)
    return first, second


def measured_columns(pairs: MeasuredPairs) -> Columns:
    columns: Columns = {"tau1_charge": pairs.taus[0].charge.astype(np.int8)}
    for name, tau in zip(TAUS, pairs.taus, strict=True):
        columns |= _mode_column(name, tau.mode, pairs.events) | named(pion_names(name, tau.mode.size), tau.pions)
        if tau.impacts is not None:
            columns |= named(impact_names(name, tau.mode.charged), tau.impacts[:, list(tau.mode.charged)])
    return columns if pairs.missing_pt is None else columns | named(MISSING_PT, pairs.missing_pt)


def measured_pairs(columns: Columns, channel: str, inputs: str) -> MeasuredPairs:
    """The inverse of `measured_columns`. It reads only the columns of `inputs`, and no truth."""
    quantities = inputs.split("+")
    charge = stacked(columns, ["tau1_charge"])[:, 0]
    taus = []
    for name, mode, sign in zip(TAUS, channel_modes(channel), (1, -1), strict=True):
        pions = stacked(columns, pion_names(name, mode.size)).reshape(-1, mode.size, 3)
        impacts = None
        if "ip" in quantities:
            impacts = np.zeros_like(pions)
            tracks = stacked(columns, impact_names(name, mode.charged))
            impacts[:, list(mode.charged)] = tracks.reshape(-1, sum(mode.charged), 3)
        taus.append(MeasuredTaus(mode, sign * charge, pions, impacts))
    return MeasuredPairs((taus[0], taus[1]), stacked(columns, MISSING_PT) if "met" in quantities else None)


def own_resolutions(columns: Columns, pairs: MeasuredPairs, card: Resolutions) -> Resolutions:
    """Each event's own errors where the table has them, and the card's in the empty cells."""

    def own(name: str, default: Floats, factor: Floats | float = 1.0) -> Floats:
        return np.where(np.isnan(columns[name]), default, columns[name] * factor) if name in columns else default

    if not any(name.endswith("_error") for name in columns):
        return card
    taus = []
    for name, tau, widths in zip(TAUS, pairs.taus, card.taus, strict=True):
        pions, impacts = widths.pions.copy(), widths.impacts.copy()
        for index, momentum in enumerate(tau.pions.swapaxes(0, 1)):
            theta, phi, p, impact = (f"{name}_pi{index + 1}_{error}" for error in PION_ERRORS)
            size, pt = np.linalg.norm(momentum, axis=1), np.linalg.norm(momentum[:, :2], axis=1)
            for axis, (error, factor) in enumerate(((theta, 1.0), (phi, pt / size), (p, 1 / size))):
                pions[:, index, axis] = own(error, pions[:, index, axis], factor)
            if tau.mode.charged[index]:
                impacts[:, index] = own(impact, impacts[:, index])
        taus.append(TauResolutions(pions, impacts))
    return Resolutions((taus[0], taus[1]), own(MISSING_PT_ERROR, card.missing_pt))


def is_usable(columns: Columns, channel: str, inputs: str) -> Mask:
    """Whether a row holds a measurement: finite values, a p_T for each pion, a charge, and sound errors."""
    pairs = measured_pairs(columns, channel, inputs)
    usable: Mask = np.abs(pairs.taus[0].charge) == 1
    for values in (pairs.missing_pt, *(values for tau in pairs.taus for values in (tau.pions, tau.impacts))):
        if values is not None:
            usable &= np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
    errors = [MISSING_PT_ERROR] * (pairs.missing_pt is not None)
    for name, tau in zip(TAUS, pairs.taus, strict=True):
        usable &= np.all((tau.pions[..., 0] != 0) | (tau.pions[..., 1] != 0), axis=1)
        for index, charged in enumerate(tau.mode.charged):
            used = PION_ERRORS if charged and tau.impacts is not None else PION_ERRORS[:-1]
            errors += [f"{name}_pi{index + 1}_{error}" for error in used]
    for name in columns.keys() & errors:
        may_be_zero = not name.endswith(("ip_error", MISSING_PT_ERROR))
        usable &= ~((columns[name] < 0) | np.isinf(columns[name]) | ((columns[name] == 0) & (not may_be_zero)))
    return usable
