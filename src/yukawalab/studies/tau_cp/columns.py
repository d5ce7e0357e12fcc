"""The flat tables of a tau study, and the arrays that they hold.

Measured: tau1_charge, tau1_pi1_px ... tau2_pi3_pz, tau1_pi1_ip_x ... (mm, charged pions), met_x, met_y.
Truth: the same pions with the prefix true_, true_tau1_nu_px ..., true_tau1_vertex_x ..., c0, c_cos, c_sin.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus
from yukawalab.tau.modes import Mode, channel_modes
from yukawalab.tau.spin import TrueTaus

Columns = dict[str, NDArray[Any]]

COEFFICIENTS = ("c0", "c_cos", "c_sin")
TAUS = ("tau1", "tau2")
_MISSING_PT = ("met_x", "met_y")


def write_table(path: Path, columns: Mapping[str, NDArray[Any]], **notes: str) -> None:
    """Floats are stored in single precision, which keeps a direction to 1e-7 rad."""
    stored = {
        name: values.astype(np.float32) if values.dtype.kind == "f" else values
        for name, values in columns.items()
    }
    text = [name for name, values in stored.items() if values.dtype.kind in "OU"]
    pq.write_table(pa.table(stored, metadata=notes), path, use_dictionary=text, compression="none")


def read_tables(paths: Iterable[Path], names: Sequence[str] | None = None) -> Columns:
    table = pa.concat_tables([pq.ParquetFile(path).read(names, use_threads=False) for path in paths])
    return {name: table[name].to_numpy() for name in table.column_names}


def stacked(columns: Mapping[str, NDArray[Any]], names: Sequence[str]) -> Floats:
    for name in names:
        if name not in columns:
            raise InputError(
                f"the events have no column {name}; add it, or use a model that does not need it"
            )
    return np.stack([np.asarray(columns[name], dtype=float) for name in names], axis=-1)


def named(names: Sequence[str], values: Floats) -> Columns:
    """The inverse of `stacked`."""
    return dict(zip(names, values.reshape(len(values), len(names)).T, strict=True))


def coefficient_names(current: str | None = None) -> list[str]:
    """The spin coefficients, or those that also reweight the events to another current."""
    return [f"{name}_{current}" if current else name for name in COEFFICIENTS]


def _pion_names(tau: str, mode: Mode) -> list[str]:
    return [f"{tau}_pi{index + 1}_p{axis}" for index in range(mode.size) for axis in "xyz"]


def _impact_names(tau: str, mode: Mode) -> list[str]:
    return [
        f"{tau}_pi{index + 1}_ip_{axis}"
        for index in range(mode.size)
        if mode.charged[index]
        for axis in "xyz"
    ]


def _truth_names(tau: str, mode: Mode) -> tuple[list[str], list[str], list[str]]:
    neutrino, vertex = ([f"true_{tau}_{stem}{axis}" for axis in "xyz"] for stem in ("nu_p", "vertex_"))
    return _pion_names(f"true_{tau}", mode), neutrino, vertex


def truth_columns(taus: tuple[TrueTaus, TrueTaus], vertices: tuple[Floats, Floats]) -> Columns:
    columns: Columns = {"true_tau1_charge": taus[0].charge.astype(np.int8)}
    for name, tau, vertex in zip(TAUS, taus, vertices, strict=True):
        for names, values in zip(
            _truth_names(name, tau.mode), (tau.products, tau.neutrino, vertex), strict=True
        ):
            columns |= named(names, values)
    return columns


def true_taus(columns: Columns, channel: str) -> tuple[tuple[TrueTaus, TrueTaus], tuple[Floats, Floats]]:
    """The inverse of `truth_columns`."""
    taus, vertices = [], []
    for name, mode, sign in zip(TAUS, channel_modes(channel), (1.0, -1.0), strict=True):
        pions, neutrino, vertex = (stacked(columns, names) for names in _truth_names(name, mode))
        taus.append(
            TrueTaus(mode, sign * columns["true_tau1_charge"], pions.reshape(-1, mode.size, 3), neutrino)
        )
        vertices.append(vertex)
    return (taus[0], taus[1]), (vertices[0], vertices[1])


def measured_columns(pairs: MeasuredPairs) -> Columns:
    columns: Columns = {"tau1_charge": pairs.taus[0].charge.astype(np.int8)}
    for name, tau in zip(TAUS, pairs.taus, strict=True):
        columns |= named(_pion_names(name, tau.mode), tau.pions)
        if tau.impacts is not None:
            columns |= named(_impact_names(name, tau.mode), tau.impacts[:, list(tau.mode.charged)])
    return columns if pairs.missing_pt is None else columns | named(_MISSING_PT, pairs.missing_pt)


def measured_pairs(columns: Mapping[str, NDArray[Any]], channel: str, inputs: str) -> MeasuredPairs:
    """The inverse of `measured_columns`. It reads only the columns of `inputs`, and no truth."""
    quantities = inputs.split("+")
    charge = stacked(columns, ["tau1_charge"])[:, 0]
    taus = []
    for name, mode, sign in zip(TAUS, channel_modes(channel), (1, -1), strict=True):
        pions = stacked(columns, _pion_names(name, mode)).reshape(-1, mode.size, 3)
        impacts = None
        if "ip" in quantities:
            impacts = np.zeros_like(pions)
            tracks = stacked(columns, _impact_names(name, mode))
            impacts[:, list(mode.charged)] = tracks.reshape(-1, sum(mode.charged), 3)
        taus.append(MeasuredTaus(mode, sign * charge, pions, impacts))
    return MeasuredPairs((taus[0], taus[1]), stacked(columns, _MISSING_PT) if "met" in quantities else None)
