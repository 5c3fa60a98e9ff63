"""Each detector learns our subtle forgeries under its `quick` recipe, and nothing from random labels.

The people are synthetic, and those of the test split are held out. Recipes, backbones and sizes were chosen
on the validation split. A run takes up to a quarter of an hour of one core.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import torch
from joblib import cpu_count
from sklearn.metrics import roc_auc_score

from fakeline import models
from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.engine.data.samples import SCENE_BOX, Samples
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.inference.predictor import score_frames
from fakeline.pipeline.engine.training.trainer import train
from fakeline.pipeline.engine.weights import load_weights
from fakeline.pipeline.metrics.classification import estimate
from fakeline.pipeline.shards.columns import SCENE_SIZE
from tests.engine import demo_data
from tests.engine.support import shipped_recipe

pytestmark = [pytest.mark.slow, pytest.mark.learning]


class Trial(NamedTuple):
    protocol: str
    model: str
    options: dict
    images: int
    profile: str = "quick"


B3, B4 = "efficientnet_b3.ra2_in1k", "efficientnet_b4.ra2_in1k"
VIT = "vit_small_patch16_224.augreg_in21k_ft_in1k"
FACES = {"pretrained": True, "input_size": 128}
PLAIN_VIT = {"sfa": False, "mask_ratio": 0.0}
TRIALS = {  # the longest first
    "famdnet": Trial("famdnet", "famdnet", FACES, 6400),
    "fmsi": Trial("fmsi", "fmsi", FACES | {"backbone": VIT}, 4800),
    "spectranet": Trial("spectranet", "spectranet", FACES | {"backbone": B3, "fourier": True}, 7680),
    "plain spectranet": Trial("spectranet", "spectranet", FACES | {"backbone": B3}, 7680),
    "plain fmsi": Trial("fmsi", "fmsi", FACES | {"backbone": VIT} | PLAIN_VIT, 4800),
    "plain famdnet": Trial("famdnet", B4, FACES, 6400),
    "yolov9_arc": Trial("yolov9_arc", "yolov9_arc", models.miniature("yolov9_arc"), 48_000),
} | {
    f"random {name}": Trial(name, name, models.miniature(name), 800 if name == "yolov9_arc" else 3200, "demo")
    for name in ("famdnet", "fmsi", "spectranet", "yolov9_arc")
}
EPOCHS = 2
HARDWARE = Hardware(max_batch=32)  # SpectraNet's 256 images would take 20 GB
MIDDLE = slice(SCENE_SIZE // 4, 3 * SCENE_SIZE // 4)


def middle(scene):
    return np.ascontiguousarray(scene[MIDDLE, MIDDLE])


def samples_of(shards, rows, view):
    """A box detector sees the middle of each scene, which at 160 px has the video's own resolution."""
    rows = rows.reset_index(drop=True)
    if view != "scene":
        return Samples(shards, view, rows)
    rows[SCENE_BOX] = (2 * (rows[SCENE_BOX] - MIDDLE.start)).clip(0, SCENE_SIZE)
    return Samples(shards, view, rows, change=middle)


def run_trial(name, shards, rows, folder):
    """The test rows, with the scores of the weights that validation chose."""
    trial = TRIALS[name]
    torch.set_num_threads(1)
    if name.startswith("random"):
        videos = rows["id"].unique()
        labels = pd.Series(np.random.default_rng(0).integers(2, size=len(videos)), videos)
        rows = rows.assign(label=rows["id"].map(labels))
    rows = rows[(rows["split"] != "val") | (rows["frame"] % 2 == 0)]
    training, val, test = (
        samples_of(shards, rows[rows["split"] == split], models.view(trial.protocol))
        for split in ("train", "val", "test")
    )

    def build():
        return models.create(trial.model, **trial.options)

    # In the pipeline, `resample` balances the classes for the recipes that do not.
    length = {"epochs": EPOCHS, "images_per_epoch": trial.images // EPOCHS, "balanced": True}
    recipe = shipped_recipe(trial.protocol, trial.profile, trial.model, "pretrained" in trial.options)
    shortened = recipe.model_copy(update=length)
    train(build, shortened, training, val, folder, seed=0, about={"name": name}, hardware=HARDWARE)
    network = build()
    network.load_state_dict(load_weights(folder / "weights.safetensors")[0])
    scored, record = test.rows.assign(score=score_frames(network, test)), read_json(folder / "run.json")
    print(
        f"{name}: synthetic test AUC {auc_of(scored):.3f}, validation {record['validation']['auc']:.3f}, "
        f"{record['images']:,} images in {process_time() / 60:.1f} minutes of one core",
        flush=True,
    )
    return scored


def auc_of(rows):
    return roc_auc_score(rows["label"], rows["score"])


@pytest.fixture(scope="module")
def scores(request, tmp_path_factory, retinaface):
    """By trial. Those that the chosen tests need run side by side, one to a core."""
    folder = tmp_path_factory.mktemp("learning")
    rows = demo_data.build(folder, retinaface)
    chosen = {item.callspec.params["name"] for item in request.session.items if item.module is request.module}
    with ProcessPoolExecutor(cpu_count(), get_context("spawn"), max_tasks_per_child=1) as pool:
        yield {
            name: pool.submit(run_trial, name, folder / "crops", rows, folder / name)
            for name in TRIALS
            if name.removeprefix("plain ") in chosen
        }


@pytest.mark.parametrize("name", ["famdnet", "fmsi", "spectranet"])
def test_a_classifier_learns_as_well_as_its_plain_backbone(name, scores):
    reached, plain = (auc_of(scores[each].result()) for each in (name, f"plain {name}"))
    assert reached >= 0.85
    assert reached >= plain - 0.03


@pytest.mark.parametrize("name", ["yolov9_arc"])
def test_the_box_detector_tells_real_from_fake(name, scores):
    assert auc_of(scores[name].result()) >= 0.8


@pytest.mark.parametrize("name", [name for name in TRIALS if name.startswith("random")])
def test_random_labels_teach_nothing(name, scores):
    rows = scores[name].result()
    # The labels are independent from video to video, so videos are what is resampled.
    groups, videos = rows["id"].factorize()
    low, high = estimate(rows["label"].to_numpy(), rows["score"].to_numpy(), groups, len(videos))[
        "auc"
    ].interval()
    print(f"{name}: AUC from {low:.3f} to {high:.3f}")
    assert low < 0.5 < high
