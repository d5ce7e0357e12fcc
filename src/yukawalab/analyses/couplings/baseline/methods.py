"""The paper's methods, and three variants that each change one thing."""

from yukawalab.analyses.couplings.baseline.classifiers import BoostedTrees, Convolutional, FullyConnected
from yukawalab.analyses.couplings.baseline.images import PAPER_COLOURS, PaperImages
from yukawalab.analyses.couplings.baseline.variables import M_MISS, M_RECOIL
from yukawalab.analyses.couplings.channels.channel import Channel
from yukawalab.analyses.couplings.methods.method import Method, Prominence
from yukawalab.config.dijet import DijetStudy
from yukawalab.events.variables import Variable

PAPER_LAYERS = (100, 100, 90, 90, 90, 90, 90, 90, 90)


def cuts(name: str, study: DijetStudy, channel: Channel) -> Method:
    return Method(name, cuts=channel.cuts, prominence=Prominence.ALL_FIGURES)


def bdt(name: str, study: DijetStudy, channel: Channel) -> Method:
    return Method(name, _trees(study, channel), rank=1, prominence=Prominence.ALL_FIGURES)


def fcnn(name: str, study: DijetStudy, channel: Channel) -> Method:
    return Method(
        name,
        _fully_connected(study, channel.baseline),
        rank=3,
        prominence=Prominence.ALL_FIGURES,
        is_reference=True,
        step="The paper's FCNN and tag rates",
    )


def cnn(name: str, study: DijetStudy, channel: Channel) -> Method:
    return Method(name, _convolutional(study), prominence=Prominence.ALL_FIGURES, tabulates_accuracy=True)


def bdt_after_cuts(name: str, study: DijetStudy, channel: Channel) -> Method:
    return Method(name, _trees(study, channel), channel.cuts)


def fcnn_after_cuts(name: str, study: DijetStudy, channel: Channel) -> Method:
    return Method(name, _fully_connected(study, channel.baseline), channel.cuts)


def cnn_after_cuts(name: str, study: DijetStudy, channel: Channel) -> Method:
    return Method(name, _convolutional(study), channel.cuts)


def fcnn_with_four_layers(name: str, study: DijetStudy, channel: Channel) -> Method:
    network = _fully_connected(study, channel.baseline, PAPER_LAYERS[:4])
    return Method(
        name,
        network,
        rank=2,
        prominence=Prominence.TABLES_ONLY,
        description=f"{name} has four hidden layers for the paper's nine.",
    )


def cnn_with_b_tags(name: str, study: DijetStudy, channel: Channel) -> Method:
    network = _convolutional(study, colours=4)
    return Method(
        name,
        network,
        needs_record=True,
        prominence=Prominence.TABLES_ONLY,
        tabulates_accuracy=True,
        description=f"{name} adds the b tag to the images.",
    )


def fcnn_with_recoil_mass(name: str, study: DijetStudy, channel: Channel) -> Method:
    others = [variable.name for variable in channel.baseline if variable not in (M_MISS, M_RECOIL)]
    inputs = channel.variables_named([M_RECOIL.name, *others], name)
    return Method(
        name,
        _fully_connected(study, inputs),
        rank=4,
        step="The true recoil mass",
        description=f"{name} has the true recoil mass for the paper's M_miss.",
    )


def _trees(study: DijetStudy, channel: Channel) -> BoostedTrees:
    return BoostedTrees(inputs=channel.baseline, most_events=study.sizes.bdt_events)


def _fully_connected(
    study: DijetStudy, inputs: tuple[Variable, ...], hidden: tuple[int, ...] = PAPER_LAYERS
) -> FullyConnected:
    sizes = study.sizes
    return FullyConnected(inputs=inputs, most_events=sizes.network_events, hidden=hidden, epochs=sizes.network_epochs)


def _convolutional(study: DijetStudy, colours: int = PAPER_COLOURS) -> Convolutional:
    return Convolutional(
        inputs=(),
        images=PaperImages(study.detector.b_tag),
        most_events=study.sizes.cnn_events,
        colours=colours,
        filters=study.sizes.cnn_filters,
        epochs=study.sizes.cnn_epochs,
    )
