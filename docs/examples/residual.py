"""A method that is only a network. It judges a face by its fine detail."""

from torch import Tensor, nn
from torch.nn import functional

import fakeline


class Residual(nn.Module):
    def __init__(self, width: int = 32, input_size: int = 224) -> None:
        super().__init__()
        self.input_size = input_size  # the loader shrinks larger crops to this
        self.layers = nn.Sequential(
            nn.Conv2d(3, width, 3, stride=2),
            nn.BatchNorm2d(width),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(width, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        """B×3×S×S float32 RGB in [0, 1] to B logits. Above zero means fake."""
        return self.layers(images - functional.avg_pool2d(images, 3, 1, 1)).squeeze(1)


METHOD = fakeline.Method(network=Residual, miniature={"width": 8, "input_size": 96})
