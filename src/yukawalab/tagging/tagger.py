"""The jet tagger: trained and tested on Higgs events of its own, then applied to the study's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from yukawalab.arrays import Floats, Mask
from yukawalab.events.schema import Particles
from yukawalab.events.shards import count_rows, read_events, write_columns
from yukawalab.learning.mapped import mapped_samples
from yukawalab.learning.networks import read_notes
from yukawalab.learning.particle_transformer import ParticleTransformer
from yukawalab.learning.training import Recipe, RowSubset, Samples, batch_for, cross_entropy, predict, train
from yukawalab.tagging.flavours import FLAVOURS
from yukawalab.tagging.inputs import INPUTS, MOST_PARTICLES, jet_inputs

JetSamples = Mapping[str, Sequence[Path]]  # the shards of each flavour
VALIDATION_EVERY = 100  # events
STEPS = 10_000


@dataclass(frozen=True)
class TaggerSize:
    width: int
    layers: int
    epochs: int


def train_tagger(path: Path, shards: JetSamples, field_tesla: float, size: TaggerSize, seed: int) -> None:
    jets = mapped_samples(_labelled_jets(shards, field_tesla), path.parent, np.float16)
    count = len(jets.inputs)
    is_validation = np.arange(count) // 2 % VALIDATION_EVERY == 0
    training = _chosen(jets, ~is_validation)
    validation = _chosen(jets, is_validation)

    def build() -> ParticleTransformer:
        network = ParticleTransformer(INPUTS, FLAVOURS, size.width, size.layers)
        particles = training.inputs[np.arange(0, len(training.inputs), 1 + count // 20_000)]
        is_present = particles[..., INPUTS.index("present")] > 0
        network.standardise.fit(particles[is_present])
        return network

    batch = batch_for(size.epochs * count, STEPS)
    recipe = Recipe(size.epochs, batch, learning_rate=5e-3, optimiser="muon", one_cycle=True, weight_decay=0.05)
    network, history = train(build, cross_entropy, training, validation, recipe, seed)
    network.save(path, history=history, field_tesla=field_tesla)


def _labelled_jets(shards: JetSamples, field_tesla: float) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Each shard's inputs, true flavours and weights. The weights give all flavours the same prior."""
    for flavour, paths in shards.items():
        weight = 1 / sum(2 * count_rows(source) for source in paths)
        for source in paths:
            jets = _by_jet(read_events(source)["particles"], field_tesla)
            yield jets, np.full(len(jets), FLAVOURS.index(flavour)), np.full(len(jets), weight)


def _by_jet(particles: Particles, field_tesla: float) -> Floats:
    return jet_inputs(particles, field_tesla).reshape(-1, MOST_PARTICLES, len(INPUTS))


def _chosen(jets: Samples, is_chosen: Mask) -> Samples:
    assert jets.weights is not None
    return Samples(RowSubset(jets.inputs, np.flatnonzero(is_chosen)), jets.targets[is_chosen], jets.weights[is_chosen])


class Tagger:
    def __init__(self, model: Path) -> None:
        self._network = ParticleTransformer.load(model)
        self._field_tesla = read_notes(model)["field_tesla"]

    def tag(self, particles: Particles) -> Floats:
        """Log-probabilities at equal priors, of shape (events, 2, FLAVOURS)."""
        jets = _by_jet(particles, self._field_tesla)
        return np.asarray(log_softmax(predict(self._network, jets), axis=1).reshape(-1, 2, len(FLAVOURS)))


def tag_test_jets(path: Path, model: Path, shards: JetSamples) -> None:
    """A row for each jet: its `true_flavour`, as an index into `FLAVOURS`, and its log-probabilities."""
    tagger = Tagger(model)
    labels, tags = [], []
    for flavour, paths in shards.items():
        for source in paths:
            tags.append(tagger.tag(read_events(source)["particles"]).reshape(-1, len(FLAVOURS)))
            labels.append(np.full(len(tags[-1]), FLAVOURS.index(flavour)))
    columns = dict(zip(FLAVOURS, np.concatenate(tags).T, strict=True))
    write_columns(path, {"true_flavour": np.concatenate(labels)} | columns)
