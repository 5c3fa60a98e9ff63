from collections.abc import Iterator
from typing import Literal

import torch
from torch import Tensor, nn

from ..common.backbones import load_backbone
from ..common.inputs import Normalise, resize
from ..common.options import Count, Pretrained, Rate, SideOf32s, checked
from ..common.precision import Float32Linear
from .frequency import DynamicFilter
from .fusion import AttentionFusion, Concatenation
from .layers import SimAM, standardise
from .multiscale import MultiscaleAttention

STRIDE = 4  # of the feature map that the stacks work on
STACK_SHARE = 0.1  # of a stack's change that reaches the trunk
Streams = Literal["both", "rgb", "frequency"]


class Stack(nn.Module):
    """Refines a B×C×side×side map of the backbone, the trunk.

    The pretrained trunk has a deviation near 24, which saturates the softmaxes and drowns what the
    streams add. So a scaled stack works on the standardised map, and its change is scaled back.
    """

    def __init__(
        self, channels: int, side: int, n_filters: int, streams: Streams, fusion: bool, scaled: bool = True
    ) -> None:
        super().__init__()
        self.scaled = scaled
        self.rgb = nn.Identity() if streams == "frequency" else MultiscaleAttention(channels)
        self.frequency = nn.Identity() if streams == "rgb" else DynamicFilter(channels, side, n_filters)
        join = AttentionFusion if fusion else Concatenation
        self.fusion = join(channels, scaled) if streams == "both" else None

    def forward(self, trunk: Tensor) -> Tensor:
        if not self.scaled:
            return self.refine(trunk)
        x, deviation = standardise(trunk, (1, 2, 3))
        return torch.addcmul(trunk, self.refine(x) - x, STACK_SHARE * deviation)

    def refine(self, x: Tensor) -> Tensor:
        rgb = self.rgb(x)
        frequency = self.frequency(rgb)
        return frequency if self.fusion is None else self.fusion(rgb, frequency)


class FAMDnet(nn.Module):
    """Aligned faces, float32 RGB in [0, 1], B×3×S×S, to B logits (fake = 1)."""

    @checked
    def __init__(
        self,
        *,
        pretrained: Pretrained = False,
        backbone: str = "efficientnet_b4.ra2_in1k",
        input_size: SideOf32s = 320,
        n_stacks: Count = 4,
        n_filters: Count = 4,
        streams: Streams = "both",
        fusion: bool = True,
        simam: bool = True,
        scaled: bool = True,
        dropout: Rate = 0.5,
        drop_path: Rate = 0.2,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.backbone = load_backbone(
            backbone, pretrained, input_size, "efficientnet", drop_path_rate=drop_path
        )
        self.normalise = Normalise(self.backbone)
        tap = next(level for level in self.backbone.feature_info if level["reduction"] == STRIDE)
        self.early_stages = tap["stage"]
        self.stacks = nn.Sequential(
            *(
                Stack(tap["num_chs"], input_size // STRIDE, n_filters, streams, fusion, scaled)
                for _ in range(n_stacks)
            )
        )
        self.simam = SimAM() if simam else nn.Identity()
        self.classifier = nn.Sequential(nn.Dropout(dropout), Float32Linear(self.backbone.num_features, 1))

    def forward(self, images: Tensor) -> Tensor:
        backbone = self.backbone
        x = backbone.bn1(backbone.conv_stem(self.normalise(resize(images, self.input_size))))
        for number, stage in enumerate(backbone.blocks, 1):
            x = stage(x)
            if number == self.early_stages:
                x = self.stacks(x.float())  # as each stack returns it, so that all share a compiled graph
        x = self.simam(backbone.bn2(backbone.conv_head(x)))
        return self.classifier(x.mean((2, 3))).squeeze(1)

    def pretrained_parameters(self) -> Iterator[nn.Parameter]:
        return self.backbone.parameters()

    def compile_targets(self) -> Iterator[nn.Module]:
        yield from self.stacks
        for stage in self.backbone.blocks:
            yield from stage
