"""The event classifier, which sorts events into categories by the preselection's variables and the two jets' tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from yukawalab.analyses.couplings.channels.channel import Categories
from yukawalab.analyses.couplings.channels.variable_set import VariableSet, rescaled, scaled, variables_of
from yukawalab.analyses.couplings.files.dataset import BACKGROUND, CLASSES, Dataset, VariableFiles
from yukawalab.analyses.couplings.methods.folds import hold_out
from yukawalab.analyses.couplings.methods.method import as_matrix, clipped
from yukawalab.analyses.couplings.methods.networks import log_odds
from yukawalab.analyses.couplings.methods.process_training import train_process_network
from yukawalab.arrays import Floats, Ints
from yukawalab.errors import InputError
from yukawalab.events.schema import Kind, Particles, flat, offsets_of, stacked
from yukawalab.events.shards import (
    Columns,
    count_rows,
    event_batches,
    read_columns,
    read_normalisation,
    write_columns,
)
from yukawalab.events.variables import EnergyResponse, Range, in_gev, names_of, pure_number
from yukawalab.learning.stored import load_network, model_notes
from yukawalab.learning.training import Samples, predict
from yukawalab.reconstruction import isolation
from yukawalab.samples.weighted_events import Shards
from yukawalab.tagging.flavours import FLAVOURS, tag_name
from yukawalab.tagging.tagger import Tagger

EVENT_CLASSIFIER = "event-model"  # the name of its files
LEAST_LOG_PROBABILITY = -12.0
SCALE_STEP = 0.01  # of the energy scale: large enough for many events to change their bin
SCALE_FACTORS = {"": 1.0, "_up": 1 + SCALE_STEP, "_down": 1 - SCALE_STEP}  # by the suffix of their columns

TAGS = tuple(
    pure_number(tag_name(flavour, jet), f"ln P({flavour})", Range(LEAST_LOG_PROBABILITY, 0))
    for jet in (0, 1, None)
    for flavour in FLAVOURS
)
E_LEPTON = in_gev("e_lepton", "Energy of the most isolated lepton", transform="log")
E_LEPTON_RING = in_gev("e_lepton_ring", "Energy around the most isolated lepton", transform="log")
IDENTIFIED = (*TAGS, E_LEPTON, E_LEPTON_RING)  # what the preselection may not see, as it has to be blind to flavour
PRESELECTION_SCORE = pure_number("preselection", "Log-odds of the preselection", Range(), EnergyResponse.DERIVED)


def event_classifier_file(fold: int) -> str:
    """Within a run directory."""
    return f"models/{EVENT_CLASSIFIER}.{fold}.safetensors"


def tag_columns(tagger: Tagger, particles: Particles) -> Columns:
    """`TAGS`: the log-probabilities of each jet, and then of the two together."""
    tags = np.maximum(tagger.tag(particles), LEAST_LOG_PROBABILITY)
    both = np.maximum(log_softmax(tags.sum(axis=1), axis=1), LEAST_LOG_PROBABILITY)
    columns: Columns = {}
    for jet, values in ((0, tags[:, 0]), (1, tags[:, 1]), (None, both)):
        columns |= {tag_name(flavour, jet): values[:, index] for index, flavour in enumerate(FLAVOURS)}
    return columns


def _lepton_columns(particles: Particles) -> Columns:
    is_lepton = np.isin(flat(particles, "kind"), (Kind.ELECTRON, Kind.MUON))
    charge = flat(particles, "charge")
    (lepton,) = isolation.most_isolated(offsets_of(particles), stacked(particles), charge, is_lepton, 1)
    return {E_LEPTON.name: lepton.seed_energy, E_LEPTON_RING.name: lepton.ring_energy}


def tag_sample(
    path: Path, model: Path, events: Shards, sample: int, preselection: Path, categories: Categories
) -> None:
    """`IDENTIFIED` for the events of one sample that pass the skim, and each one's `row` among all events."""
    tagger = Tagger(model)
    passes = read_columns([preselection])["score"] > categories.skim_log_odds
    start = sum(count_rows(source) for paths in events[:sample] for source in paths)
    parts = []
    for source in events[sample]:
        for batch in event_batches(source):
            rows = np.flatnonzero(passes[start : start + len(batch)])
            particles = batch["particles"][rows]
            parts.append({"row": start + rows} | tag_columns(tagger, particles) | _lepton_columns(particles))
            start += len(batch)
    write_columns(path, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


@dataclass(frozen=True)
class SkimFiles:
    variables: VariableFiles
    tags: Sequence[Path]  # for each sample
    sets: Sequence[VariableSet]  # of the preselection's variables


class Skim:
    """The tagged events, with all that the event classifier sees of them but the preselection's score."""

    def __init__(self, files: SkimFiles) -> None:
        self._sets = files.sets
        self.data = Dataset(files.variables)
        self.columns = read_columns(files.tags)
        self.rows: Ints = self.columns.pop("row")
        measured = [variable for variable in variables_of(files.sets) if variable.is_measured]
        is_tagged = np.isin(np.arange(len(self.data)), self.rows)
        self.columns |= self.data.read_rows(names_of(measured), is_tagged)
        self.variables = (*IDENTIFIED, *measured)

    def at_energy_scale(self, factor: float) -> Columns:
        energy_gev = read_normalisation(self.data.paths[0]).energy_gev
        return rescaled(scaled(self.columns, IDENTIFIED, factor), self._sets, factor, energy_gev)


def train_event_classifier(
    path: Path,
    files: SkimFiles,
    preselection: Path,
    categories: Categories,
    *,
    folds: int,
    fold: int,
    epochs: int,
    seed: int,
) -> None:
    skim = Skim(files)
    data = skim.data
    variables = (*skim.variables, PRESELECTION_SCORE)
    score = read_columns([preselection])["score"][skim.rows]
    inputs = as_matrix(skim.columns | {PRESELECTION_SCORE.name: score}, names_of(variables))

    classes = data.true_class[skim.rows]
    weights = clipped(data.weight_fb[skim.rows], ~data.is_signal[skim.rows])
    available = data.fold(folds)[skim.rows] != fold
    totals = np.bincount(classes, weights * available, len(CLASSES))
    if (totals <= 0).any():
        raise InputError(
            f"flavour_fit: no {CLASSES[np.argmin(totals)]} events pass the preselection; "
            "add some, or set flavour_fit = false"
        )
    priors = np.ones(len(CLASSES))
    priors[BACKGROUND] = categories.background_prior
    weights = weights * (priors / totals)[classes]

    processes, groups = data.true_processes()
    targets = processes[skim.rows]
    training, validation = (Samples(inputs[rows], targets[rows], weights[rows]) for rows in hold_out(available))
    network, history = train_process_network(variables, groups.tolist(), training, validation, epochs, seed)
    network.save(path, history=history, classes=CLASSES, to_real_priors=np.log(totals / priors).tolist())


def classify(columns: Columns, preselection: Path, model: Path) -> Columns:
    """Each event's `category`, its likeliest class at the training's priors, and that class's real log-odds."""
    first = load_network(preselection)
    score = log_odds(first, as_matrix(columns, first.settings["inputs"]))
    network = load_network(model)
    logits = predict(network, as_matrix(columns | {PRESELECTION_SCORE.name: score}, network.settings["inputs"]))
    category = np.argmax(logits, axis=1)
    real: Floats = logits + np.array(model_notes(model)["to_real_priors"])
    is_own = category[:, None] == np.arange(len(CLASSES))
    others = np.logaddexp.reduce(np.where(is_own, -np.inf, real), axis=1)
    return {"category": category, "log_odds": real[is_own] - others}


def classify_events(path: Path, files: SkimFiles, preselections: Sequence[Path], models: Sequence[Path]) -> None:
    """`classify` by the models of each event's fold, at each of the `SCALE_FACTORS`."""
    skim = Skim(files)
    fold = skim.data.fold(len(models))[skim.rows]
    results: Columns = {"row": skim.rows}
    for suffix, factor in SCALE_FACTORS.items():
        columns = skim.at_energy_scale(factor)
        for number, (preselection, model) in enumerate(zip(preselections, models, strict=True)):
            is_own = fold == number
            own = {name: values[is_own] for name, values in columns.items()}
            for name, values in classify(own, preselection, model).items():
                results.setdefault(name + suffix, np.zeros(len(fold), values.dtype))[is_own] = values
    write_columns(path, results)
