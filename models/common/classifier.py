from collections.abc import Iterator
from typing import Any

from torch import Tensor, nn

from .backbones import load_backbone
from .inputs import Normalise, resize
from .options import Pretrained
from .precision import Float32Linear


class PooledClassifier(nn.Module):
    """A timm backbone's pooled features, dropout and one logit.

    Maps faces, float32 RGB in [0, 1], B×3×S×S, to B logits (fake = 1). A subclass changes `features`.
    """

    def __init__(
        self,
        backbone: str,
        pretrained: Pretrained,
        input_size: int,
        dropout: float,
        extra_features: int = 0,
        **backbone_options: Any,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.backbone = load_backbone(backbone, pretrained, input_size, **backbone_options)
        self.normalise = Normalise(self.backbone)
        width = self.backbone.head_hidden_size + extra_features
        self.classifier = nn.Sequential(nn.Dropout(dropout), Float32Linear(width, 1))

    def features(self, images: Tensor) -> Tensor:
        """B×D, from images in [0, 1] that already have the network's size."""
        return self.backbone(self.normalise(images))

    def forward(self, images: Tensor) -> Tensor:
        return self.classifier(self.features(resize(images, self.input_size))).squeeze(1)

    def pretrained_parameters(self) -> Iterator[nn.Parameter]:
        return self.backbone.parameters()

    def compile_targets(self) -> Iterator[nn.Module]:
        for entry in getattr(self.backbone, "blocks", ()):  # a block, or a stage of them
            yield from entry if isinstance(entry, nn.Sequential) else [entry]
