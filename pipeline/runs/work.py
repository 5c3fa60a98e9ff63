"""What the plans of `train` and `evaluate` hold."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from ..sampling.rule import Rule
from ..training.recipe import Recipe

STAGES = ("famdnet", "fmsi", "yolov9_arc", "spectranet", "extra")  # dvc.yaml's per_detector
NOT_TRAINED = "not-trained.txt"  # stands in for a run, and says why
PROVENANCE = (
    "provenance.json"  # beside a run's outputs: their keys in the store, and the hashes of their rows
)


class Planned(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Sample(Planned):
    name: str  # of its file in each dataset's `resample` folder
    rules: dict[str, Rule]  # by dataset

    @property
    def rule(self) -> Rule:
        """The first dataset's. Those of a pool differ only in their caps."""
        return next(iter(self.rules.values()))


class Run(Planned):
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
    train: Sample
    val: Sample

    def identity(self) -> dict[str, Any]:
        """What decides the weights, besides the images. It travels with them."""
        return self.model_dump(mode="json", exclude={"name", "stage", "protocol", "train", "val"})


class Test(Planned):
    sample: Sample
    degradation: tuple[str, float, int] | None = None  # kind, amount and seed, applied as images are read
    code: str = ""  # of the degradation
    boxes: bool = False  # keep the detections too


class Evaluation(Planned):
    run: Run
    tests: dict[str, Test] = {}
    probes: dict[str, Sample] = {}
    timed: bool = False
