"""Higgs momenta, tau decays, and the selected events as a detector sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.selection import passes
from yukawalab.analyses.tau_cp.variables import TRUE_DECAYS
from yukawalab.arrays import Floats
from yukawalab.config.tau import GluonFusion, InputSet, PionDetector, PionLevel, Selection
from yukawalab.detector.pions import measure, twisted
from yukawalab.events.shards import Columns, read_columns
from yukawalab.generation.higgs_production import generate_higgs
from yukawalab.tau.decays.generator import decay_higgs
from yukawalab.tau.decays.phase_space import partial_width
from yukawalab.tau.modes import TAU_DECAY_LENGTH, TAU_MASS
from yukawalab.tau.spin.weights import TrueTaus, spin_weights

HIGGS_COLUMNS = ("px", "py", "pz")
TRACKER_TWIST = 1e-3  # radians for each unit of η: our assumption for its 1σ


def write_higgs(path: Path, production: GluonFusion, events: int, seed: int) -> None:
    table.write_table(path, table.named(HIGGS_COLUMNS, generate_higgs(production, events, seed)[:, 1:]))


def read_higgs(paths: list[Path], higgs_mass: float) -> Floats:
    momenta = table.stacked(read_columns(paths), HIGGS_COLUMNS)
    return np.column_stack([np.hypot(np.linalg.norm(momenta, axis=1), higgs_mass), momenta])


@dataclass(frozen=True)
class DecaySettings:
    channel: str
    higgs_mass: float
    both_charge_orders: bool
    current: str
    other_currents: tuple[str, ...]


def write_decays(path: Path, higgs: list[Path], settings: DecaySettings, first: int, events: int, seed: int) -> None:
    """Events take the Higgs momenta in turn. The errors group those that share a `higgs_id`."""
    rng = np.random.default_rng(seed)
    pool = read_higgs(higgs, settings.higgs_mass)
    higgs_id = np.arange(first, first + events) % len(pool)
    charge = rng.choice([-1, 1], events) if settings.both_charge_orders else -1
    decays = decay_higgs(settings.channel, pool[higgs_id], charge, rng, settings.current)
    columns: Columns = {"higgs_id": higgs_id.astype(np.int32), "weight": np.ones(events)}
    columns |= table.truth_columns(decays.taus, decays.vertices) | table.named(table.COEFFICIENTS, decays.coefficients)
    table.write_table(path, columns | reweighted(decays.taus, settings.current, settings.other_currents))


def reweighted(taus: tuple[TrueTaus, TrueTaus], current: str, others: Sequence[str]) -> Columns:
    """Spin coefficients that also turn decays of `current` into those of each other current."""

    def coefficients_and_density(name: str) -> tuple[Floats, Floats]:
        weights = spin_weights(*taus, name)
        return weights.coefficients, weights.omega / np.prod([partial_width(tau.mode.name, name) for tau in taus])

    columns: Columns = {}
    if others:
        _, generated = coefficients_and_density(current)
        for other in others:
            coefficients, density = coefficients_and_density(other)
            ratio = np.divide(density, generated, out=np.zeros_like(density), where=generated > 0)
            columns |= table.named(table.coefficient_names(other), coefficients * ratio[:, None])
    return columns


def flights(truth: Columns, channel: str, rng: Generator) -> Columns:
    """The taus' decay vertices, drawn from the lifetime where a file gives none."""
    columns: Columns = {}
    for name, tau in zip(table.TAUS, table.true_pair(truth, channel), strict=True):
        names = table.vertex_names(table.TRUE + name)
        momentum = tau.products.sum(axis=1) + tau.neutrino
        vertex = momentum * rng.exponential(TAU_DECAY_LENGTH / TAU_MASS, (len(momentum), 1))
        if names[0] in truth:
            given = table.stacked(truth, names)
            vertex = np.where(np.linalg.norm(given, axis=1, keepdims=True) > 0, given, vertex)
        columns |= table.named(names, vertex)
    return columns


def detect(truth: Columns, channel: str, card: PionDetector, detector: PionLevel, rng: Generator) -> Columns:
    """The measured columns in place of the true ones."""
    pairs = measure(table.true_pair(truth, channel), table.true_vertices(truth), card, detector, rng)
    return table.measured_columns(pairs) | {name: truth[name] for name in truth if name not in TRUE_DECAYS}


def selected(events: Columns, channel: str, selection: Selection) -> Columns:
    return table.take(events, passes(table.measured_pairs(events, channel, InputSet.PIONS), selection))


def observe(
    truth: Columns, channel: str, card: PionDetector, detector: PionLevel, selection: Selection, seed: int
) -> Columns:
    return selected(detect(truth, channel, card, detector, np.random.default_rng(seed)), channel, selection)


def write_measured(
    path: Path, decays: Path, channel: str, card: PionDetector, detector: PionLevel, selection: Selection, seed: int
) -> None:
    table.write_table(path, observe(read_columns([decays]), channel, card, detector, selection, seed))


def write_twisted(path: Path, measured: Path, channel: str, inputs: InputSet, twist: float) -> None:
    """The same selected events in a twisted tracker."""
    events = read_columns([measured])
    pairs = twisted(table.measured_pairs(events, channel, inputs), twist)
    table.write_table(path, events | table.measured_columns(pairs))


def write_selected(path: Path, reconstructed: Path, channel: str, selection: Selection) -> None:
    table.write_table(path, selected(read_columns([reconstructed]), channel, selection))
