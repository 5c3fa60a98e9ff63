"""SpectraNet's two tables and one figure."""

from functools import partial

from .declaration import Ask, Exhibit, Figure, Scope, Table

BASE = Ask(protocol="spectranet")
DATA = "face pool validation"
ROWS = [
    ("Hybrid model", Ask(options={"fourier": True})),
    ("EfficientNet-B6", Ask(options={"fourier": False})),
]
POOL = (
    "The paper does not name its data. Ours is a pool of whichever of FaceForensics++, Celeb-DF and DFDC are "
    "present, equally capped. No video that shares its source with a test video is trained or validated on."
)
HARD_LABELS = (
    "The paper's AUC was computed from hard labels, so it stands beside our balanced accuracy. "
    "It reports on its validation data, and we on a separate test split."
)


def declare(scope: Scope) -> dict[str, Exhibit]:
    table = partial(Table, paper="SpectraNet")
    return {
        "spectranet_t1": table(
            "the backbone alone and the Fourier hybrid",
            BASE,
            ROWS,
            {
                "AUC": Ask(metric="auc"),
                "Balanced accuracy": Ask(metric="accuracy", printed=(DATA, "AUC")),
                "Accuracy": Ask(metric="plain_accuracy", printed=(DATA, "ACC")),
                "F1": Ask(metric="f1", printed=(DATA, "F1")),
                "Precision": Ask(metric="precision", printed=(DATA, "precision")),
                "Recall": Ask(metric="recall", printed=(DATA, "recall")),
            },
            notes=[
                "The paper does not specify the hybrid's Fourier branch, so that is ours.",
                "F1, precision and recall take real as positive.",
                *([] if scope.own else [POOL, HARD_LABELS]),
            ],
            number=1,
        ),
        "spectranet_t2": table(
            "time to score 3,072 images",
            BASE,
            ROWS,
            {"Seconds": Ask(metric="seconds", printed=(DATA, "time_s"))},
            number=2,
        ),
        "spectranet_f1": Figure(
            "training faces as they are stored, and as augmented for the network",
            {"SpectraNet": BASE | Ask(probe="augmented")},
            paper="SpectraNet",
            number=1,
        ),
    }
