"""SpectraNet's two tables and one figure."""

from functools import partial

from .tables import CellSpec, TableOrFigure, Figure, TableContext, Table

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
                "Balanced accuracy": CellSpec(metric="accuracy", printed=(DATA, "AUC")),
                "Accuracy": CellSpec(metric="plain_accuracy", printed=(DATA, "ACC")),
                "F1": CellSpec(metric="f1", printed=(DATA, "F1")),
                "Precision": CellSpec(metric="precision", printed=(DATA, "precision")),
                "Recall": CellSpec(metric="recall", printed=(DATA, "recall")),
            },
            notes=[
                "The paper does not specify the hybrid's Fourier branch, so that is ours.",
                "F1, precision and recall take real as positive.",
                *([] if context.own else [POOL, HARD_LABELS]),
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
            paper="SpectraNet",
            number=1,
        ),
    }
