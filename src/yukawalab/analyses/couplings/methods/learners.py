"""The classifiers of the study: what each one sees, and how it is built and trained."""

from dataclasses import dataclass, replace
from typing import Literal

from yukawalab.analyses.couplings.baseline.variables import PAPER_VARIABLES
from yukawalab.config.dijet import DijetSizes
from yukawalab.learning.training import Recipe

PAPER_LAYERS = (100, 100, *[90] * 7)
EVENT_MODEL = "event-model"
TAGGER_FILE = "models/tagger.safetensors"
WORKSPACE_FILE = "workspace.json"


@dataclass(frozen=True)
class Learner:
    model: Literal["bdt", "perceptron", "cnn", "cascade"]
    events: int  # at most, for training
    recipe: Recipe | None = None
    variables: tuple[str, ...] | None = PAPER_VARIABLES  # None: all that are measured
    hidden: tuple[int, ...] = ()
    epochs: int = 0  # of a model that has its own recipe
    colours: int = 0
    filters: int = 0
    after_cuts: bool = False


def model_file(method: str, fold: int) -> str:
    """Within a run directory."""
    return f"models/{method}.{fold}{'.onnx' if method.endswith('bdt') else '.safetensors'}"


def learner_of(method: str, sizes: DijetSizes) -> Learner:
    """For any method but the cuts."""
    # The paper's Adam, but in large batches with an annealed rate, for speed
    fcnn_recipe = Recipe(sizes.network_epochs, 512, learning_rate=3e-3, one_cycle=True)
    fcnn = Learner("perceptron", sizes.network_events, fcnn_recipe, hidden=PAPER_LAYERS)
    cnn_recipe = Recipe(sizes.cnn_epochs, 64, learning_rate=0.3, optimiser="adadelta")
    cnn = Learner("cnn", sizes.cnn_events, cnn_recipe, variables=(), colours=3, filters=sizes.cnn_filters)
    learners = {
        "bdt": Learner("bdt", sizes.bdt_events),
        "fcnn": fcnn,
        "cnn": cnn,
        "fcnn-4-layers": replace(fcnn, hidden=PAPER_LAYERS[:4]),
        "cnn-4-colours": replace(cnn, colours=4),
        "fcnn-recoil": replace(fcnn, variables=("m_recoil", *PAPER_VARIABLES[1:])),
        "best": Learner("cascade", sizes.network_events, variables=None, epochs=sizes.network_epochs),
    }
    return replace(learners[method.removeprefix("cuts+")], after_cuts=method.startswith("cuts+"))
