"""The user's files as flat tables of tau pairs, whose rows may be of any channel."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.columns import TAUS, TRUE
from yukawalab.analyses.tau_cp.files import table_values
from yukawalab.analyses.tau_cp.files.table_values import MOST_PIONS
from yukawalab.arrays import Ints, Mask
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns
from yukawalab.formats.files import AnyFile
from yukawalab.formats.readers.base import EventFile
from yukawalab.formats.readers.tables import Dimension, TableFile
from yukawalab.formats.table_checks import check_mapping, check_weight_is_found
from yukawalab.samples.content import row_hashes
from yukawalab.seeds import derive_seed
from yukawalab.tau.decays.records import OTHER_MODE, find_decays
from yukawalab.tau.modes import MODES, MODES_BY_PIONS, Mode

NO_CHARGE = "the charge is not ±1"
OTHER_CHANNEL = "the study or the model does not cover this channel"
IMPOSSIBLE_VALUE = "a momentum or a length is a placeholder, or impossibly large"
_PROTON, _BEAM_SPECIES = 2212, {2212, 11, 13}
_ENERGY_TOLERANCE = 0.01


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
        px = self.columns[f"{self.prefix}tau1_pi1_px"]
        content = row_hashes([px[np.abs(px) < table_values.LARGEST_COMPONENT]]).sum()
        return np.random.default_rng(derive_seed(seed, int(content)))

    def by_channel(self) -> Iterator[tuple[str, Ints, Columns]]:
        """The numbers and the columns of each channel's sound rows, with its first mode as tau1."""
        sound = ~np.any(list(self.problems.values()), axis=0)
        modes = [np.where(sound, self.columns[f"{self.prefix}{tau}_mode"], np.nan) for tau in TAUS]
        present = [
            mode for mode in MODES.values() if (modes[0] == mode.number).any() or (modes[1] == mode.number).any()
        ]
        for second, first in combinations_with_replacement(present, 2):
            direct = (modes[0] == first.number) & (modes[1] == second.number)
            exchanged = (modes[1] == first.number) & (modes[0] == second.number) & ~direct
            rows = np.flatnonzero(direct | exchanged)
            if len(rows):
                own = self.columns if len(rows) == self.size else table.take(self.columns, rows)
                yield f"{first.name}-{second.name}", rows, _exchanged(own, exchanged[rows])


def _exchanged(columns: Columns, where: Mask) -> Columns:
    if not where.any():
        return columns

    def partner(name: str) -> str:
        return re.sub("tau([12])_", lambda match: f"tau{3 - int(match[1])}_", name)

    charges = {name: np.where(where, -values, values) for name, values in columns.items() if name.endswith("_charge")}
    names = dict.fromkeys(each for name in columns if name not in charges for each in (name, partner(name)))
    return charges | {
        name: np.where(where, columns.get(partner(name), np.nan), columns.get(name, np.nan)) for name in names
    }


def check_beams(file: AnyFile, energy: float) -> None:
    """The neutrino integral's prior is the Higgs spectrum of the study's collisions."""
    beams = file.beams if isinstance(file, EventFile) else None
    if beams is None or not {abs(code) for code in beams.pdg} <= _BEAM_SPECIES:
        return
    if beams.pdg != (_PROTON, _PROTON):
        raise InputError(f"{file.path} has the beams {beams}, and a tau study needs p p")
    if abs(beams.energy_gev / energy - 1) > _ENERGY_TOLERANCE:
        raise InputError(
            f"{file.path} has the beams {beams}, and the study {energy:g} GeV: "
            f"use files of that energy, or set production.energy = {beams.energy_gev:.0f} in a new study and run it"
        )


def check_columns(file: AnyFile) -> None:
    """For a command or a study that uses the events' weights."""
    if isinstance(file, TableFile):
        check_mapping(file.layout, table_values.column_names())
        check_weight_is_found(file, table_values.TAUSPINNER)


def is_measured(file: AnyFile) -> bool:
    """Whether it is a table to take measured pions from, as any is that has no true ones."""
    return isinstance(file, TableFile) and (file.has("tau1_pi1_px") or not file.has(f"{TRUE}tau1_pi1_px"))


def true_rows(file: AnyFile) -> Iterator[PairBatch]:
    """The generated decays."""
    if isinstance(file, TableFile):
        optional = [name for tau in TAUS for name in table.vertex_names(TRUE + tau)]
        required = [name for tau in TAUS for name in table.neutrino_names(TRUE + tau)]
        yield from _table_rows(file, TRUE, required, optional, False)
        return
    for batch in file.batches():
        if batch.record is None:
            raise InputError(f"{file.path} holds no generator record to find the taus in")
        decays = find_decays(batch.record)
        columns: Columns = {"weight": batch.weight, f"{TRUE}tau1_charge": np.full(len(batch.weight), -1.0)}
        for side, tau in enumerate(TRUE + name for name in TAUS):
            columns[f"{tau}_mode"] = decays.modes[:, side]
            columns |= table.named(table.pion_names(tau, MOST_PIONS), decays.products[:, side])
            columns |= table.named(table.neutrino_names(tau), decays.neutrinos[:, side])
            columns |= table.named(table.vertex_names(tau), decays.flights[:, side])
        yield PairBatch(columns, TRUE, decays.problems)


def measured_rows(file: AnyFile, inputs: str, more: Sequence[str] = ()) -> Iterator[PairBatch]:
    """The columns of `inputs`, with the errors that the table has for them, and `more`."""
    if not isinstance(file, TableFile):
        raise InputError(f"{file.path} is not a flat table of reconstructed pions: set reconstructed = false")
    quantities = inputs.split("+")
    errors = table.channel_error_names("a1-a1")
    required = [*table.MISSING_PT * ("met" in quantities), *more]
    return _table_rows(file, "", required, errors, "ip" in quantities)


def _dimension(name: str) -> Dimension:
    if re.search("_(ip|vertex)_", name):
        return "length"
    return "momentum" if re.search("_p[xyz]$|_p_error$|^met_", name) else "none"


def _table_rows(
    file: TableFile, prefix: str, required: list[str], optional: list[str], impacts: bool
) -> Iterator[PairBatch]:
    """Without a mode column, a tau's mode follows from how many pions it has columns for."""

    def needed(tau: str, pions: int, charged: Sequence[bool]) -> list[str]:
        return table.pion_names(tau, pions) + (table.impact_names(tau, charged) if impacts else [])

    check_mapping(file.layout, table_values.column_names())
    taus = [prefix + tau for tau in TAUS]
    every = [name for tau in taus for name in (f"{tau}_mode", *needed(tau, MOST_PIONS, [True] * MOST_PIONS))]
    first_pions = [name for tau in taus for name in table.pion_names(tau, 1)]
    names = [f"{prefix}tau1_charge", *first_pions, *required, *filter(file.has, ["weight", *every, *optional])]
    implied: dict[str, Mode] = {
        tau: MODES_BY_PIONS[max(n for n in MODES_BY_PIONS if n == 1 or any(f"{tau}_pi{n}_" in name for name in names))]
        for tau in taus
    }
    for columns, first_row, _ in file.rows({name: _dimension(name) for name in names}):
        charge = columns[f"{prefix}tau1_charge"]
        columns.setdefault("weight", np.ones(len(charge)))
        is_known, is_impossible = np.ones(len(charge), dtype=bool), np.zeros(len(charge), dtype=bool)
        for tau in taus:
            numbers = columns.setdefault(f"{tau}_mode", np.full(len(charge), float(implied[tau].number)))
            modes = [mode for mode in MODES.values() if (numbers == mode.number).any()]
            is_known &= np.isin(numbers, [mode.number for mode in modes])
            for mode in (mode for mode in modes if prefix or mode.number >= 0):  # no model takes leptons
                if lacking := [name for name in needed(tau, mode.size, mode.charged) if name not in columns]:
                    next(file.read(dict.fromkeys(lacking, "none")))  # it names the column and the remedy
                vectors = needed(tau, mode.size, mode.charged)
                is_impossible |= (numbers == mode.number) & table_values.has_impossible_vector(columns, vectors)
        for name in filter(re.compile("_nu_p|_vertex_|^met_[xy]").search, columns):
            is_impossible |= np.abs(columns[name]) > table_values.LARGEST_COMPONENT
        masses = np.where(is_impossible, np.nan, table_values.pion_pair_mass(columns, prefix))
        if first_row == 1:
            table_values.check_units(file.path, columns, masses)
        is_impossible |= masses > table_values.LARGEST_MASS
        problems = {OTHER_MODE: ~is_known, NO_CHARGE: np.abs(charge) != 1, IMPOSSIBLE_VALUE: is_impossible}
        yield PairBatch(columns, prefix, problems)
