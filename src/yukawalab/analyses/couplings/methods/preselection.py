"""Our preselection: a cascade of two networks on all the measured variables of the channel."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from yukawalab.analyses.couplings.channels.channel import Channel
from yukawalab.analyses.couplings.methods.method import Classifier, Method, Prominence
from yukawalab.arrays import Floats
from yukawalab.config.dijet import DijetStudy

if TYPE_CHECKING:
    from yukawalab.analyses.couplings.methods.folds import TrainingEvents

BYTES_PER_TRAINING_EVENT = 1000


@dataclass(frozen=True, kw_only=True)
class CascadeOfNetworks(Classifier):
    epochs: int
    floors: Mapping[str, float]

    def fit(self, path: Path, events: TrainingEvents, weights: Floats, seed: int) -> None:
        from yukawalab.analyses.couplings.files.dataset import BACKGROUND
        from yukawalab.analyses.couplings.methods.process_training import train_cascade

        processes, classes = events.data.true_processes()
        groups = (classes != BACKGROUND).astype(int).tolist()
        training, validation = events.samples(processes, weights)
        network, history = train_cascade(self.inputs, groups, self.floors, training, validation, self.epochs, seed)
        network.save(path, history=history)

    def sample_bytes(self, events: float) -> float:
        return BYTES_PER_TRAINING_EVENT * min(events, self.most_events)


def preselection(name: str, study: DijetStudy, channel: Channel) -> Method:
    cascade = CascadeOfNetworks(
        inputs=channel.measured,
        most_events=study.sizes.network_events,
        epochs=study.sizes.network_epochs,
        floors=channel.floors,
    )
    return Method(name, cascade, rank=5, prominence=Prominence.ALL_FIGURES)
