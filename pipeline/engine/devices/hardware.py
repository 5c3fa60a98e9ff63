"""Where and how fast a network runs. None of this is part of a run's identity."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat


class Hardware(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    workers: int | None = Field(default=None, ge=1, le=256)  # loader threads; None: by the cores
    deterministic: bool = False  # the CPU always is
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    cuda_graphs: bool = True
    tune: bool | None = None  # compile, and let cuDNN search; None: on CUDA, for runs that repay the minutes
    max_batch: int | None = Field(default=None, ge=1, le=65_536)  # split larger batches even if they fit
    checkpoint_seconds: NonNegativeFloat = 300


AUTOMATIC = Hardware()
