"""The settings of each detector's network and training. None takes the profile's value.

The options that a table varies have their published values here, so that a row with those values
is known to be the same run as the plain detector.
"""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, create_model

from ..protocols.tables import DETECTORS
from ..engine.recipe import BatchSize, Epochs, Images, Recipe
from ..core.section import AnyCase, FrameCount, Section, Share

BOXES_ONLY = ("scale", "mosaic_share")
Blocks = Annotated[int, Field(ge=1, le=128)]
Channels = Annotated[int, Field(ge=1, le=8192)]


class Famdnet(Section):
    n_filters: int = Field(default=4, ge=1, le=64)
    streams: Annotated[Literal["both", "rgb", "frequency"], AnyCase] = "both"
    fusion: bool = True
    simam: bool = True
    n_stacks: Blocks | None = None
    backbone: str | None = None
    input_size: int | None = Field(default=None, ge=64, le=1024, multiple_of=32)
    dropout: Share | None = None
    drop_path: Share | None = None
    pretrained: bool | str | None = None


class Fmsi(Section):
    sfa: bool = True
    hfc: bool = True
    mask_ratio: Share = 0.3
    mask_probability: float | None = Field(default=None, ge=0, le=1)
    sfa_blocks: list[Blocks] | None = None
    hfc_width: Channels | None = None
    backbone: str | None = None
    depth: Blocks | None = None
    input_size: int | None = Field(default=None, ge=32, le=1024, multiple_of=16)
    pretrained: bool | str | None = None


class Yolov9Arc(Section):
    akconv: bool | None = None
    cbam: bool | None = None
    auxiliary: bool | None = None
    width: float | None = Field(default=None, gt=0, le=8)
    input_size: int | None = Field(default=None, ge=64, le=1280, multiple_of=32)


class Spectranet(Section):
    fourier: bool = False
    fourier_width: Channels | None = None
    backbone: str | None = None
    input_size: int | None = Field(default=None, ge=32, le=1024)
    dropout: Share | None = None
    pretrained: bool | str | None = None


class Frames(Section):
    """How many frames a protocol draws."""

    frames_per_video: FrameCount | None = None
    every: FrameCount | None = None
    train_frames: tuple[Images, Images] | None = None  # at most so many real, and so many fake
    test_frames: tuple[Images, Images] | None = None  # the same for validation, and for testing


def _protocol(name: str) -> Any:
    fixed = {"snapshot_shares", *(() if name == "yolov9_arc" else BOXES_ONLY)}
    fields: dict[str, Any] = {
        key: (field.rebuild_annotation() | None, None)
        for key, field in Recipe.model_fields.items()
        if key not in fixed
    }
    section = create_model(name, __base__=Frames, **fields)
    return section, section()


class Common(Section):
    """For every protocol that does not set its own."""

    epochs: Epochs | None = None
    batch_size: BatchSize | None = None
    learning_rate: PositiveFloat | None = None
    frames_per_video: FrameCount | None = None


Train = create_model("Train", __base__=Common, **{name: _protocol(name) for name in DETECTORS})
