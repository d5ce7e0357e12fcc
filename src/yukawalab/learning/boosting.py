"""The dijet paper's boosted decision trees, stored as ONNX so that opening them runs no code."""

import json
from collections.abc import Sequence
from pathlib import Path

import onnx
from onnx import TensorProto, compose, helper
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from yukawalab.arrays import Floats, Mask
from yukawalab.learning.onnx_model import OnnxModel

OPSETS = {"": 18, "ai.onnx.ml": 3}


def fit_adaboost(inputs: Floats, is_signal: Mask, weights: Floats, seed: int) -> AdaBoostClassifier:
    tree = DecisionTreeClassifier(max_depth=25, min_samples_leaf=30)
    model = AdaBoostClassifier(tree, n_estimators=75, learning_rate=0.1, random_state=seed % 2**32)
    return model.fit(inputs, is_signal.astype(int), sample_weight=weights)


def save_adaboost(path: Path, model: AdaBoostClassifier, inputs: Sequence[str]) -> None:
    """Its one output, `score`, is the model's `decision_function`: a weighted vote between −2 and 2."""
    from skl2onnx import to_onnx  # slow to load, and only training needs it
    from skl2onnx.common.data_types import FloatTensorType

    stored = to_onnx(
        model,
        name="adaboost",
        initial_types=[("inputs", FloatTensorType([None, len(inputs)]))],
        options={"zipmap": False, "raw_scores": True},
        target_opset=OPSETS,
    )
    graph = stored.graph
    _, votes = graph.output  # a label, and a vote for each class
    graph.initializer.append(helper.make_tensor("signal_class", TensorProto.INT64, [1], [1]))
    graph.node.append(helper.make_node("Gather", [votes.name, "signal_class"], ["score"], axis=1))
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("score", TensorProto.FLOAT, [None, 1]))
    helper.set_model_props(stored, {"inputs": json.dumps(list(inputs))})
    path.write_bytes(stored.SerializeToString())


def merge_ensembles(path: Path, sources: Sequence[Path]) -> None:
    """One model whose score is the logistic function of the ensembles' mean vote."""
    for source in sources:
        OnnxModel(source)  # it names a damaged file
    models = [onnx.load_model_from_string(source.read_bytes()) for source in sources]
    folds = [compose.add_prefix_graph(model.graph, f"fold{number}_") for number, model in enumerate(models)]
    merged = models[0]
    graph = merged.graph
    del graph.node[:]
    del graph.initializer[:]
    for fold in folds:
        graph.node.append(helper.make_node("Identity", ["inputs"], [fold.input[0].name]))
        graph.node.extend(fold.node)
        graph.initializer.extend(fold.initializer)
    graph.node.append(helper.make_node("Mean", [fold.output[0].name for fold in folds], ["vote"]))
    graph.node.append(helper.make_node("Sigmoid", ["vote"], ["score"]))
    path.write_bytes(merged.SerializeToString())
