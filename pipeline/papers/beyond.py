"""What no paper gives: the detectors side by side, their robustness, and the data's shortcuts."""

from itertools import combinations

from ..datasets import TITLES
from .declaration import DETECTORS, Ask, Exhibit, Figure, Scope, Table, is_score_file

SAME_FRAMES = (
    "All rows are scored on the same frames: those of the test videos that are also stored whole, "
    "as box detectors need them."
)


def declare(scope: Scope) -> dict[str, Exhibit]:
    rows = [(title, Ask(protocol=name, model=name)) for name, title in DETECTORS.items()] + [
        (name, Ask(protocol="yolov9_arc" if finds_boxes else "famdnet", model=name))
        for name, finds_boxes in scope.compare.items()
        if name not in ("famdnet", "yolov9_arc")  # which would be their own rows again
    ]
    shared = Ask(frames="shared", percent=True)
    degraded = next(
        name for name in (*scope.training_data("famdnet"), *scope.datasets) if name in scope.datasets
    )
    return {
        "head_to_head": Table(
            "All detectors on the same test videos",
            shared,
            rows,
            {
                f"{TITLES[dataset]} {level} AUC (%)": Ask(dataset=dataset, metric=metric)
                for dataset in scope.datasets
                for level, metric in (("frame", "auc"), ("video", "video_auc"))
            },
            open_rows=[],
            notes=[SAME_FRAMES, "Rows that were trained on different data do not compare architectures."],
        ),
        "paired_tests": Table(
            "Paired tests between detectors that had the same training data",
            shared,
            [
                (f"{first} against {second}", ask | Ask(against=[other]))
                for (first, ask), (second, other) in combinations(rows, 2)
                if scope.training_data(ask["protocol"]) == scope.training_data(other["protocol"])
                and not (is_score_file(first) or is_score_file(second))
            ],
            {
                f"{TITLES[dataset]} {title}": Ask(dataset=dataset, metric=metric)
                for dataset in scope.datasets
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
            Ask(dataset=degraded, frames="few", metric="auc", percent=True),
            [(name, Ask(variant=name)) for name in ("hq", *scope.variants)],
            {label: ask for label, ask in rows if not is_score_file(label)},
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
                TITLES[dataset]: ("test", shared | Ask(protocol="famdnet", dataset=dataset))
                for dataset in scope.datasets
            },
        ),
    }
