"""The settings of params.yaml, with their types and bounds. None takes the profile's value."""

from typing import Annotated, Any, Literal, Self, cast

from pydantic import Field, create_model, model_validator

from ..datasets import NAMES
from ..preprocess.degradations.kinds import check_amount, scales
from ..core.errors import InputError
from ..faces.choice import DetectorName
from ..engine.devices.hardware import Hardware
from ..engine.recipe import Images
from .detector_settings import Famdnet, Fmsi, Spectranet, Train, Yolov9Arc
from ..core.section import AnyCase, FrameCount, Names, Section, Seed, Share, suggest


class Splits(Section):
    seed: Seed = 0
    val: Share = 0.15
    test: Share = 0.15
    ffpp: str | None = None  # a folder with FaceForensics++'s split files

    @model_validator(mode="after")
    def _leave_some_for_training(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test leave nothing to train on")
        return self

    @property
    def shares(self) -> dict[str, Any]:
        return self.model_dump(exclude={"ffpp"})


class Demo(Section):
    seed: Seed = 0
    people: int = Field(default=24, ge=6, le=1000)
    frames: int = Field(default=20, ge=6, le=1000)


class Sampling(Section):
    stride: FrameCount | None = None
    budget: int | None = Field(default=None, ge=0, le=1_000_000)
    scenes: int | None = Field(default=None, ge=0, le=1_000_000)


def _per_dataset(name: str, base: type[Section], kind: Any, default: Any) -> Any:
    fields: dict[str, Any] = dict.fromkeys(NAMES, (kind, default))
    return create_model(name, __base__=base, **fields)


Roots = _per_dataset("Roots", Section, str | None, None)


class Frames(_per_dataset("PerDataset", Sampling, Sampling, Sampling())):  # type: ignore[misc]
    decoder: Annotated[Literal["av", "decord"], AnyCase] = "av"
    max_failed: float = Field(default=0.1, ge=0, le=1)


class Faces(Section):
    detector: Annotated[DetectorName | None, AnyCase] = None
    weights: str | None = None
    margin: float = Field(default=1.3, ge=0.5, le=4)


class Variant(Section):
    kind: Annotated[str, AnyCase]
    amount: float

    @model_validator(mode="after")
    def _check_amount(self) -> Self:
        if self.kind not in ("x264", *scales()):
            raise ValueError(f"kind must be one of x264, {', '.join(scales())}")
        if self.kind == "x264" and self.amount not in range(52):
            raise ValueError("the amount of x264 is its CRF, a whole number from 0 to 51")
        if self.kind != "x264":
            try:
                check_amount(self.kind, self.amount)
            except InputError as error:
                raise ValueError(str(error)) from None
        return self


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
    datasets: Roots = Roots()  # type: ignore[valid-type]
    train_on: Annotated[Literal["papers", "own"] | None, AnyCase] = None
    splits: Splits = Splits()
    demo: Demo = Demo()
    frames: Frames = Frames()
    faces: Faces = Faces()
    degrade: Degrade = Degrade()
    variants: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Variant] = {
        "lq": Variant(kind="x264", amount=40)
    }
    model: Famdnet = Famdnet()
    fmsi: Fmsi = Fmsi()
    yolov9_arc: Yolov9Arc = Yolov9Arc()
    spectranet: Spectranet = Spectranet()
    baselines: dict[str, dict[str, Any]] = {}
    train: Train = Train()  # type: ignore[valid-type]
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

    @property
    def roots(self) -> dict[str, str]:
        return cast(Section, self.datasets).given()
