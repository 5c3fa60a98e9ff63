"""How a sample is drawn from a dataset's index."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class SamplingRule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    split: str
    variant: str = "hq"
    seed: int = 0
    method: str = ""  # keep only this method's fakes; empty keeps all
    real_only: bool = False  # no fakes at all, for a method that makes its own
    every: int = 1  # keep at most one frame in each window of this many
    frames_per_video: int | None = None
    scenes: bool = False  # only frames that are stored whole
    single_face: bool = False  # only frames that show one face
    apart_from_test: bool = False  # no video that shares its source with a test video
    most: tuple[int, int] | None = None  # the most real frames and the most fake frames
    balance: Literal["no", "repeat", "trim"] = "no"  # repeat the rarer class, or trim the commoner

    @property
    def may_skip_videos(self) -> bool:
        return self.most is not None or self.balance == "trim" or self.single_face
