"""What no paper gives: the detectors side by side, their robustness, and the data's shortcuts."""

from itertools import combinations

from ..datasets import TITLES
from .tables import DETECTORS, CellSpec, TableOrFigure, Figure, TableContext, Table, is_score_file

SAME_FRAMES = (
    "All rows are scored on the same frames: those of the test videos that are also stored whole, "
    "as box detectors need them."
)


def declare(context: TableContext) -> dict[str, TableOrFigure]:
    rows = [(title, CellSpec(protocol=name, model=name)) for name, title in DETECTORS.items()] + [
        (name, CellSpec(protocol="yolov9_arc" if finds_boxes else "famdnet", model=name))
        for name, finds_boxes in context.compare.items()
        if name not in ("famdnet", "yolov9_arc")  # which would be their own rows again
    ]
    shared = CellSpec(frames="shared", percent=True)
    degraded = next(
        name for name in (*context.training_data("famdnet"), *context.datasets) if name in context.datasets
    )
    return {
        "head_to_head": Table(
            "All detectors on the same test videos",
            shared,
            rows,
            {
                f"{TITLES[dataset]} {level} AUC (%)": CellSpec(dataset=dataset, metric=metric)
                for dataset in context.datasets
                for level, metric in (("frame", "auc"), ("video", "video_auc"))
            },
            open_rows=[],
            notes=[SAME_FRAMES, "Rows that were trained on different data do not compare architectures."],
        ),
        "paired_tests": Table(
            "Paired tests between detectors that had the same training data",
            shared,
            [
                (f"{first} against {second}", spec | CellSpec(against=[other]))
                for (first, spec), (second, other) in combinations(rows, 2)
                if context.training_data(spec["protocol"]) == context.training_data(other["protocol"])
                and not (is_score_file(first) or is_score_file(second))
            ],
            {
                f"{TITLES[dataset]} {title}": CellSpec(dataset=dataset, metric=metric)
                for dataset in context.datasets
                for title, metric in (("gain in video AUC (%)", "auc_gain"), ("p", "p_gain"))
            },
            open_rows=[],
            notes=[
                SAME_FRAMES,
                "Both detectors are scored on the same bootstrap draws of source videos. The p-values are "
                "two-sided and unadjusted, and say nothing about variation over seeds.",
            ],
        ),
        "robustness": Table(
            f"Robustness: frame AUC (%) on {TITLES[degraded]} under each degradation",
            CellSpec(dataset=degraded, frames="few", metric="auc", percent=True),
            [(name, CellSpec(variant=name)) for name in ("hq", *context.variants)],
            {label: spec for label, spec in rows if not is_score_file(label)},
            open_rows=[],
            corner="Variant",
            notes=[
                "Videos are compressed whole, and their faces found afresh. The other degradations are "
                "applied to the stored image that each detector reads, where a whole frame's face is small."
            ],
        ),
        "shortcuts": Figure(
            "Shortcut check: how well the label can be told without looking at the face",
            samples={
                TITLES[dataset]: ("test", shared | CellSpec(protocol="famdnet", dataset=dataset))
                for dataset in context.datasets
            },
        ),
    }
