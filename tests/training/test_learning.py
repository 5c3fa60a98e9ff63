"""The miniatures learn from the demo's synthetic videos, and learn nothing from labels drawn at random.

Recipes and lengths were chosen on the validation videos.
"""

import numpy as np
import pandas as pd
import pytest

import models
from pipeline.evaluation.boxes import mean_average_precision
from pipeline.evaluation.metrics import estimate
from pipeline.evaluation.predict import score_frames
from pipeline.evaluation.ranking import auc
from pipeline.plan.recipes import recipe
from pipeline.training.samples import Samples
from pipeline.training.trainer import train
from pipeline.training.weights import load_weights
from tests.training import demo_data
from tests.training.support import detect_boxes

pytestmark = pytest.mark.slow

EPOCH = 1600  # images
EPOCHS = {"famdnet": 9, "fmsi": 6, "spectranet": 20, "yolov9_arc": 2}
RECIPES = {"fmsi": {"learning_rate": 1.2e-4, "warmup_share": 0.1, "clip_norm": 1.0}}  # for fine-tuning
# The demo's 96 px is chosen for speed, and keeps too little of the face's detail for these two.
OPTIONS = {
    "famdnet": {"input_size": 128, "dropout": 0},
    # FMSI fine-tunes a pretrained ViT, and so does this. Masking is off, like other augmentation.
    "fmsi": {
        "backbone": "vit_tiny_patch16_224.augreg_in21k_ft_in1k",
        "pretrained": True,
        "depth": None,
        "sfa_blocks": [3],
        "input_size": 128,
        "mask_ratio": 0.0,
    },
}


@pytest.fixture(scope="session")
def demo(tmp_path_factory, retinaface):
    folder = tmp_path_factory.mktemp("demo")
    rows = demo_data.build(folder, retinaface)
    return folder / "crops", rows[(rows["split"] == "train") | (rows["frame"] % 4 == 0)]


def trained(name, shards, rows, folder, **changes):
    """The network that validation chose, and the test samples."""

    def build():
        return models.create(name, **models.miniature(name) | OPTIONS.get(name, {}))

    training, val, test = (
        Samples(shards, models.view(name), rows[rows["split"] == split].reset_index(drop=True))
        for split in ("train", "val", "test")
    )
    changes = {"balanced": True, "images_per_epoch": EPOCH} | RECIPES.get(name, {}) | changes
    longer = recipe(name, "demo").model_copy(update=changes)
    train(build, longer, training, val, folder, seed=0, about={"name": name})
    network = build()
    network.load_state_dict(load_weights(folder / "weights.safetensors")[0])
    return network, test


@pytest.mark.parametrize("name", ["famdnet", "fmsi", "spectranet"])
def test_a_classifier_learns(name, demo, tmp_path):
    network, test = trained(name, *demo, tmp_path, epochs=EPOCHS[name])
    reached = auc(test.labels, score_frames(network, test))
    print(f"{name}: AUC {reached:.3f}")
    assert reached >= 0.8


def test_the_box_detector_learns(demo, tmp_path):
    network, test = trained("yolov9_arc", *demo, tmp_path, epochs=EPOCHS["yolov9_arc"])
    reached = mean_average_precision(test.rows, detect_boxes(network, test)).at_50
    print(f"yolov9_arc: mAP@0.5 {reached:.3f}, AUC {auc(test.labels, score_frames(network, test)):.3f}")
    assert reached >= 0.5


@pytest.mark.parametrize("name", EPOCHS)
def test_random_labels_teach_nothing(name, demo, tmp_path):
    shards, rows = demo
    videos = rows["id"].unique()
    rows = rows.assign(
        label=rows["id"].map(pd.Series(np.random.default_rng(0).integers(2, size=len(videos)), videos))
    )
    shorter = {
        "epochs": 1 if name == "yolov9_arc" else 2,
        "images_per_epoch": EPOCH // 2 if name in ("fmsi", "yolov9_arc") else EPOCH,
    }
    network, test = trained(name, shards, rows, tmp_path, **shorter)
    # The labels are independent from video to video, so videos are what is resampled.
    groups, videos = test.rows["id"].factorize()
    low, high = estimate(test.labels, score_frames(network, test), groups, len(videos))["auc"].interval()
    print(f"{name}: AUC from {low:.3f} to {high:.3f}")
    assert low < 0.5 < high
