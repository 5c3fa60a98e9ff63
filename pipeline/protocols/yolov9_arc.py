"""YOLOv9-ARC's three tables and three figures."""

from functools import partial

from ..datasets.record import SPLITS
from .tables import CellSpec, TableOrFigure, Figure, TableContext, Table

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
            open_rows=[],
            notes=[
                "All tests are two-sided. Wilcoxon's pairs the blocks and is the one to read: the other two "
                "take the samples as independent. They measure variation over test data, not over seeds."
            ],
            number=3,
        ),
        "yolov9_arc_f6": figure(
            "the labels: classes, box centres and box sizes (boxes are model-labelled)",
            samples={split: (split, BASE) for split in SPLITS},
            number=6,
        ),
        "yolov9_arc_f7": figure("the terms of the training loss", {"YOLOv9-ARC": BASE}, number=7),
        "yolov9_arc_f8": figure(
            "validation metrics by epoch",
            {label: BASE | spec for label, spec in _rows("YOLOv9", "YOLOv9-ARC")},
            number=8,
        ),
    }
