"""The dijet paper's boosted decision trees, stored as ONNX so that opening them runs no code."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, compose, helper
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from yukawalab.arrays import Floats, Mask
from yukawalab.learning.onnx_model import OnnxModel

OPSETS = {"": 18, "ai.onnx.ml": 3}
IR_VERSION = 9


def fit_adaboost(inputs: Floats, is_signal: Mask, weights: Floats, seed: int) -> AdaBoostClassifier:
    tree = DecisionTreeClassifier(max_depth=25, min_samples_leaf=30)
    model = AdaBoostClassifier(tree, n_estimators=75, learning_rate=0.1, random_state=seed % 2**32)
    return model.fit(inputs, is_signal.astype(int), sample_weight=weights)


def save_adaboost(path: Path, model: AdaBoostClassifier, inputs: Sequence[str]) -> None:
    """Its one output, `score`, is the model's `decision_function`: a weighted vote between −2 and 2.

    skl2onnx would do this, but it cannot be imported beside scikit-learn 1.10.
    """
    votes = 2 * model.estimator_weights_ / model.estimator_weights_.sum()
    trees = [_tree_attributes(number, each.tree_, votes[number]) for number, each in enumerate(model.estimators_)]
    attributes = {name: np.concatenate([tree[name] for tree in trees]).tolist() for name in trees[0]}
    ensemble = helper.make_node(
        "TreeEnsembleRegressor", ["inputs"], ["score"], domain="ai.onnx.ml", n_targets=1, **attributes
    )
    graph = helper.make_graph(
        [ensemble],
        "adaboost",
        [helper.make_tensor_value_info("inputs", TensorProto.FLOAT, [None, len(inputs)])],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, [None, 1])],
    )
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    stored = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    helper.set_model_props(stored, {"inputs": json.dumps(list(inputs))})
    path.write_bytes(stored.SerializeToString())


def _tree_attributes(number: int, tree: Any, vote: float) -> dict[str, NDArray[Any]]:
    """One tree's part of each of the ensemble's attributes. A leaf gives +`vote` for signal, and −`vote` otherwise."""
    nodes = np.arange(tree.node_count)
    is_leaf = tree.children_left < 0
    leaves = nodes[is_leaf]
    says_signal = tree.value[leaves, 0].argmax(axis=1) == 1
    # Rounded down, a float32 threshold splits float32 inputs just as the float64 one does.
    thresholds = tree.threshold.astype(np.float32)
    thresholds = np.where(thresholds > tree.threshold, np.nextafter(thresholds, -np.inf), thresholds)
    return {
        "nodes_treeids": np.full_like(nodes, number),
        "nodes_nodeids": nodes,
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_featureids": np.maximum(tree.feature, 0),
        "nodes_values": thresholds,
        "nodes_truenodeids": np.maximum(tree.children_left, 0),
        "nodes_falsenodeids": np.maximum(tree.children_right, 0),
        "target_treeids": np.full_like(leaves, number),
        "target_nodeids": leaves,
        "target_ids": np.zeros_like(leaves),
        "target_weights": np.where(says_signal, vote, -vote),
    }


def merge_ensembles(path: Path, sources: Sequence[Path]) -> None:
    """One model whose score is the logistic function of the ensembles' mean vote."""
    for source in sources:
        OnnxModel(source)  # it names a damaged file
    models = [onnx.load_model_from_string(source.read_bytes()) for source in sources]
    folds = [compose.add_prefix_graph(model.graph, f"fold{number}_") for number, model in enumerate(models)]
    merged = models[0]
    graph = merged.graph
    del graph.node[:]
    for fold in folds:
        graph.node.append(helper.make_node("Identity", ["inputs"], [fold.input[0].name]))
        graph.node.extend(fold.node)
    graph.node.append(helper.make_node("Mean", [fold.output[0].name for fold in folds], ["vote"]))
    graph.node.append(helper.make_node("Sigmoid", ["vote"], ["score"]))
    path.write_bytes(merged.SerializeToString())
