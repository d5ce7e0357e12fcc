"""The jet tagger: trained and tested on its own ννH events, then applied to the study's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from scipy.special import log_softmax

from yukawalab.arrays import Floats
from yukawalab.events.schema import Particles
from yukawalab.events.shards import count_rows, read_events, write_columns
from yukawalab.learning.networks import read_notes
from yukawalab.learning.particle_transformer import ParticleTransformer
from yukawalab.learning.training import Recipe, RowSubset, Samples, batch_for, cross_entropy, predict, train
from yukawalab.tagging.flavours import FLAVOURS
from yukawalab.tagging.inputs import INPUTS, MOST_PARTICLES, jet_inputs

JetSamples = Mapping[str, Sequence[Path]]  # the shards of each flavour
VALIDATION_EVERY = 100  # events
STEPS = 10_000


def train_tagger(
    path: Path, shards: JetSamples, field_tesla: float, width: int, layers: int, epochs: int, seed: int
) -> None:
    sources = [(FLAVOURS.index(flavour), source) for flavour, paths in shards.items() for source in paths]
    sizes = [2 * count_rows(source) for _, source in sources]
    labels = np.repeat([label for label, _ in sources], sizes)
    weights = 1 / np.bincount(labels)[labels]  # equal priors
    with TemporaryFile(dir=path.parent) as file:  # mapped, since the largest samples do not fit in memory
        jets = np.memmap(file, np.float16, "w+", shape=(len(labels), MOST_PARTICLES, len(INPUTS)))
        for part, (_, source) in zip(np.split(jets, np.cumsum(sizes)[:-1]), sources, strict=True):
            part[:] = jet_inputs(read_events(source)["particles"], field_tesla).reshape(part.shape)
        is_validation = np.arange(len(labels)) // 2 % VALIDATION_EVERY == 0
        training, validation = (
            Samples(RowSubset(np.asarray(jets), rows), labels[rows], weights[rows])
            for rows in (np.flatnonzero(~is_validation), np.flatnonzero(is_validation))
        )

        def build() -> ParticleTransformer:
            network = ParticleTransformer(INPUTS, FLAVOURS, width, layers)
            particles = training.inputs[np.arange(0, len(training.inputs), 1 + len(labels) // 20_000)]
            network.standardise.fit(particles[particles[..., 0] > 0])
            return network

        batch = batch_for(epochs * len(labels), STEPS)
        recipe = Recipe(epochs, batch, learning_rate=5e-3, optimiser="muon", one_cycle=True, weight_decay=0.05)
        network, history = train(build, cross_entropy, training, validation, recipe, seed)
    network.save(path, history=history, field_tesla=field_tesla)


class Tagger:
    def __init__(self, model: Path) -> None:
        self._network, self._field_tesla = ParticleTransformer.load(model), read_notes(model)["field_tesla"]

    def tag(self, particles: Particles) -> Floats:
        """Log-probabilities at equal priors, of shape (events, 2, FLAVOURS)."""
        jets = jet_inputs(particles, self._field_tesla).reshape(-1, MOST_PARTICLES, len(INPUTS))
        return np.asarray(log_softmax(predict(self._network, jets), axis=1).reshape(-1, 2, len(FLAVOURS)))


def tag_test_jets(path: Path, model: Path, shards: JetSamples) -> None:
    """A row for each jet: its `true_flavour`, as a place in `FLAVOURS`, and its log-probabilities."""
    tagger = Tagger(model)
    labels, tags = [], []
    for flavour, paths in shards.items():
        for source in paths:
            tags.append(tagger.tag(read_events(source)["particles"]).reshape(-1, len(FLAVOURS)))
            labels.append(np.full(len(tags[-1]), FLAVOURS.index(flavour)))
    columns = dict(zip(FLAVOURS, np.concatenate(tags).T, strict=True))
    write_columns(path, {"true_flavour": np.concatenate(labels)} | columns)
