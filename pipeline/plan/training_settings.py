"""The section `train` of params.yaml. None takes the value of the protocol or the method."""

from typing import Any

from pydantic import ConfigDict, Field, PositiveFloat, create_model

from ..core.section import FrameCount, Section
from ..engine.recipe import BatchSize, Epochs, Images, Recipe


class Frames(Section):
    """How many frames a protocol draws."""

    frames_per_video: FrameCount | None = None
    every: FrameCount | None = None
    train_frames: tuple[Images, Images] | None = None  # at most so many real, and so many fake
    test_frames: tuple[Images, Images] | None = None  # the same for validation, and for testing


_OPTIONAL_RECIPE: dict[str, Any] = {
    key: (field.rebuild_annotation() | None, None)
    for key, field in Recipe.model_fields.items()
    if key != "snapshot_shares"
}
Training: type[Section] = create_model("Training", __base__=Frames, **_OPTIONAL_RECIPE)


class Train(Section):
    """The section `train`: four settings for all runs, and subsections named after protocols or methods."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Training] = Field(init=False)  # type: ignore[valid-type]

    epochs: Epochs | None = None
    batch_size: BatchSize | None = None
    learning_rate: PositiveFloat | None = None
    frames_per_video: FrameCount | None = None
