"""Spatial-frequency attention. Tokens are B×N×D."""

from torch import Tensor, nn
from torch.nn import functional

# Of each branch's output that reaches the tokens. ViT-B's have a deviation of 0.3 after three blocks,
# which a whole branch would drown at the start, or within a few steps if it started at zero.
BRANCH_SHARE = 1 / 8


class CrossAttention(nn.Module):
    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(dim, dim)
        self.key_value = nn.Linear(dim, 2 * dim)
        self.project = nn.Linear(dim, dim)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        q = self.query(tokens).unflatten(2, (self.heads, -1)).transpose(1, 2)
        k, v = self.key_value(context).unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()
        return self.project(functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))


class SpatialFrequencyAttention(nn.Module):
    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.spatial_norm, self.frequency_norm, self.mixed_norm = (nn.LayerNorm(dim) for _ in range(3))
        self.to_frequency = CrossAttention(dim, heads)
        self.to_spatial = CrossAttention(dim, heads)
        self.mlp = nn.Sequential(
            nn.LayerNorm(dim), nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim)
        )

    def forward(self, x: Tensor, frequency: Tensor) -> Tensor:
        spatial = self.spatial_norm(x)
        x = x.add(self.to_frequency(spatial, self.frequency_norm(frequency)), alpha=BRANCH_SHARE)
        x = x.add(self.to_spatial(self.mixed_norm(x), spatial), alpha=BRANCH_SHARE)
        return x.add(self.mlp(x), alpha=BRANCH_SHARE)
