"""SpectraNet's protocol, with its two tables and one figure."""

from functools import partial

from pydantic import Field

from ..core.section import Channels, Section, Share
from .profiles import MINIATURE_RECIPE
from .protocol import Paper
from .tables import CellSpec, Figure, Table, TableContext, TableOrFigure


class Options(Section):
    fourier: bool = False
    fourier_width: Channels | None = None
    backbone: str | None = None
    input_size: int | None = Field(default=None, ge=32, le=1024)
    dropout: Share | None = None
    pretrained: bool | str | None = None


# docs/training.md says which of these values the paper states.
RECIPE = {
    "epochs": 30,
    "batch_size": 256,
    "images_per_epoch": 25_600,
    "balanced": True,
    "learning_rate": 5e-4,
    "weight_decay": 1e-5,
    "schedule": "plateau",
    "rate_factor": 0.5,
    "patience_share": 3 / 30,
    "flip_probability": 0.5,
}
QUICK_RECIPE = {"epochs": 10}
DEMO_RECIPE = {**MINIATURE_RECIPE, "images_per_epoch": None}

BASE = CellSpec(protocol="spectranet")
DATA = "face pool validation"
ROWS = [
    ("Hybrid model", CellSpec(options={"fourier": True})),
    ("EfficientNet-B6", CellSpec(options={"fourier": False})),
]
POOL = (
    "The paper does not name its data. Ours is a pool of whichever of FaceForensics++, Celeb-DF and DFDC are "
    "present, equally capped. No video that shares its source with a test video is trained or validated on."
)
HARD_LABELS = (
    "The paper's AUC was computed from hard labels, so it stands beside our balanced accuracy. "
    "It reports on its validation data, and we on a separate test split."
)


def declare(context: TableContext) -> dict[str, TableOrFigure]:
    table = partial(Table, paper="SpectraNet")
    return {
        "spectranet_t1": table(
            "the backbone alone and the Fourier hybrid",
            BASE,
            ROWS,
            {
                "AUC": CellSpec(metric="auc"),
                "Balanced accuracy": CellSpec(metric="balanced_accuracy", printed=(DATA, "AUC")),
                "Accuracy": CellSpec(metric="accuracy", printed=(DATA, "ACC")),
                "F1": CellSpec(metric="f1", printed=(DATA, "F1")),
                "Precision": CellSpec(metric="precision", printed=(DATA, "precision")),
                "Recall": CellSpec(metric="recall", printed=(DATA, "recall")),
            },
            notes=[
                "The paper does not specify the hybrid's Fourier branch, so that is ours.",
                "F1, precision and recall take real as positive.",
                *([] if context.train_on else [POOL, HARD_LABELS]),
            ],
            number=1,
        ),
        "spectranet_t2": table(
            "time to score 3,072 images",
            BASE,
            ROWS,
            {"Seconds": CellSpec(metric="seconds", printed=(DATA, "time_s"))},
            number=2,
        ),
        "spectranet_f1": Figure(
            "training faces as they are stored, and as augmented for the network",
            {"SpectraNet": BASE | CellSpec(probe="augmented")},
            drawing="augmented",
            paper="SpectraNet",
            number=1,
        ),
    }


PAPER = Paper(
    title="SpectraNet",
    section="spectranet",
    datasets=["ffpp", "celebdf", "dfdc"],
    pooled=True,
    frames={"train_frames": (42_690, 219_470), "test_frames": (1548, 1524)},
    sampling={"train": {"apart_from_test": True}, "val": {"apart_from_test": True}},
    recipe=RECIPE,
    reduced_recipes={"quick": QUICK_RECIPE, "demo": DEMO_RECIPE},
    options=Options,
    declare=declare,
)
