"""The settings of params.yaml, with their types and bounds. None takes the profile's value."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from ..core.notes import suggest
from ..core.section import AnyCase, FrameCount, Section, Seed, Share, any_case, is_score_file
from ..datasets.registry import BUILT_IN, is_layout
from ..engine.devices.hardware import Hardware
from ..engine.recipe import Images
from ..faces.choice import DetectorName
from ..protocols.famdnet import Options as FamdnetOptions
from ..protocols.fmsi import Options as FmsiOptions
from ..protocols.spectranet import Options as SpectranetOptions
from ..protocols.yolov9_arc import Options as YoloOptions
from .training_settings import Train


def _names(value: Any) -> Any:
    """Parse a list of names, which may be written as `a, b`. A score file's name is kept as written."""
    if isinstance(value, str):
        value = [
            name
            for part in value.split(",")
            for name in ([part.strip()] if is_score_file(part.strip()) else part.split())
        ]
    if not isinstance(value, list):
        return value
    return [name if is_score_file(str(name)) else any_case(name) for name in value]


Names = Annotated[list[str], BeforeValidator(_names)]


class DatasetEntry(Section):
    """One entry of `datasets`: a path, or a mapping of the keys below and options for `read`."""

    model_config = ConfigDict(extra="allow")

    path: str | None = None
    layout: Annotated[str | None, AnyCase] = None
    cropped: Annotated[bool | Literal["auto"] | None, AnyCase] = None  # None takes the layout's

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"path": value}


class Splits(Section):
    """The section `splits`. A key with a dataset's name gives the folder of that dataset's split files."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str] = Field(init=False)

    seed: Seed = 0
    val: Share = 0.15
    test: Share = 0.15

    @model_validator(mode="after")
    def _leave_some_for_training(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test leave nothing to train on")
        return self


class Demo(Section):
    seed: Seed = 0
    people: int = Field(default=24, ge=6, le=1000)
    frames: int = Field(default=20, ge=6, le=1000)


class Sampling(Section):
    stride: FrameCount | None = None
    budget: int | None = Field(default=None, ge=0, le=1_000_000)
    scenes: int | None = Field(default=None, ge=0, le=1_000_000)


class Frames(Sampling):
    """The section `frames`: values for all datasets, and subsections named after single datasets."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Sampling] = Field(init=False)

    decoder: Annotated[Literal["av", "decord"], AnyCase] = "av"
    max_failed: float = Field(default=0.1, ge=0, le=1)


class Faces(Section):
    detector: Annotated[DetectorName | None, AnyCase] = None
    weights: str | None = None
    margin: float = Field(default=1.3, ge=0.5, le=4)


class Variant(Section):
    kind: Annotated[str, AnyCase]
    amount: float


class Degrade(Section):
    store: Names = []
    seed: Seed = 0


class Evaluate(Section):
    draws: int = Field(default=3, ge=1, le=100)
    draw_frames: Images = 20_000
    robustness_frames: FrameCount | None = None
    blocks: int = Field(default=40, ge=1, le=10_000)
    bootstrap: int = Field(default=1000, ge=100, le=100_000)


class Machine(Hardware):
    jobs: int | None = Field(default=None, ge=1, le=1024)
    scheduler: str | None = None
    runs_per_device: int | None = Field(default=None, ge=1, le=1024)
    preflight: bool = True
    stall_seconds: float = Field(default=300, gt=0, le=1_000_000)


class Settings(Section):
    profile: Annotated[Literal["demo", "quick", "paper"] | None, AnyCase] = None
    tables: Names = ["all"]
    compare: Names = []
    seed: Seed = 0
    seeds: int | None = Field(default=None, ge=1, le=100)
    datasets: dict[str, DatasetEntry] = dict.fromkeys(BUILT_IN, DatasetEntry())
    train_on: Names = []
    splits: Splits = Splits()
    demo: Demo = Demo()
    frames: Frames = Frames()
    faces: Faces = Faces()
    degrade: Degrade = Degrade()
    variants: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Variant] = {
        "lq": Variant(kind="x264", amount=40)
    }
    model: FamdnetOptions = FamdnetOptions()
    fmsi: FmsiOptions = FmsiOptions()
    yolov9_arc: YoloOptions = YoloOptions()
    spectranet: SpectranetOptions = SpectranetOptions()
    baselines: dict[str, dict[str, Any]] = {}
    train: Train = Train()
    evaluate: Evaluate = Evaluate()
    hardware: Machine = Machine()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if not self.tables:
            raise ValueError("tables is empty. Write all, or a list such as [famdnet_t5]")
        if "lq" not in self.variants or "hq" in self.variants:
            raise ValueError("variants must have lq, and cannot have hq, which is the dataset as it is")
        for name in self.degrade.store:
            if name not in (known := ["hq", *self.variants]):
                raise ValueError(f"degrade.store names {name}. {suggest(name, known)}")
        return self

    @field_validator("datasets")
    @classmethod
    def _check_dataset_names(cls, datasets: dict[str, DatasetEntry]) -> dict[str, DatasetEntry]:
        reserved = {"pool", "papers", *Frames.model_fields}
        for name in datasets:
            if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}", name):
                raise ValueError(f"the name {name!r} may have only letters, digits and _ . + -, at most 64")
            if name.lower() in reserved:
                raise ValueError(f"the name {name} has another meaning in the settings. Choose another")
            entry = datasets[name]
            if entry.model_extra and not (entry.path or entry.layout or is_layout(name.lower())):
                raise ValueError(
                    f"{name} has {min(entry.model_extra)} and no path. "
                    "-S splits a name at its dots, so write a name that has one in params.yaml"
                )
        if not datasets:
            raise ValueError("none is listed. For the demo, list one without a path, such as `ffpp:`")
        return datasets

    @property
    def roots(self) -> dict[str, str]:
        """The datasets that have a path."""
        return {name: entry.path for name, entry in self.datasets.items() if entry.path}

    def listed_as(self, dataset: str) -> str:
        """Return a dataset's name in the letter case of params.yaml, which DVC's stages use."""
        return next((name for name in self.datasets if name.lower() == dataset.lower()), dataset)
