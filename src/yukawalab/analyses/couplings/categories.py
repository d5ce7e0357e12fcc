"""The multi-class event model, on the preselection's variables and the tags of the two jets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from yukawalab.analyses.couplings.channels.nunu.shapes import rescaled
from yukawalab.analyses.couplings.features import measured_names
from yukawalab.analyses.couplings.files.dataset import CLASSES, Dataset
from yukawalab.analyses.couplings.methods.classifiers import as_matrix, clipped, hold_out, load_scorer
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
from yukawalab.learning.networks import read_notes
from yukawalab.learning.process_network import ProcessNetwork
from yukawalab.learning.training import Samples, predict
from yukawalab.reconstruction import isolation
from yukawalab.samples.sample import Sample
from yukawalab.samples.weighted_events import Shards
from yukawalab.tagging.flavours import FLAVOURS, tag_name
from yukawalab.tagging.tagger import Tagger

SKIM_LOG_ODDS = -4.0  # of the preselection; events below it are 98% background, and are not tagged
LEAST_LOG_PROBABILITY = -12.0
CLASS_PRIORS = np.array([1, 1, 1, 1, 1, 3])  # in training
SCALE_STEP = 0.01  # of the energy scale: large enough for many events to change their bin


def tag_columns(tagger: Tagger, particles: Particles) -> Columns:
    """The jets' log-probabilities, their sums, and the most isolated lepton."""
    tags = np.maximum(tagger.tag(particles), LEAST_LOG_PROBABILITY)
    columns = {tag_name(f, jet): tags[:, jet, place] for jet in range(2) for place, f in enumerate(FLAVOURS)}
    both = np.maximum(log_softmax(tags.sum(axis=1), axis=1), LEAST_LOG_PROBABILITY)
    columns |= {tag_name(flavour): both[:, place] for place, flavour in enumerate(FLAVOURS)}
    is_lepton = np.isin(flat(particles, "kind"), (Kind.ELECTRON, Kind.MUON))
    lepton = isolation.most_isolated(
        offsets_of(particles), stacked(particles), flat(particles, "charge"), is_lepton, 1
    )[:, 0]
    return columns | {
        "e_lepton": lepton[:, isolation.SEED_ENERGY],
        "e_lepton_ring": lepton[:, isolation.RING_ENERGY],
    }


def tag_sample(path: Path, model: Path, events: Shards, sample: int, preselection: Path) -> None:
    """`tag_columns` for the events of one sample that pass the skim, and each one's `row` among all events."""
    tagger, passes = Tagger(model), read_columns([preselection])["score"] > SKIM_LOG_ODDS
    start = sum(count_rows(source) for paths in events[:sample] for source in paths)
    parts = []
    for batch in (batch for source in events[sample] for batch in event_batches(source)):
        particles = batch["particles"]
        rows = np.flatnonzero(passes[start : start + len(particles)])
        parts.append({"row": start + rows} | tag_columns(tagger, particles[rows]))
        start += len(particles)
    write_columns(path, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


class Skim:
    """The tagged events, with all that the event model sees of them but the preselection's score."""

    def __init__(self, samples: Sequence[Sample], variables: Shards, tags: Sequence[Path]) -> None:
        self.data = Dataset(samples, variables)
        self.columns = read_columns(tags)
        self.rows: Ints = self.columns.pop("row")
        chosen = np.isin(np.arange(len(self.data)), self.rows)
        self.columns |= self.data.read_rows(measured_names(), chosen)


def train_event_model(
    path: Path,
    samples: Sequence[Sample],
    variables: Shards,
    tags: Sequence[Path],
    preselection: Path,
    folds: int,
    fold: int,
    epochs: int,
    seed: int,
) -> None:
    skim = Skim(samples, variables, tags)
    columns = skim.columns | {"preselection": read_columns([preselection])["score"][skim.rows]}
    inputs, classes = as_matrix(columns, list(columns)), skim.data.true_class[skim.rows]
    weights = clipped(skim.data.weight_fb[skim.rows], ~skim.data.is_signal[skim.rows])
    available = skim.data.fold(folds)[skim.rows] != fold
    totals = np.bincount(classes, weights * available, len(CLASSES))
    if (totals <= 0).any():
        raise InputError(
            f"flavour_fit: no {CLASSES[np.argmin(totals)]} events pass the preselection; "
            "add some, or set flavour_fit = false"
        )
    weights = weights * (CLASS_PRIORS / totals)[classes]
    processes, groups = skim.data.true_processes()
    targets = processes[skim.rows]
    training, validation = (Samples(inputs[rows], targets[rows], weights[rows]) for rows in hold_out(available))
    network, history = train_process_network(list(columns), groups.tolist(), training, validation, epochs, seed)
    network.save(path, history=history, classes=CLASSES, to_real_priors=np.log(totals / CLASS_PRIORS).tolist())


def classify(columns: Columns, preselection: Path, model: Path) -> Columns:
    """Each event's `category`, its likeliest class at the training's priors, and that class's real log-odds."""
    names = read_notes(preselection)["settings"]["inputs"]
    columns = columns | {"preselection": load_scorer(preselection, "cascade")(as_matrix(columns, names))}
    network = ProcessNetwork.load(model)
    logits = predict(network, as_matrix(columns, network.settings["inputs"]))
    category = np.argmax(logits, axis=1)
    real: Floats = logits + np.array(read_notes(model)["to_real_priors"])
    is_own = category[:, None] == np.arange(len(CLASSES))
    others = np.logaddexp.reduce(np.where(is_own, -np.inf, real), axis=1)
    return {"category": category, "log_odds": real[is_own] - others}


def classify_events(
    path: Path,
    samples: Sequence[Sample],
    variables: Shards,
    tags: Sequence[Path],
    preselections: Sequence[Path],
    models: Sequence[Path],
) -> None:
    """`classify` by the models of each event's fold; also, with the suffixes _up and _down, at other energy scales."""
    skim = Skim(samples, variables, tags)
    energy, fold = read_normalisation(skim.data.paths[0]).energy_gev, skim.data.fold(len(models))[skim.rows]
    results = {"row": skim.rows}
    for suffix, factor in (("", 1.0), ("_up", 1 + SCALE_STEP), ("_down", 1 - SCALE_STEP)):
        for number, pair in enumerate(zip(preselections, models, strict=True)):
            columns = {name: values[fold == number] for name, values in skim.columns.items()}
            for name, values in classify(rescaled(columns, factor, energy), *pair).items():
                results.setdefault(name + suffix, np.zeros(len(fold), values.dtype))[fold == number] = values
    write_columns(path, results)
