"""Tables that no paper has: detectors side by side, their robustness, and shortcuts in the data."""

from itertools import combinations

from ..core.section import is_score_file
from .papers import BOX_DETECTORS, CLASSIFIERS, PAPERS
from .tables import CellSpec, Figure, Table, TableContext, TableOrFigure

SAME_FRAMES = (
    "All rows are scored on the same frames: those of the test videos that are also stored whole, "
    "as box detectors need them."
)


def declare(context: TableContext) -> dict[str, TableOrFigure]:
    rows = [(paper.title, CellSpec(protocol=name, model=name)) for name, paper in PAPERS.items()] + [
        (name, CellSpec(protocol=BOX_DETECTORS if finds_boxes else CLASSIFIERS, model=name))
        for name, finds_boxes in context.compare.items()
        if name not in (CLASSIFIERS, BOX_DETECTORS)  # these already have rows
    ]
    shared = CellSpec(frames="shared", percent=True)
    degraded = next(
        name for name in (*context.training_data(CLASSIFIERS), *context.datasets) if name in context.datasets
    )
    return {
        "head_to_head": Table(
            "All detectors on the same test videos",
            shared,
            rows,
            {
                f"{context.datasets[dataset]} {level} AUC (%)": CellSpec(dataset=dataset, metric=metric)
                for dataset in context.datasets
                for level, metric in (("frame", "auc"), ("video", "video_auc"))
            },
            compare_rows=[],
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
                f"{context.datasets[dataset]} {title}": CellSpec(dataset=dataset, metric=metric)
                for dataset in context.datasets
                for title, metric in (("gain in video AUC (%)", "auc_gain"), ("p", "p_gain"))
            },
            compare_rows=[],
            notes=[
                SAME_FRAMES,
                "Both detectors are scored on the same bootstrap draws of source videos. The p-values are "
                "two-sided and unadjusted, and say nothing about variation over seeds.",
            ],
        ),
        "robustness": Table(
            f"Robustness: frame AUC (%) on {context.datasets[degraded]} under each degradation",
            CellSpec(dataset=degraded, frames="few", metric="auc", percent=True),
            [(name, CellSpec(variant=name)) for name in ("hq", *context.variants)],
            {label: spec for label, spec in rows if not is_score_file(label)},
            compare_rows=[],
            corner="Variant",
            notes=[
                "Videos are compressed whole, and their faces found afresh. The other degradations are "
                "applied to the stored image that each detector reads, where a whole frame's face is small."
            ],
        ),
        "shortcuts": Figure(
            "Shortcut check: how well the label can be told without looking at the face",
            samples={
                context.datasets[dataset]: ("test", shared | CellSpec(protocol=CLASSIFIERS, dataset=dataset))
                for dataset in context.datasets
            },
        ),
    }
