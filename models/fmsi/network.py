from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field
from torch import Tensor, nn

from ..common.classifier import PooledClassifier
from ..common.options import Count, Pretrained, Rate, checked
from .attention import SpatialFrequencyAttention
from .spectral import FrequencyMask
from .tokens import PATCH, AmplitudePatches, FrequencyTokens, high_frequency_convolution


class FMSI(PooledClassifier):
    """Without `sfa` there is no frequency stream, so `hfc` only chooses how that stream is made."""

    @checked
    def __init__(
        self,
        *,
        pretrained: Pretrained = False,
        backbone: str = "vit_base_patch16_224.augreg2_in21k_ft_in1k",
        depth: Count | None = None,
        input_size: Annotated[int, Field(ge=2 * PATCH, multiple_of=PATCH)] = 224,
        mask_ratio: Rate = 0.3,
        mask_probability: Annotated[float, Field(ge=0, le=1)] = 0.1,
        sfa: bool = True,
        sfa_blocks: Sequence[Count] = (3, 6, 9, 12),
        hfc: bool = True,
        hfc_width: Annotated[int, Field(ge=4, multiple_of=4)] = 64,
    ) -> None:
        super().__init__(
            backbone, pretrained, input_size, dropout=0.0, family="vision_transformer", depth=depth
        )
        vit = self.backbone
        self.mask = FrequencyMask(mask_ratio, mask_probability)
        self.interactions = nn.ModuleDict()
        self.tokens: nn.Module = nn.Identity()
        if not sfa:
            return
        if not sfa_blocks or max(sfa_blocks) > len(vit.blocks):
            raise ValueError(
                f"sfa_blocks must name blocks from 1 to {len(vit.blocks)}, not {list(sfa_blocks)}"
            )
        dim, heads = vit.embed_dim, vit.blocks[0].attn.num_heads
        encoder = high_frequency_convolution(input_size, hfc_width, dim) if hfc else AmplitudePatches(dim)
        self.tokens = FrequencyTokens(encoder, input_size, dim)
        self.interactions.update({str(n): SpatialFrequencyAttention(dim, heads) for n in sorted(sfa_blocks)})

    def features(self, images: Tensor) -> Tensor:
        vit, frequency = self.backbone, self.tokens(images)
        x = vit.norm_pre(vit._pos_embed(vit.patch_embed(self.normalise(self.mask(images)))))
        for number, block in enumerate(vit.blocks, 1):
            x = block(x)
            if str(number) in self.interactions:
                x = self.interactions[str(number)](x, frequency)
        return vit.forward_head(vit.norm(x))

    def compile_targets(self) -> Iterator[nn.Module]:
        yield from super().compile_targets()
        yield from self.interactions.values()
