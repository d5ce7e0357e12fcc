import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from yukawalab.learning.convolutional import ImageClassifier, RandomTurn, Turn, TurnedImageClassifier

ROWS, COLUMNS, COLOURS = 33, 36, 3
SINES = np.sin(np.linspace(0.1, np.pi - 0.1, ROWS)).tolist()


def sparse_images(seed, events=4):
    rng = np.random.default_rng(seed)
    shape = (events, ROWS, COLUMNS, COLOURS)
    return torch.tensor(rng.exponential(1, shape) * (rng.random(shape) < 0.03), dtype=torch.float32)


@given(st.integers(0, 1000), st.integers(1, COLUMNS - 1))
def test_the_turned_network_does_not_see_a_turn_about_the_beam(seed, columns):
    torch.manual_seed(seed)
    network = TurnedImageClassifier(SINES, COLUMNS, COLOURS, 2, [1.0] * COLOURS).eval()
    images = sparse_images(seed)
    assert torch.equal(network(images), network(images.roll(columns, dims=2)))
    assert not torch.equal(network(images), network(images.flip(1)))


def test_the_transverse_momentum_ends_up_in_the_middle():
    image = torch.zeros(1, ROWS, COLUMNS, COLOURS)
    image[0, ROWS // 2, 5, 0] = 1.0
    image[0, 0, 23, 0] = 3.0  # more momentum, but near the beam
    assert Turn(SINES, COLUMNS)(image)[0, ROWS // 2, COLUMNS // 2, 0] == 1


def test_images_are_turned_at_random_only_in_training():
    torch.manual_seed(1)
    images = sparse_images(1)
    turned = RandomTurn()(images)
    assert not torch.equal(turned, images)
    assert torch.equal(turned.sort(dim=2).values, images.sort(dim=2).values)
    assert torch.equal(RandomTurn().eval()(images), images)


def test_a_stored_network_keeps_its_scales(tmp_path):
    scales = [20.0, 1.0, 3.0]
    scaled, plain = ImageClassifier(ROWS, COLUMNS, COLOURS, 4, scales), ImageClassifier(ROWS, COLUMNS, COLOURS, 4)
    plain.load_state_dict(scaled.state_dict())
    scaled.save(tmp_path / "cnn")
    images = sparse_images(2)
    stored = ImageClassifier.load(tmp_path / "cnn")
    torch.testing.assert_close(stored(images), plain.eval()(images * torch.tensor(scales)))
