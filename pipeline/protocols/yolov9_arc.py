"""YOLOv9-ARC's protocol, with its three tables and three figures."""

from functools import partial

from pydantic import Field

from ..core.section import Section
from ..datasets.record import SPLITS
from .profiles import MINIATURE_RECIPE, SCENES, SHORT_COSINE
from .protocol import Paper
from .tables import CellSpec, Figure, Table, TableContext, TableOrFigure


class Options(Section):
    akconv: bool | None = None
    cbam: bool | None = None
    auxiliary: bool | None = None
    width: float | None = Field(default=None, gt=0, le=8)
    input_size: int | None = Field(default=None, ge=64, le=1280, multiple_of=32)


# docs/training.md says which of these values the paper states.
RECIPE = {
    "epochs": 120,
    "batch_size": 16,
    "accumulate": 4,
    "optimiser": "sgd",
    "learning_rate": 0.01,
    "momentum": 0.937,
    "weight_decay": 5e-4,
    "sum_gradients": True,
    "clip_norm": 10,
    "ema_decay": 0.9999,
    "schedule": "linear",
    "warmup_share": 3 / 120,
    "rate_factor": 0.01,
    "flip_probability": 0.5,
    "hue": 0.015,
    "saturation": 0.7,
    "value": 0.4,
    "scale": 0.9,
    "shift": 0.1,
    "mosaic_share": 105 / 120,
}
FLIP_ONLY = dict.fromkeys(("hue", "saturation", "value", "scale", "shift", "mosaic_share"), 0)
QUICK_RECIPE = {
    **SHORT_COSINE,
    **FLIP_ONLY,
    "epochs": 20,
    "accumulate": 1,
    "optimiser": "adamw",
    "learning_rate": 2e-3,
    "momentum": 0.9,
    "whiten": True,
    "batch_norm_momentum": 0.1,
}
DEMO_RECIPE = {
    **MINIATURE_RECIPE,
    **FLIP_ONLY,
    "ema_decay": 0,
    "batch_size": 8,
    "accumulate": 1,
    "optimiser": "adamw",
    "learning_rate": 4e-3,
    "momentum": 0.9,
}

BASE = CellSpec(protocol="yolov9_arc")
DATA = "DFDC subset"
MODELS = {
    "YOLOv3": "yolov3",
    "YOLOv5": "yolov5",
    "YOLOv5x": "yolov5x",
    "YOLOv8": "yolov8",
    "YOLOv8n": "yolov8n",
    "YOLOv9": "yolov9",
    "YOLOv9-AKConv-RepNCSPELAN4": "yolov9_akconv",
    "EfficientNet-B0": "yolo_efficientnet_b0",
    "MobileNetV3-Large": "yolo_mobilenetv3",
    "YOLOv9-ARC": "yolov9_arc",
}
COLUMNS = {
    "mAP@0.5": CellSpec(metric="map50"),
    "mAP@0.5:0.95": CellSpec(metric="map", printed=(DATA, "mAP")),
    "Precision": CellSpec(metric="box_precision", printed=(DATA, "precision")),
    "Recall": CellSpec(metric="box_recall", printed=(DATA, "recall")),
    "F1": CellSpec(metric="box_f1", printed=(DATA, "F1")),
    "Time (ms)": CellSpec(metric="latency_ms", printed=(DATA, "time_ms")),
    "GFLOPs": CellSpec(metric="gflops", printed=("", "GFLOPs")),
    "Deployed GFLOPs": CellSpec(metric="deployed_gflops"),
    "Parameters": CellSpec(metric="parameters"),
}
NOTES = [
    "Our choices: YOLOv9 of size M, AKConv in the main branch's ELAN blocks, one CBAM after the backbone.",
    "Boxes are model-labelled: a face detector's box with its video's label, in frames that show one face.",
    "Precision and recall are class means at IoU 0.5, at the confidence with the best F1 on validation data.",
    "GFLOPs counts the auxiliary branch where there is one, and a multiply-add as two. "
    "The deployed network lacks that branch.",
]


def _rows(*labels: str) -> list[tuple[str, CellSpec]]:
    return [(label, CellSpec(model=MODELS[label])) for label in labels]


def declare(context: TableContext) -> dict[str, TableOrFigure]:
    table, figure = partial(Table, paper="YOLOv9-ARC"), partial(Figure, paper="YOLOv9-ARC")
    akconv = "YOLOv9-AKConv-RepNCSPELAN4"
    return {
        "yolov9_arc_t1": table(
            "ablations", BASE, _rows("YOLOv9", akconv, "YOLOv9-ARC"), COLUMNS, notes=NOTES, number=1
        ),
        "yolov9_arc_t2": table(
            "other box detectors",
            BASE,
            _rows(*(label for label in MODELS if label != akconv)),
            COLUMNS,
            notes=["The baselines are re-implementations, under YOLOv9's head, loss and recipe.", *NOTES],
            number=2,
        ),
        "yolov9_arc_t3": table(
            "statistical tests of YOLOv9-ARC against each other detector",
            BASE,
            [
                (f"Against {label}", CellSpec(against=[other], printed_method=f"group {number}"))
                for number, (label, other) in enumerate(_rows(*list(MODELS)[:7]), 1)
            ],
            {
                "Mann-Whitney p": CellSpec(metric="p_mann_whitney", printed=(DATA, "p_mann_whitney")),
                "Kruskal-Wallis p": CellSpec(metric="p_kruskal_wallis", printed=(DATA, "p_kruskal_wallis")),
                "Wilcoxon p": CellSpec(metric="p_wilcoxon", printed=(DATA, "p_wilcoxon")),
                "Wilcoxon p, Holm": CellSpec(metric="p_holm"),
                "Median gain in mAP": CellSpec(metric="median_gain"),
            },
            compare_rows=[],
            notes=[
                "All tests are two-sided. Wilcoxon's pairs the blocks and is the one to read: the other two "
                "take the samples as independent. They measure variation over test data, not over seeds."
            ],
            number=3,
        ),
        "yolov9_arc_f6": figure(
            "the labels: classes, box centres and box sizes (boxes are model-labelled)",
            samples={split: (split, BASE) for split in SPLITS},
            drawing="labels",
            number=6,
        ),
        "yolov9_arc_f7": figure(
            "the terms of the training loss", {"YOLOv9-ARC": BASE}, drawing="box_losses", number=7
        ),
        "yolov9_arc_f8": figure(
            "validation metrics by epoch",
            {label: BASE | spec for label, spec in _rows("YOLOv9", "YOLOv9-ARC")},
            drawing="box_metrics",
            number=8,
        ),
    }


PAPER = Paper(
    title="YOLOv9-ARC",
    section="yolov9_arc",
    datasets=["dfdc"],
    view="scene",
    frames={"frames_per_video": SCENES, "train_frames": (9000, 9000), "test_frames": (1000, 1000)},
    sampling={split: {"single_face": True, "balance": "trim"} for split in SPLITS},
    # The ablation's networks must differ from YOLOv9-ARC only in what it adds.
    baselines={model: () for model in MODELS.values() if model != "yolov9_arc"}
    | dict.fromkeys(("yolov9", "yolov9_akconv"), ("width", "auxiliary")),
    recipe=RECIPE,
    reduced_recipes={"quick": QUICK_RECIPE, "demo": DEMO_RECIPE},
    options=Options,
    declare=declare,
)
