"""Networks on images of shape (events, rows, columns, colours). Each gives two logits."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from yukawalab.learning.networks import Network, dense_layers

KERNEL = 4
DENSE = (100, 100, 80, 80, 60, 60)


class ScaleColours(nn.Module):
    """Multiplies each colour by its factor, and puts the colours first, as convolutions take them."""

    factors: Tensor

    def __init__(self, factors: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("factors", torch.tensor(factors)[:, None, None], persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 3, 1, 2) * self.factors


class RandomTurn(nn.Module):
    """In training, turns a batch about the beam by whole columns, and mirrors every other one in the azimuth.

    Each such image is as likely as the one that was simulated. They keep a network from learning its events by heart.
    """

    def forward(self, images: Tensor) -> Tensor:
        if not self.training:
            return images
        turned = images.roll(int(torch.randint(images.shape[2], ())), dims=2)
        return turned.flip(2) if torch.rand(()) < 0.5 else turned


class ImageClassifier(Network):
    """The dijet paper's network. Without `scales`, it takes the colours as they are."""

    def __init__(
        self, rows: int, columns: int, colours: int, filters: int, scales: Sequence[float] | None = None
    ) -> None:
        scales = list(scales or [1.0] * colours)
        super().__init__(rows=rows, columns=columns, colours=colours, filters=filters, scales=scales)
        self.prepare = nn.Sequential(RandomTurn(), ScaleColours(scales))
        convolutions = [nn.Conv2d(inputs, filters, KERNEL) for inputs in (colours, filters, filters, filters)]
        self.features = nn.Sequential()
        for number, convolution in enumerate(convolutions):
            self.features.extend(_rectified(convolution))
            if number == 2:
                self.features.append(nn.MaxPool2d(2))
        height, width = ((side - 3 * (KERNEL - 1)) // 2 - (KERNEL - 1) for side in (rows, columns))
        self.head = dense_layers(filters * height * width, DENSE, 2)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(self.prepare(images)).flatten(1))
        return logits


class Turn(nn.Module):
    """Turns each image about the beam by whole columns, until its visible p_T points at the middle column.

    The first colour is the momentum, the columns cover the azimuth, and `sines` has sin θ for each row. The missing
    p_T then points at the seam of the image, where the fewest particles are.
    """

    sines: Tensor
    projection: Tensor
    from_middle: Tensor

    def __init__(self, sines: Sequence[float], columns: int) -> None:
        super().__init__()
        # In double precision, so that rounding does not decide between two columns
        azimuth = torch.arange(columns, dtype=torch.float64) * (2 * math.pi / columns)
        self.register_buffer("sines", torch.tensor(sines, dtype=torch.float64), persistent=False)
        self.register_buffer("projection", torch.cos(azimuth[:, None] - azimuth), persistent=False)
        self.register_buffer("from_middle", torch.arange(columns) - columns // 2, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        p_t_by_column = self.sines @ images[..., 0].double()
        direction = (p_t_by_column @ self.projection).argmax(dim=1, keepdim=True)
        columns = len(self.from_middle)
        sources = (direction + self.from_middle + columns) % columns
        return images.gather(2, sources[:, None, :, None].expand_as(images))


class TurnedImageClassifier(Network):
    """Turns the image first. Each convolution halves its sides, which makes it far cheaper than the paper's."""

    def __init__(
        self, sines: Sequence[float], columns: int, colours: int, filters: int, scales: Sequence[float]
    ) -> None:
        super().__init__(sines=list(sines), columns=columns, colours=colours, filters=filters, scales=list(scales))
        self.features = nn.Sequential(RandomTurn(), Turn(sines, columns), ScaleColours(scales))
        height = len(sines)
        width = columns
        channels = colours
        for outputs in (2 * filters, 4 * filters, 4 * filters):
            self.features.extend(_rectified(nn.Conv2d(channels, outputs, KERNEL, stride=2, padding=1)))
            height //= 2
            width //= 2
            channels = outputs
        self.head = dense_layers(channels * height * width, DENSE[:2], 2)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(images).flatten(1))
        return logits


def _rectified(convolution: nn.Conv2d) -> list[nn.Module]:
    # He's start: with Keras's, the images fade away in a network as narrow as the small scales'.
    nn.init.kaiming_uniform_(convolution.weight, nonlinearity="relu")
    nn.init.zeros_(convolution.get_parameter("bias"))
    return [convolution, nn.ReLU()]
