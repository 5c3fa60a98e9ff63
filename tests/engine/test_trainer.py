import multiprocessing
import os
import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import log_loss, roc_auc_score

from fakeline import models
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.inference.predictor import score_frames
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training.tasks import Detection
from fakeline.pipeline.engine.training.trainer import train
from fakeline.pipeline.engine.weights import load_weights
from tests.engine.support import Cramped, Tiny, scenes, shipped_recipe
from tests.shards.processes import python, with_small_disk

PLAIN = {"epochs": 3, "batch_size": 8, "learning_rate": 0.02}  # six steps an epoch
EVERYTHING = {
    "batch_size": 4,
    "accumulate": 2,
    "balanced": True,
    "ema_decay": 0.99,
    "clip_norm": 1,
    "schedule": "plateau",
    "rate_factor": 0.5,
    "flip_probability": 0.5,
    "jpeg_probability": 0.5,
    "noise": 5,
}


def run(data, folder, build=Tiny, seed=0, hardware=None, **changes):
    hardware = Hardware(device="cpu", **hardware or {})
    train(
        build, Recipe(**PLAIN | changes), *data, folder, seed=seed, about={"name": "tiny"}, hardware=hardware
    )
    return [(folder / name).read_bytes() for name in ("weights.safetensors", "curves.csv")]


def interrupt():
    raise KeyboardInterrupt


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


class Doomed(Tiny):
    def __init__(self, calls, end=interrupt):
        super().__init__()
        self.calls, self.end = calls, end

    def forward(self, images):
        self.calls -= 1
        if self.calls < 0:
            self.end()
        return super().forward(images)


def run_until_interrupted(data, folder, calls, hardware=None, **changes):
    with pytest.raises(KeyboardInterrupt):
        run(
            data,
            folder,
            lambda: Doomed(calls),
            hardware={"checkpoint_seconds": 0, **(hardware or {})},
            **changes,
        )
    assert not (folder / "run.json").exists()


def run_until_killed(data, folder, threads):
    torch.set_num_threads(threads)
    run(data, folder, lambda: Doomed(21, kill), hardware={"checkpoint_seconds": 0}, **EVERYTHING)


def test_a_run_learns_and_records_what_it_did(data, tmp_path, capsys):
    run(data, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"weights.safetensors", "curves.csv", "run.json"}
    record, curves = read_json(tmp_path / "run.json"), pd.read_csv(tmp_path / "curves.csv")
    assert list(curves["epoch"]) == [1, 2, 3]
    assert curves["val_auc"].iloc[-1] > 0.95
    assert (record["parameters"], record["images"], record["batch_split"]) == (249, 144, False)
    assert Recipe(**record["recipe"]) == Recipe(**PLAIN)
    assert load_weights(tmp_path / "weights.safetensors")[1] == {"name": "tiny"}
    assert "minutes plus validation" in capsys.readouterr().err


def test_a_run_at_chance_says_so_as_it_trains_and_in_its_record(data, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("fakeline.pipeline.engine.training.trainer.PATIENCE_STEPS", 2)
    blind = replace(data[0], change=np.zeros_like), replace(data[1], change=np.zeros_like)
    run(blind, tmp_path / "blind", hardware={"checkpoint_seconds": 0})
    said = capsys.readouterr().err
    assert said.count("at chance") == 1
    assert "tiny: still at chance at step 2 of 18" in said
    # A third of the rows are fake.
    guess = log_loss([0, 0, 1], [1 / 3] * 3)
    assert f"guessing gives {guess:.3f}" in read_json(tmp_path / "blind/run.json")["at_chance"]
    run(data, tmp_path / "seeing")
    assert read_json(tmp_path / "seeing/run.json")["at_chance"] == ""


@pytest.mark.parametrize(("area", "at_chance"), [(0.52, True), (0.8, False)])
def test_a_box_detector_that_only_finds_faces_is_at_chance(area, at_chance):
    curves = [{"train_loss": 9, "val_auc": 0.5}, {"train_loss": 2, "val_map50": 0.53, "val_auc": area}]
    assert bool(Detection(Recipe(**PLAIN)).at_chance(curves, 0.5)) == at_chance


def test_the_weights_are_those_of_the_best_epoch_not_the_last(data, tmp_path):
    samples, val = data
    contrary = replace(val, rows=val.rows.assign(label=1 - val.labels))  # learning makes it worse
    run((samples, contrary), tmp_path, snapshot_shares=[1 / 3, 1], ema_decay=0.9)
    network = Tiny()
    network.load_state_dict(load_weights(tmp_path / "weights.safetensors")[0])
    scores, first = score_frames(network, contrary), pd.read_csv(tmp_path / "curves.csv").iloc[0]
    assert read_json(tmp_path / "run.json")["best_epoch"] == 1
    assert first["val_auc"] == pytest.approx(roc_auc_score(contrary.labels, scores))
    assert first["val_loss"] == pytest.approx(log_loss(contrary.labels, scores), rel=1e-2)
    best, early, late = (
        (tmp_path / f"{n}.safetensors").read_bytes() for n in ("weights", "epoch_1", "epoch_3")
    )
    assert best == early != late


def test_results_follow_the_seed_and_not_the_workers(data, tmp_path):
    one = run(data, tmp_path / "a", hardware={"workers": 1}, **EVERYTHING)
    assert one == run(data, tmp_path / "b", hardware={"workers": 5, "deterministic": True}, **EVERYTHING)
    assert one[0] != run(data, tmp_path / "c", seed=1, **EVERYTHING)[0]
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize(
    ("steps", "optimiser", "precision"), [(3, "adam", "auto"), (6, "sgd", "auto"), (17, "adamw", "float16")]
)
def test_a_resumed_run_equals_an_unbroken_one(data, tmp_path, capsys, steps, optimiser, precision):
    settings = {"hardware": {"precision": precision}, "optimiser": optimiser, **EVERYTHING}
    run_until_interrupted(data, tmp_path / "broken", calls=2 * (1 + steps) + 1, **settings)
    assert run(data, tmp_path / "broken", **settings) == run(data, tmp_path / "whole", **settings)
    assert f"continuing from step {steps} of 18" in capsys.readouterr().err


@pytest.mark.slow
def test_a_killed_process_is_continued(data, tmp_path):
    arguments = (data, tmp_path / "killed", torch.get_num_threads())
    process = multiprocessing.get_context("spawn").Process(target=run_until_killed, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert load_weights(tmp_path / "killed/checkpoint.safetensors")[1]["step"] == 9
    assert run(data, tmp_path / "killed", **EVERYTHING) == run(data, tmp_path / "whole", **EVERYTHING)


def test_a_damaged_checkpoint_is_named_and_the_run_starts_again(data, tmp_path, capsys):
    run_until_interrupted(data, tmp_path / "broken", calls=9)
    checkpoint = tmp_path / "broken/checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-4] + b"oops")
    assert run(data, tmp_path / "broken") == run(data, tmp_path / "whole")
    assert f"{checkpoint} is damaged" in capsys.readouterr().err


def test_another_runs_checkpoint_is_refused(data, tmp_path):
    run_until_interrupted(data, tmp_path, calls=3)
    reordered = replace(data[0], rows=data[0].rows[::-1]), data[1]
    for samples, changes in ((data, {"seed": 1}), (data, {"epochs": 4}), (reordered, {})):
        with pytest.raises(InputError, match="other settings or rows"):
            run(samples, tmp_path, **changes)


def test_a_batch_that_does_not_fit_is_split_and_the_attempts_leave_no_trace(data, tmp_path):
    split = run(data, tmp_path / "cramped", Cramped, batch_size=16)
    assert split == run(data, tmp_path / "capped", hardware={"max_batch": 4}, batch_size=16)
    record = read_json(tmp_path / "cramped/run.json")
    assert (record["batch_split"], record["micro_batch"]) == (True, 4)


def test_a_diverged_run_stops_and_saves_nothing(data, tmp_path):
    with pytest.raises(InputError, match=r"NaN.*epoch 1.*learning_rate"):
        run(data, tmp_path, learning_rate=1e30, optimiser="sgd", weight_decay=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("which", "query", "message"),
    [
        (0, "label < 0", "training set .* 0 real and 0 fake"),
        (1, "label == 1", "validation set .* 0 real and 7"),
    ],
)
def test_both_sets_need_both_classes(data, tmp_path, which, query, message):
    sets = list(data)
    sets[which] = replace(sets[which], rows=sets[which].rows.query(query))
    with pytest.raises(InputError, match=message):
        run(sets, tmp_path)


def test_a_box_detector_is_refused_crops(data, tmp_path):
    with pytest.raises(InputError, match="scene"):
        run(data, tmp_path, lambda: models.create("yolov8n", **models.miniature("yolov8n")))


@pytest.mark.parametrize(
    "change",
    [
        {name: 0.5}
        for name in ("flip_probability", "jpeg_probability", "contrast", "exposure", "blur", "noise")
    ]
    + [
        {name: 0.5}
        for name in ("hue", "saturation", "value", "warmup_share", "batch_norm_momentum", "momentum")
    ]
    + [
        {"downscale": 2},
        {"balanced": True},
        {"whiten": True},
        {"shift": 0.2},
        {"images_per_epoch": 16},
        {"schedule": "cosine"},
    ],
    ids=str,
)
def test_each_setting_reaches_the_weights(data, tmp_path, change):
    assert run(data, tmp_path / "a", epochs=1)[0] != run(data, tmp_path / "b", epochs=1, **change)[0]


def test_a_box_detector_trains_under_its_papers_recipe(tmp_path):
    four = scenes(tmp_path / "scenes", 4)
    changes = shipped_recipe("yolov9_arc", "paper").model_dump() | {
        "epochs": 2,
        "batch_size": 2,
        "accumulate": 2,
    }
    run(
        (four, four),
        tmp_path,
        lambda: models.create("yolov9_arc", **models.miniature("yolov9_arc")),
        **changes,
    )
    curves = pd.read_csv(tmp_path / "curves.csv")
    assert np.isfinite(
        curves[["val_loss", "val_map", "val_map50", "val_precision", "val_recall", "val_f1"]]
    ).all(axis=None)
    assert np.allclose(curves["train_loss"], curves[["train_box", "train_class", "train_dfl"]].sum(axis=1))
    assert read_json(tmp_path / "run.json")["selected_by"] == "val_map"


NO_ROOM = """
import sys
from pathlib import Path
from torch import nn
from fakeline.pipeline.core.console import exit_on_input_error
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training.trainer import train
from tests.engine.support import CPU, Tiny, crops

def build():
    network = Tiny()
    network.ballast = nn.Linear(500, 500)  # 1 MB
    network.forward = None  # no step may be taken
    return network

folder = Path(sys.argv[1])
images, recipe = crops(folder / "crops", 6), Recipe(epochs=1, batch_size=2, learning_rate=0.1)
with exit_on_input_error():
    train(build, recipe, images, images, folder / "disk/run", seed=0, about={}, hardware=CPU)
"""


def test_a_run_whose_checkpoints_would_not_fit_does_not_start(tmp_path):
    run = python(NO_ROOM, tmp_path, prefix=with_small_disk(tmp_path / "disk", "6m"))
    # Twice the weights, Adam's two moments and the best weights.
    assert "This run needs 8.0 MB" in run.communicate()[1]
