"""The dijet paper's convolutional network."""

from torch import Tensor, nn

from yukawalab.learning.networks import Network, dense_layers

KERNEL = 4
DENSE = (100, 100, 80, 80, 60, 60)


class ImageClassifier(Network):
    """Takes images of shape (events, rows, columns, colours), and gives two logits."""

    def __init__(self, rows: int, columns: int, colours: int, filters: int) -> None:
        super().__init__(rows=rows, columns=columns, colours=colours, filters=filters)
        convolutions = [nn.Conv2d(inputs, filters, KERNEL) for inputs in (colours, filters, filters, filters)]
        self.features = nn.Sequential()
        for number, convolution in enumerate(convolutions):
            # He's start: with Keras's, the faint images fade away in a network as narrow as the small scales'.
            nn.init.kaiming_uniform_(convolution.weight, nonlinearity="relu")
            nn.init.zeros_(convolution.get_parameter("bias"))
            self.features.extend([convolution, nn.ReLU(), *([nn.MaxPool2d(2)] if number == 2 else [])])
        height, width = ((side - 3 * (KERNEL - 1)) // 2 - (KERNEL - 1) for side in (rows, columns))
        self.head = dense_layers(filters * height * width, DENSE, 2)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(images.permute(0, 3, 1, 2)).flatten(1))
        return logits
