import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from yukawalab.learning.boosting import fit_adaboost, merge_ensembles, save_adaboost
from yukawalab.learning.networks import Perceptron
from yukawalab.learning.onnx_model import OnnxModel
from yukawalab.learning.particle_transformer import GROUP, ParticleTransformer
from yukawalab.learning.process_network import Cascade, ProcessNetwork
from yukawalab.learning.thinning import thin
from yukawalab.learning.training import Recipe, Samples, cross_entropy, predict, train


def trained(samples, seed):
    recipe = Recipe(30, 100, learning_rate=0.02, one_cycle=True)
    return train(lambda: Perceptron(["x"], [8], 2), cross_entropy, samples, samples, recipe, seed)[0]


def test_negative_weights_count_in_training():
    # Net weights are 3 − 2 for the first class and 3 for the second.
    classes, weights = np.tile([0, 0, 1], 300), np.tile([3.0, -2.0, 3.0], 300)
    network = trained(Samples(np.ones((900, 1)), classes, weights), seed=1)
    assert softmax(predict(network, np.ones((1, 1))))[0, 1] == pytest.approx(0.75, abs=0.02)


def test_the_seed_fixes_a_training_and_the_file_keeps_it(tmp_path):
    inputs = np.random.default_rng(1).normal(size=(200, 1))
    first, again, other = (trained(Samples(inputs, (inputs[:, 0] > 0) * 1), seed) for seed in (1, 1, 2))
    first.save(tmp_path / "model")
    assert (predict(Perceptron.load(tmp_path / "model"), inputs) == predict(again, inputs)).all()
    assert (predict(other, inputs) != predict(again, inputs)).any()


@pytest.mark.parametrize("noise", [0, 1])  # without noise, boosting stops after one tree
def test_the_stored_trees_vote_as_scikit_learn_does(tmp_path, noise):
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(600, 3)).astype(np.float32)
    paths = [tmp_path / "first.onnx", tmp_path / "second.onnx"]
    votes = []
    for column, path in enumerate(paths):
        model = fit_adaboost(inputs, inputs[:, column] + noise * rng.normal(size=600) > 0, rng.random(600), seed=1)
        save_adaboost(path, model, "abc")
        # Single precision must not move an event across a split.
        at_splits = np.concatenate([inputs, np.float32(model[0].tree_.threshold)[:, None].repeat(3, axis=1)])
        assert OnnxModel(path)(at_splits)[:, 0] == pytest.approx(model.decision_function(at_splits), abs=1e-5)
        votes.append(model.decision_function(inputs))
    merge_ensembles(tmp_path / "merged.onnx", paths)
    merged = OnnxModel(tmp_path / "merged.onnx")
    assert merged(inputs)[:, 0] == pytest.approx(expit(np.mean(votes, axis=0)), abs=1e-5)
    assert merged.inputs == ["a", "b", "c"]


@given(st.permutations(range(7)))
def test_the_tagger_ignores_order_and_padding(order):
    torch.manual_seed(1)
    network = ParticleTransformer("abcd", "xyz", 16, 2)
    jets = np.random.default_rng(1).normal(size=(3, 7, 4))
    jets[..., 0] = np.arange(7) < 5
    assert predict(network, jets[:, order]) == pytest.approx(predict(network, jets[:, :5]), abs=1e-4)


def test_thinning_keeps_the_sum():
    rng = np.random.default_rng(1)
    weights = rng.lognormal(size=100_000) * rng.choice([1, 1, 1, -1], 100_000)
    thinned = thin(weights, 30_000, rng)
    assert np.count_nonzero(thinned) == pytest.approx(30_000, rel=0.02)
    assert abs(thinned.sum() - weights.sum()) < 3 * np.sqrt(np.square(thinned - weights).sum())


@given(st.integers(0, 1000))
def test_a_jets_tag_does_not_depend_on_its_batch(seed):
    torch.manual_seed(1)
    network, rng = ParticleTransformer("abcd", "xyz", 16, 1), np.random.default_rng(seed)
    jets = rng.normal(size=(3 * GROUP, 7, 4))
    jets[..., 0] = rng.random((3 * GROUP, 7)) < 0.3
    apart = np.concatenate([predict(network, part) for part in np.split(jets, 3)])
    assert predict(network, jets) == pytest.approx(apart, abs=1e-4)


def process_network(groups):
    return ProcessNetwork("abc", ["linear", "log", "cosine"], groups, [8], dropout=0.1)


def test_a_groups_probability_is_the_sum_of_its_processes():
    network, inputs = process_network([1, 0, 1, 1]), np.array([[-3.0, 0.0, 1.0], [2.0, 50.0, -1.0], [0.0, 1.0, 0.3]])
    processes = softmax(predict(network.processes, inputs), axis=1)
    assert softmax(predict(network, inputs), axis=1)[:, 1] == pytest.approx(processes[:, [0, 2, 3]].sum(axis=1))


def test_a_stored_cascade_asks_its_second_network_only_above_the_threshold_and_floors(tmp_path):
    torch.manual_seed(1)
    first, second = process_network([0, 1]), process_network([1, 0, 0])
    inputs = np.random.default_rng(1).uniform(-1, 1, (50, 3)).astype(np.float32)
    second.fit(inputs)
    rough, fine = (np.diff(predict(network, inputs))[:, 0] for network in (first, second))
    threshold = float(np.median(rough))
    Cascade.of(first, second, threshold, {"b": -0.5}).save(tmp_path / "model")
    scores = np.diff(predict(Cascade.load(tmp_path / "model"), inputs))[:, 0]
    is_kept = inputs[:, 1] >= -0.5
    assert scores[is_kept] == pytest.approx(np.where(rough > threshold, fine, rough)[is_kept])
    assert scores[~is_kept].max() < -20


def test_rounding_errors_of_a_constant_input_are_not_magnified():
    inputs = np.random.default_rng(1).normal(0, [5.0, 1e-13], (100, 2)).astype(np.float32)
    network = Perceptron(["momentum", "zero by construction"], [4], 1)
    network.standardise.fit(inputs)
    assert network.standardise(torch.as_tensor(inputs)).std(dim=0).tolist() == pytest.approx([1, 0], abs=0.01)
