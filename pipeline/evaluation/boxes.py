"""Metrics of detections, for frames with one true box each.

`truth` has `SCENE_BOX` and `label`, and its index is the detections' `position`. To measure a part of a
test set, pass that part of `truth`: detections in other frames are ignored.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from faster_coco_eval import COCO, COCOeval_faster

from ..training.samples import SCENE_BOX


class MeanAveragePrecision(NamedTuple):
    at_50: float
    at_50_to_95: float


class OperatingPoint(NamedTuple):
    confidence: float
    precision: float
    recall: float
    f1: float


def mean_average_precision(truth: pd.DataFrame, detections: pd.DataFrame) -> MeanAveragePrecision:
    """COCO's: 101 recall levels, at most 100 boxes a frame, averaged over the classes that are present."""
    detections = detections[detections["position"].isin(truth.index)].set_index("position")
    if detections.empty:
        return MeanAveragePrecision(0.0, 0.0)
    evaluation = COCOeval_faster(
        _coco(truth.assign(score=1.0), truth.index), _coco(detections, truth.index), "bbox"
    )
    evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, np.inf]], ["all"]
    evaluation.params.maxDets = [100]
    evaluation.evaluate()
    evaluation.accumulate()
    precision = np.ma.masked_less(evaluation.eval["precision"], 0)  # IoU thresholds come first
    return MeanAveragePrecision(float(precision[0].mean()), float(precision.mean()))


def operating_point(
    truth: pd.DataFrame, detections: pd.DataFrame, confidence: float | None = None
) -> OperatingPoint:
    """Class means of precision and recall at IoU 0.5, and their F1, for boxes of at least `confidence`.

    Without a confidence it takes the one with the best F1. Do that on validation data only.
    """
    found = detections[detections["position"].isin(truth.index)].sort_values("score", ascending=False)
    wanted = truth.loc[found["position"]]
    scores, labels = found["score"].to_numpy(), found["label"].to_numpy()
    hits = (_iou(found[SCENE_BOX].to_numpy(), wanted[SCENE_BOX].to_numpy()) >= 0.5) & (
        labels == wanted["label"].to_numpy()
    )
    hits[hits] = ~found["position"][hits].duplicated().to_numpy()
    thresholds = np.concatenate([scores[hits], [1.0]]) if confidence is None else np.array([confidence])
    precisions, recalls = [], []
    for label, count in truth["label"].value_counts().items():
        kept, right = (
            np.searchsorted(-scores[which], -thresholds, "right")
            for which in (labels == label, hits & (labels == label))
        )
        precisions.append(right / np.maximum(kept, 1))
        recalls.append(right / count)
    precision, recall = np.mean(precisions, axis=0), np.mean(recalls, axis=0)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return OperatingPoint(*(float(values[f1.argmax()]) for values in (thresholds, precision, recall, f1)))


def _iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    overlap = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(min=0).prod(1)
    areas = sum((boxes[:, 2:] - boxes[:, :2]).prod(1) for boxes in (a, b))
    return overlap / np.maximum(areas - overlap, 1e-12)


def _coco(boxes: pd.DataFrame, images: pd.Index) -> COCO:
    annotations: list[dict[str, Any]] = [
        {
            "id": number,
            "image_id": image,
            "category_id": label,
            "bbox": [x0, y0, x1 - x0, y1 - y0],
            "area": (x1 - x0) * (y1 - y0),
            "score": score,
            "iscrowd": 0,
        }
        for number, (image, x0, y0, x1, y1, label, score) in enumerate(
            boxes[[*SCENE_BOX, "label", "score"]].itertuples(), 1
        )
    ]
    return COCO(
        {
            "images": [{"id": image} for image in images],
            "categories": [{"id": 0}, {"id": 1}],
            "annotations": annotations,
        }
    )
