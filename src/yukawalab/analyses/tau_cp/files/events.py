"""The user's files as flat tables of tau pairs, whose rows may be of any channel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.columns import TAUS, TRUE
from yukawalab.analyses.tau_cp.files import table_values
from yukawalab.analyses.tau_cp.variables import ALL_CHARGED, LARGEST_COMPONENT, MOST_PIONS, PARTNERS, TABLE_VARIABLES
from yukawalab.arrays import Ints, Mask
from yukawalab.config.tau import InputSet
from yukawalab.errors import InputError
from yukawalab.events.beams import PROTON_PROTON
from yukawalab.events.shards import Columns
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.base import EventFile
from yukawalab.formats.readers.tables import TableFile
from yukawalab.samples.beams import ExpectedBeams
from yukawalab.samples.checks import check_mapping
from yukawalab.samples.folds import row_hashes
from yukawalab.samples.table_values import dimensions
from yukawalab.seeds import derive_seed
from yukawalab.tau.decays.records import OTHER_MODE, find_decays
from yukawalab.tau.modes import MODES, MODES_BY_PIONS, Mode

NO_CHARGE = "the charge is not ±1"
OTHER_CHANNEL = "the study or the model does not cover this channel"
IMPOSSIBLE_VALUE = "a momentum or a length is a placeholder, or impossibly large"
FIRST_PION = "tau1_pi1_px"  # every table has this column, measured or true


class PairBatch(NamedTuple):
    """A batch of a file. `prefix` is that of its tau columns: true_ for generated decays, or none."""

    columns: Columns
    prefix: str
    problems: dict[str, Mask]  # a reason, and the rows that it spoils

    @property
    def size(self) -> int:
        return len(self.columns["weight"])

    def random_numbers(self, seed: int) -> np.random.Generator:
        """They follow from the seed and the events themselves, whatever their file's name or format."""
        px = self.columns[self.prefix + FIRST_PION]
        is_real = np.abs(px) < LARGEST_COMPONENT
        content = row_hashes([px[is_real]]).sum()
        return np.random.default_rng(derive_seed(seed, int(content)))

    def by_channel(self) -> Iterator[tuple[str, Ints, Columns]]:
        """The numbers and the columns of each channel's sound rows, with its first mode as tau1."""
        is_spoilt = np.any(list(self.problems.values()), axis=0)
        of_tau1, of_tau2 = (np.where(is_spoilt, np.nan, self.columns[f"{self.prefix}{tau}_mode"]) for tau in TAUS)
        present = [mode for mode in MODES.values() if mode.number in of_tau1 or mode.number in of_tau2]
        for second, first in combinations_with_replacement(present, 2):
            is_direct = (of_tau1 == first.number) & (of_tau2 == second.number)
            is_exchanged = (of_tau2 == first.number) & (of_tau1 == second.number) & ~is_direct
            rows = np.flatnonzero(is_direct | is_exchanged)
            if len(rows):
                columns = self.columns if len(rows) == self.size else table.take(self.columns, rows)
                yield f"{first.name}-{second.name}", rows, _exchanged(columns, is_exchanged[rows])


def _exchanged(columns: Columns, where: Mask) -> Columns:
    """With tau1 and tau2 swapped in these rows. A column that only one tau has is NaN for the other."""
    if not where.any():
        return columns
    exchanged = dict(columns)
    for name in (table.CHARGE, table.TRUE_CHARGE):  # tau2 has the opposite charge
        if name in columns:
            exchanged[name] = np.where(where, -columns[name], columns[name])
    for name, partner in PARTNERS.items():
        if name in columns or partner in columns:
            exchanged[name] = np.where(where, columns.get(partner, np.nan), columns.get(name, np.nan))
    return exchanged


def proton_beams(energy_gev: float) -> ExpectedBeams:
    """The neutrino integral's prior is the Higgs spectrum of the study's collisions, so a file must be of those."""
    return ExpectedBeams(
        PROTON_PROTON, energy_gev, study="a tau study", energy_key="production.energy", needs_whole_events=False
    )


def has_true_decays(file: AnyFile) -> bool:
    return not isinstance(file, TableFile) or file.has(TRUE + FIRST_PION)


def is_measured(file: AnyFile) -> bool:
    """Whether it is a table to take measured pions from, as any is that has no true ones."""
    return isinstance(file, TableFile) and (file.has(FIRST_PION) or not has_true_decays(file))


def true_rows(file: AnyFile) -> Iterator[PairBatch]:
    """The generated decays."""
    if not isinstance(file, TableFile):
        return _record_rows(file)
    neutrinos = [name for tau in TAUS for name in table.neutrino_names(TRUE + tau)]
    vertices = [name for tau in TAUS for name in table.vertex_names(TRUE + tau)]
    return _PairTable(file, TRUE, required=neutrinos, optional=vertices, with_impacts=False).batches()


def measured_rows(file: AnyFile, inputs: InputSet, more: Sequence[str] = ()) -> Iterator[PairBatch]:
    """The columns of `inputs`, with the errors that the table has for them, and `more`."""
    if not isinstance(file, TableFile):
        raise InputError(f"{file.path} is not a flat table of reconstructed pions: set reconstructed = false")
    required = [*table.MISSING_PT, *more] if inputs.has_missing_pt else list(more)
    errors = [name for tau in TAUS for name in table.error_names(tau, MOST_PIONS)]
    optional = [*errors, table.MISSING_PT_ERROR]
    return _PairTable(file, "", required, optional, with_impacts=inputs.has_impacts).batches()


def _record_rows(file: EventFile) -> Iterator[PairBatch]:
    """The τ− is tau1."""
    for batch in file.batches():
        if batch.record is None:
            raise InputError(f"{file.path} holds no generator record to find the taus in: give a file that has one")
        decays = find_decays(batch.record)
        columns: Columns = {"weight": batch.weight, table.TRUE_CHARGE: np.full(len(batch.weight), -1.0)}
        for side, tau in enumerate(TRUE + name for name in TAUS):
            columns[f"{tau}_mode"] = decays.modes[:, side]
            columns |= table.named(table.pion_names(tau, MOST_PIONS), decays.products[:, side])
            columns |= table.named(table.neutrino_names(tau), decays.neutrinos[:, side])
            columns |= table.named(table.vertex_names(tau), decays.flights[:, side])
        yield PairBatch(columns, TRUE, decays.problems)


@dataclass(frozen=True)
class _PairTable:
    """A table's measured or true taus. `required` and `optional` name its columns beside those of the pions."""

    file: TableFile
    prefix: str
    required: Sequence[str]
    optional: Sequence[str]
    with_impacts: bool

    @property
    def taus(self) -> list[str]:
        return [self.prefix + tau for tau in TAUS]

    @property
    def charge(self) -> str:
        return self.prefix + table.CHARGE

    def batches(self) -> Iterator[PairBatch]:
        check_mapping(self.file.layout, TABLE_VARIABLES)
        names = self._names()
        defaults = {"weight": 1.0}
        for tau in self.taus:
            defaults[f"{tau}_mode"] = float(_implied_mode(tau, names).number)

        for batch in self.file.rows(dimensions(TABLE_VARIABLES[name] for name in names)):
            columns = batch.columns
            for name, default in defaults.items():
                columns.setdefault(name, np.full(len(batch.is_blank), default))
            is_impossible = self._is_impossible(columns)
            masses = np.where(is_impossible, np.nan, table_values.pion_pair_mass(columns, self.prefix))
            if batch.first_row == 1:
                table_values.check_units(self.file.path, columns, masses)
            problems = {
                OTHER_MODE: ~self._has_known_modes(columns),
                NO_CHARGE: np.abs(columns[self.charge]) != 1,
                IMPOSSIBLE_VALUE: is_impossible | (masses > table_values.LARGEST_MASS),
            }
            yield PairBatch(columns, self.prefix, problems)

    def _names(self) -> list[str]:
        """The columns to read: those that every table needs, and the others that this one has."""
        needed = [self.charge]
        possible = ["weight"]
        for tau in self.taus:
            needed += table.pion_names(tau, 1)
            possible += [f"{tau}_mode", *self._vector_names(tau, ALL_CHARGED)]
        present = [name for name in (*possible, *self.optional) if self.file.has(name)]
        return [*needed, *self.required, *present]

    def _vector_names(self, tau: str, charged: Sequence[bool]) -> list[str]:
        """`charged` has an entry for each product of the decay."""
        names = table.pion_names(tau, len(charged))
        if self.with_impacts:
            names += table.impact_names(tau, charged)
        return names

    def _has_known_modes(self, columns: Columns) -> Mask:
        numbers = [mode.number for mode in MODES.values()]
        return np.asarray(np.all([np.isin(columns[f"{tau}_mode"], numbers) for tau in self.taus], axis=0))

    def _is_impossible(self, columns: Columns) -> Mask:
        """Only the pions that a row's modes have count: tables often fill the others with placeholders."""
        others = [name for name in (*self.required, *self.optional) if name in columns]
        found = table_values.has_impossible_value(columns, others)
        # No model takes measured leptons, so a table need not have their columns.
        modes = [mode for mode in MODES.values() if self.prefix == TRUE or not mode.is_leptonic]
        for tau in self.taus:
            for mode in modes:
                has_mode = columns[f"{tau}_mode"] == mode.number
                if not has_mode.any():
                    continue
                names = self._vector_names(tau, mode.charged)
                self.file.require(name for name in names if name not in columns)
                found |= has_mode & table_values.has_impossible_value(columns, names)
                found |= has_mode & table_values.has_placeholder_vector(columns, names)
        return found


def _implied_mode(tau: str, names: Sequence[str]) -> Mode:
    """Without a mode column, a tau's mode follows from the last pion that the table has a column for."""

    def columns_of_first(pions: int) -> set[str]:
        charged = ALL_CHARGED[:pions]
        return {*table.pion_names(tau, pions), *table.impact_names(tau, charged), *table.error_names(tau, pions)}

    present = columns_of_first(MOST_PIONS) & set(names)
    pions = min(count for count in MODES_BY_PIONS if present <= columns_of_first(count))
    return MODES_BY_PIONS[pions]
