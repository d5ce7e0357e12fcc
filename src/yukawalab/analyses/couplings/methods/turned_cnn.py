"""Our CNN. It sees the paper's images, each turned about the beam, and learns from the hard background."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from yukawalab.analyses.couplings.baseline.classifiers import Convolutional
from yukawalab.analyses.couplings.baseline.images import COLUMNS, ETA_EDGES, PAPER_COLOURS, PaperImages
from yukawalab.analyses.couplings.channels.channel import Channel
from yukawalab.analyses.couplings.methods.method import Method
from yukawalab.arrays import Floats
from yukawalab.config.dijet import DijetStudy

if TYPE_CHECKING:
    from yukawalab.learning.networks import Network

ROW_SINES = 1 / np.cosh((ETA_EDGES[:-1] + ETA_EDGES[1:]) / 2)  # sin θ in the middle of each row


@dataclass(frozen=True, kw_only=True)
class TurnedConvolutional(Convolutional):
    def network(self, scales: list[float]) -> Network:
        from yukawalab.learning.convolutional import TurnedImageClassifier

        return TurnedImageClassifier(ROW_SINES.tolist(), COLUMNS, self.colours, self.filters, scales)

    def choose_events(self, signal: Floats, background: Floats, rng: np.random.Generator) -> Floats:
        """Each simulated event counts alike. The importance sampling has made most of the background hard."""
        return super().choose_events(np.sign(signal), np.sign(background), rng)

    def plotted_weights(self, chosen: Floats, cross_sections: Floats) -> Floats:
        return np.abs(chosen) * cross_sections


def turned_cnn(name: str, study: DijetStudy, channel: Channel) -> Method:
    network = TurnedConvolutional(
        inputs=(),
        images=PaperImages(study.detector.b_tag),
        most_events=study.sizes.cnn_events,
        colours=PAPER_COLOURS,
        filters=study.sizes.cnn_filters,
        epochs=study.sizes.cnn_epochs,
    )
    description = f"{name} turns each image until the missing p_T points one way, and learns from the hard background."
    return Method(name, network, description=description)
