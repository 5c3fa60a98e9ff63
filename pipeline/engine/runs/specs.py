"""What the plans of `train` and `evaluate` hold."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from ...sampling.rule import SamplingRule
from ..recipe import Recipe

NOT_TRAINED = "not-trained.txt"  # written in place of a run, with the reason
PROVENANCE = "provenance.json"  # beside a run's outputs: their keys in the store and the hashes of their rows


class PlanModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


class SampleSpec(PlanModel):
    name: str  # the stem of its file in each dataset's `resample` folder
    rules: dict[str, SamplingRule]  # by dataset

    @property
    def rule(self) -> SamplingRule:
        """The first dataset's rule. The rules of pooled datasets differ only in their caps."""
        return next(iter(self.rules.values()))


class RunSpec(PlanModel):
    name: str
    stage: str
    protocol: str
    model: str
    options: dict[str, Any]
    pretrained: bool | str  # or a hash of the weights; for scores from outside code, of their file
    recipe: Recipe
    seed: int
    view: str
    profile: str
    synthetic: bool
    code: str
    train: SampleSpec
    val: SampleSpec
    own_recipe: bool = False  # the method or `train.METHOD` changes the protocol's recipe

    def identity(self) -> dict[str, Any]:
        """Return the settings that, with the images, decide the weights. The weights file records them."""
        return self.model_dump(
            mode="json", exclude={"name", "stage", "protocol", "train", "val", "own_recipe"}
        )


class TestSpec(PlanModel):
    sample: SampleSpec
    degradation: tuple[str, float, int] | None = None  # kind, amount and seed, applied as images are read
    code: str = ""  # of the degradation
    boxes: bool = False  # keep the detections too
    main: bool = False  # it uses the test frames of the run's own protocol


class EvaluationSpec(PlanModel):
    run: RunSpec
    tests: dict[str, TestSpec] = {}
    probes: dict[str, SampleSpec] = {}
    timed: bool = False
