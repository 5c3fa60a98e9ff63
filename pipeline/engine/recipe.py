"""Training hyperparameters. Durations are fractions of the run, so that they scale with `epochs`."""

import math
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    model_validator,
)

from ..preprocess.degradations.strengths import RANGES

Share = Annotated[float, Field(ge=0, le=1)]
Epochs = Annotated[int, Field(ge=1, le=10_000)]
BatchSize = Annotated[int, Field(ge=1, le=65_536)]
Images = Annotated[int, Field(ge=1, le=100_000_000)]
BelowOne = Annotated[float, Field(ge=0, lt=1)]
Quality = Annotated[int, Field(ge=RANGES["jpeg"][0], le=RANGES["jpeg"][1])]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    epochs: Epochs
    batch_size: BatchSize
    accumulate: int = Field(default=1, ge=1, le=1024)  # batches per optimiser step
    images_per_epoch: Images | None = None  # None: as many as there are rows
    balanced: bool = False  # real and fake alternate within every batch

    optimiser: Literal["adam", "adamw", "sgd"] = "adam"
    learning_rate: PositiveFloat
    pretrained_rate_share: Share = 1.0  # scales the rate of the network's `pretrained_parameters()`
    momentum: BelowOne = 0.9  # Nesterov's for SGD, beta 1 for Adam
    weight_decay: NonNegativeFloat = 0.0  # never on biases or normalisation
    sum_gradients: bool = False  # over a step's images, rather than averaging them
    clip_norm: PositiveFloat | None = None
    ema_decay: BelowOne = 0.0  # above 0, the moving average of the weights is validated and kept
    whiten: bool = False  # start the first convolution on decorrelated patches; not for pretrained weights
    batch_norm_momentum: Share | None = None  # None: the network's own, which lags too far in a short run

    schedule: Literal["constant", "step", "linear", "cosine", "plateau"] = "constant"
    warmup_share: BelowOne = 0.0
    rate_factor: Share = 0.0  # step, plateau: each drop multiplies by it; linear, cosine: they end at it
    rate_stages: Epochs = 1  # step: the number of equally long stages
    patience_share: Share = 0.1  # plateau: how long validation loss may stall
    snapshot_shares: tuple[Share, ...] = ()  # also keep the weights at these points, as epoch_N.safetensors

    # Augmentation. Each strength is the maximum of a random draw, in the units of the degradations.
    flip_probability: Share = 0.0
    jpeg_probability: Share = 0.0
    jpeg_min_quality: Quality = 65
    jpeg_max_quality: Quality = 80
    degrade_probability: Share = 0.5  # of each of the next five whose strength is set
    contrast: Share = 0.0
    exposure: float = Field(default=0.0, ge=0, le=RANGES["exposure"][1])
    blur: float = Field(default=0.0, ge=0, le=RANGES["blur"][1])
    downscale: float = Field(default=1.0, ge=1, le=RANGES["downscale"][1])
    noise: float = Field(default=0.0, ge=0, le=RANGES["noise"][1])
    hue: Share = 0.0
    saturation: Share = 0.0
    value: Share = 0.0
    shift: Share = 0.0  # of the image's side
    scale: BelowOne = 0.0  # this and mosaic are for box detectors
    mosaic_share: Share = 0.0  # the fraction of the run, from its start, that uses mosaic

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.jpeg_min_quality > self.jpeg_max_quality:
            raise ValueError("jpeg_min_quality is above jpeg_max_quality")
        if self.balanced and self.batch_size % 2:
            raise ValueError("balanced batches need an even batch_size")
        if self.schedule in ("step", "plateau") and not self.rate_factor:
            raise ValueError(f"a {self.schedule} schedule needs a rate_factor above 0")
        return self

    @property
    def images_per_step(self) -> int:
        return self.batch_size * self.accumulate

    def steps_per_epoch(self, rows: int) -> int:
        return math.ceil((self.images_per_epoch or rows) / self.images_per_step)
