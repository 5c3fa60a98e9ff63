import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from fakeline.pipeline.engine.data.samples import SCENE_BOX
from fakeline.pipeline.metrics.boxes import mean_average_precision, operating_point


def random_case(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 400, (30, 2))
    truth = pd.DataFrame(np.hstack([corners, corners + random.uniform(60, 200, (30, 2))]), columns=SCENE_BOX)
    truth["label"] = random.integers(2, size=30)
    found = truth.sample(70, replace=True, random_state=seed).reset_index(names="position")
    found[SCENE_BOX] += random.uniform(-25, 25, (70, 4))
    found["label"] ^= random.random(70) < 0.3
    return truth, found.assign(score=random.random(70))


def by_pycocotools(truth, found):
    def entry(image, row):
        box = [row.scene_x0, row.scene_y0, row.scene_x1 - row.scene_x0, row.scene_y1 - row.scene_y0]
        return {"image_id": image, "category_id": row.label, "bbox": box, "area": box[2] * box[3]}

    coco = COCO()
    coco.dataset = {
        "images": [{"id": i} for i in truth.index],
        "categories": [{"id": 0}, {"id": 1}],
        "annotations": [entry(r.Index, r) | {"id": r.Index + 1, "iscrowd": 0} for r in truth.itertuples()],
    }
    coco.createIndex()
    results = [
        entry(r.position, r) | {"score": r.score} for r in found.itertuples() if r.position in truth.index
    ]
    evaluation = COCOeval(coco, coco.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[1], evaluation.stats[0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("part", ["index >= 0", "index > 17", "label == 1"])
def test_map_is_pycocotools(seed, part):
    truth, found = random_case(seed)
    expected = by_pycocotools(truth.query(part), found)
    assert 0 < expected[1] < expected[0] < 1
    assert mean_average_precision(truth.query(part), found) == pytest.approx(expected)


def test_no_detections_score_zero():
    truth, found = random_case(0)
    assert mean_average_precision(truth, found[:0]) == (0, 0)
    assert operating_point(truth, found[:0])[1:] == (0, 0, 0)


def test_precision_and_recall_by_hand():
    truth = pd.DataFrame([[0, 0, 10, 10, label] for label in (0, 1, 1)], columns=[*SCENE_BOX, "label"])
    found = pd.DataFrame(
        [
            [1, 0, 0, 10, 10, 0.9, 1],
            [0, 0, 0, 10, 6, 0.8, 0],
            [1, 0, 0, 10, 9, 0.7, 1],  # a second box on the same face
            [2, 0, 0, 10, 10, 0.6, 0],  # the wrong class
            [2, 0, 0, 10, 4, 0.5, 1],  # IoU 0.4
            [2, 0, 0, 10, 10, 0.4, 1],
        ],
        columns=["position", *SCENE_BOX, "score", "label"],
    )
    assert operating_point(truth, found) == pytest.approx((0.8, 1, 3 / 4, 6 / 7))
    assert operating_point(truth, found, confidence=0.4) == pytest.approx((0.4, 1 / 2, 1, 2 / 3))
