"""The dijet paper's boosted decision trees, stored as ONNX so that opening them runs no code."""

import copy
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from yukawalab.arrays import Floats, Mask
from yukawalab.learning.onnx_model import OnnxModel

ONNX_IR_VERSION = 9


def fit_adaboost(inputs: Floats, is_signal: Mask, weights: Floats, seed: int) -> AdaBoostClassifier:
    tree = DecisionTreeClassifier(max_depth=25, min_samples_leaf=30)
    model = AdaBoostClassifier(tree, n_estimators=75, learning_rate=0.1, random_state=seed % 2**32)
    return model.fit(inputs, is_signal, sample_weight=weights)


def save_adaboost(path: Path, model: AdaBoostClassifier, inputs: Sequence[str]) -> None:
    """One tree ensemble whose output is the model's `decision_function`: a weighted vote between −2 and 2."""
    columns: dict[str, list[float | int | str]] = {}
    for number, (estimator, vote) in enumerate(zip(model.estimators_, model.estimator_weights_, strict=False)):
        tree = estimator.tree_
        is_leaf, nodes = tree.children_left < 0, np.arange(tree.node_count)
        votes = (2 * tree.value[is_leaf, 0].argmax(axis=1) - 1) * 2 * vote / model.estimator_weights_.sum()
        # Rounded down, a float32 threshold splits float32 inputs just as the float64 one does.
        thresholds = tree.threshold.astype(np.float32)
        thresholds = np.where(thresholds > tree.threshold, np.nextafter(thresholds, -np.inf), thresholds)
        for name, values in {
            "nodes_treeids": np.full_like(nodes, number),
            "nodes_nodeids": nodes,
            "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
            "nodes_featureids": np.maximum(tree.feature, 0),
            "nodes_values": thresholds,
            "nodes_truenodeids": np.maximum(tree.children_left, 0),
            "nodes_falsenodeids": np.maximum(tree.children_right, 0),
            "target_treeids": np.full(is_leaf.sum(), number),
            "target_nodeids": nodes[is_leaf],
            "target_ids": np.zeros(is_leaf.sum(), int),
            "target_weights": votes,
        }.items():
            columns.setdefault(name, []).extend(values.tolist())
    graph = helper.make_graph(
        [
            helper.make_node(
                "TreeEnsembleRegressor",
                ["inputs"],
                ["score"],
                None,
                None,
                "ai.onnx.ml",
                None,
                n_targets=1,
                **columns,
            )
        ],
        "adaboost",
        [helper.make_tensor_value_info("inputs", TensorProto.FLOAT, [None, len(inputs)])],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, [None, 1])],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    stored = helper.make_model(graph, opset_imports=opsets, ir_version=ONNX_IR_VERSION)
    helper.set_model_props(stored, {"inputs": json.dumps(list(inputs))})
    path.write_bytes(stored.SerializeToString())


def merge_ensembles(path: Path, sources: Sequence[Path]) -> None:
    """One model whose score is the logistic function of the ensembles' mean vote."""
    for source in sources:
        OnnxModel(source)  # it names a damaged file
    models = [onnx.load_model_from_string(source.read_bytes()) for source in sources]
    votes = [f"vote_{number}" for number in range(len(models))]
    ensembles = [copy.deepcopy(model.graph.node[0]) for model in models]
    for ensemble, vote in zip(ensembles, votes, strict=True):
        ensemble.output[:] = [vote]
    graph = models[0].graph
    del graph.node[:]
    graph.node.extend(
        [
            *ensembles,
            helper.make_node("Mean", votes, ["vote"]),
            helper.make_node("Sigmoid", ["vote"], ["score"]),
        ]
    )
    path.write_bytes(models[0].SerializeToString())
