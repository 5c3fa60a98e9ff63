"""`fakeline predict` and `load_detector`, in a workspace that has a detector of the user's own."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import pytest

from fakeline import models
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import write_json
from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.engine.data.samples import Samples
from fakeline.pipeline.engine.inference.predictor import score_frames
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training import trainer
from fakeline.pipeline.engine.weights import load_weights, save_weights
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.folder import extract
from fakeline.pipeline.preprocess.recipe import crop_recipes
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.video.selection import Selection
from fakeline.prediction import cropping, scoring
from fakeline.prediction.run import TrainedRun
from tests.engine.support import CPU, Tiny
from tests.plugins import inside
from tests.support import fakeline, ffmpeg, ffmpeg_frames

OWN_DETECTOR = """
import fakeline
from torch import nn

class Tiny(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU())
        self.head = nn.Sequential(nn.Identity(), nn.Linear(8, 1))

    def forward(self, images):
        return self.head(self.features(images).mean((2, 3))).squeeze(1)

METHOD = fakeline.Method(network=Tiny)
"""


@pytest.fixture(scope="module")
def videos(tmp_path_factory, shared):
    folder = tmp_path_factory.mktemp("my videos")
    first, second = (shared / "clips" / "grid" / name for name in ("bbaf2n.mpg", "lwbsza.mpg"))
    short = ("-an", "-frames:v", 20, "-preset", "ultrafast")
    ffmpeg("-i", first, *short, folder / "=one.mp4")
    ffmpeg("-i", second, *short, folder / "other.mp4")
    ffmpeg("-i", first, "-i", second, "-filter_complex", "hstack", *short, folder / "two.mp4")
    ffmpeg("-i", second, "-frames:v", 1, folder / "still.jpg")
    ffmpeg("-f", "lavfi", "-i", "color=gray:64x64", *short, folder / "wall.mp4")
    (folder / "broken.mp4").write_text("not a video")
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory, videos, retinaface):
    """One speaker is called fake and the other real. No setting of the recipe is its default."""
    shards = tmp_path_factory.mktemp("shards")
    settings = CropSettings(Selection(3, 5), retinaface, margin=1.6, all_faces=True, scenes=2)
    index = extract(videos, shards, settings, 1).index
    rows = index.assign(id=index["path"], label=(index["path"] == "=one.mp4").astype(int))
    samples = Samples(shards, "224", rows[rows["path"].isin(["=one.mp4", "other.mp4"])])

    workspace = tmp_path_factory.mktemp("work space")
    assert fakeline("init", workspace).returncode == 0
    (workspace / "plugins" / "tiny.py").write_text(OWN_DETECTOR)
    shutil.copyfile(retinaface.weights, workspace / "faces.pth")
    (workspace / "params.yaml").write_text("faces: {weights: faces.pth}\nhardware: {device: cpu, jobs: 1}\n")
    write_json(workspace / "cache" / "plan" / "report.json", {"headline": {"tiny": "tiny-s0"}})

    about = {"model": "tiny", "options": {}, "view": "224", "crops": crop_recipes(settings)[0]}
    about |= {"profile": "demo", "synthetic": True}
    run = workspace / "cache" / "train" / "extra" / "tiny-s0"
    recipe = Recipe(
        epochs=2, batch_size=10, images_per_epoch=100, learning_rate=0.05, batch_norm_momentum=0.5
    )
    trainer.train(Tiny, recipe, samples, samples, run, seed=0, about=about, hardware=CPU)
    network = Tiny()
    network.load_state_dict(load_weights(run / "weights.safetensors")[0])
    rows = rows.assign(score=score_frames(network, Samples(shards, "224", rows), CPU))
    return SimpleNamespace(workspace=workspace, run=TrainedRun.find(run, None), rows=rows, shards=shards)


@pytest.fixture(scope="module")
def predicted(trained, videos):
    """By a detector's name, from a subfolder of the workspace."""
    pictures = ("--timeline", "pictures", "--annotate", "pictures")
    folder = trained.workspace / "plugins"
    done = fakeline("predict", videos, "--run", "tiny", "--format", "json", *pictures, cwd=folder)
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    by_name = {video["path"].removeprefix(f"{videos}/"): video for video in answer["videos"]}
    return SimpleNamespace(answer=answer, videos=by_name, pictures=folder / "pictures")


def test_scores_are_those_of_the_stored_crops(trained, predicted):
    assert trained.rows["score"].std() > 0.1
    assert set(trained.rows["path"]) == {"=one.mp4", "other.mp4", "two.mp4", "still.jpg"}
    for name, stored in trained.rows.groupby("path"):
        frames = pd.DataFrame(predicted.videos[name]["frames"])
        assert (
            frames[["frame", "track"]].to_numpy().tolist() == stored[["frame", "track"]].to_numpy().tolist()
        )
        np.testing.assert_allclose(frames["score"], stored["score"], atol=1e-6)


def test_one_forged_face_makes_a_fake(predicted):
    assert [predicted.videos[name]["verdict"] for name in ("=one.mp4", "other.mp4")] == ["fake", "real"]
    both = predicted.videos["two.mp4"]
    left, right = ([f["score"] for f in both["frames"] if (f["x0"] < 360) == side] for side in (True, False))
    assert np.mean(right) < 0.5 < np.mean(left)
    assert (both["verdict"], both["score"]) == ("fake", pytest.approx(np.mean(left)))
    assert sorted(face["verdict"] for face in both["faces"]) == ["fake", "real"]


def test_files_without_a_score_are_not_called_real(predicted):
    wall, broken = predicted.videos["wall.mp4"], predicted.videos["broken.mp4"]
    assert (wall["verdict"], wall["score"]) == ("no face", None)
    assert (broken["verdict"], broken["score"]) == ("unreadable", None)
    assert broken["reason"]
    assert "synthetic" in predicted.answer["caveat"]


def test_pictures_mark_every_frame(predicted):
    assert {path.name for path in predicted.pictures.iterdir()} == {
        *(f"{name}.timeline.png" for name in ("=one.mp4", "other.mp4", "two.mp4", "still.jpg")),
        *(f"{name}.annotated.mp4" for name in ("=one.mp4", "other.mp4", "two.mp4")),
        "still.jpg.annotated.png",
    }
    video = predicted.pictures / "two.mp4.annotated.mp4"
    height = int(cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_HEIGHT))
    frames = ffmpeg_frames(video, 720, height).astype(int)
    assert len(frames) == 20
    vermilion = np.abs(frames - (0xD5, 0x5E, 0)).max(axis=3) < 20  # the colour of fake
    assert vermilion[..., :360].sum(axis=(1, 2)).min() > 500
    assert vermilion[..., 360:].sum(axis=(1, 2)).max() < 50


def test_the_subject_is_one_face_across_a_cut(trained, videos, retinaface, tmp_path):
    moved = "[0]pad=720:288:0[a];[1]pad=720:288:360[b];[a][b]concat"
    ffmpeg(
        "-i", videos / "=one.mp4", "-i", videos / "other.mp4", "-filter_complex", moved, tmp_path / "cut.mp4"
    )
    settings = replace(cropping.crop_settings(trained.run, retinaface.weights), selection=Selection(5))
    with inside(trained.workspace):
        [prediction] = scoring.predict([tmp_path / "cut.mp4"], trained.run, settings, CPU, Pool(1))
    assert prediction.frames[["face", "track"]].drop_duplicates().to_numpy().tolist() == [[0, 0], [0, 1]]
    assert prediction.score == pytest.approx(prediction.frames["score"].mean())


def test_batches_keep_the_order_of_the_files(trained, videos, retinaface, monkeypatch):
    monkeypatch.setattr(cropping, "BATCH", 2)
    files = [videos / name for name in ("wall.mp4", "broken.mp4", "other.mp4", "still.jpg", "=one.mp4")]
    settings = cropping.crop_settings(trained.run, retinaface.weights)
    with inside(trained.workspace):
        predictions = scoring.predict(files, trained.run, settings, CPU, Pool(1))
    assert [p.path for p in predictions] == files
    assert [p.verdict for p in predictions] == ["no face", "unreadable", "real", "real", "fake"]


def test_python_loads_the_workspaces_detector_beside_the_users_own_models(trained):
    folder = trained.workspace / "notebooks"
    folder.mkdir()
    (folder / "models.py").write_text("MINE = True")
    script = f"""
import fakeline, models
network, about = fakeline.load_detector("tiny-s0")
image, label = fakeline.ShardDataset({str(trained.shards)!r}, about["view"])[0]
print(models.MINE, network(image[None]).sigmoid().item())
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    mine, score = done.stdout.split()
    assert (mine, float(score)) == ("True", pytest.approx(trained.rows["score"].iloc[0], abs=1e-5))
    assert "synthetic" in done.stderr


@pytest.mark.slow
def test_a_box_detector_scores_the_kept_whole_frames(trained, videos, retinaface, tmp_path):
    options = models.miniature("yolov9_arc")
    network = models.create("yolov9_arc", **options)
    about = trained.run.about | {"model": "yolov9_arc", "options": options, "view": "scene"}
    save_weights(tmp_path / "boxes.safetensors", network.state_dict(), about)
    run = TrainedRun.find(tmp_path / "boxes.safetensors", None)
    settings = cropping.crop_settings(run, retinaface.weights)
    [prediction] = scoring.predict([videos / "other.mp4"], run, settings, CPU, Pool(1))
    stored = trained.rows.query("path == 'other.mp4'").dropna(subset="scene_x0")
    assert prediction.frames["frame"].tolist() == stored["frame"].tolist() == [0, 6]
    expected = score_frames(network, Samples(trained.shards, "scene", stored), CPU)
    np.testing.assert_allclose(prediction.frames["score"], expected, atol=1e-6)


@pytest.mark.slow
def test_several_workers_give_the_same_scores(trained, videos, predicted):
    done = fakeline(
        "predict", videos, "--run", "tiny", "--format", "json", "--jobs", 2, cwd=trained.workspace
    )
    assert json.loads(done.stdout) == predicted.answer


@pytest.mark.slow
def test_stride_replaces_the_recipes_frames(trained, videos):
    options = ("--run", "tiny", "--stride", 2, "--format", "csv", "--per", "frame")
    done = fakeline("predict", videos / "other.mp4", *options, cwd=trained.workspace)
    assert [int(line.split(",")[1]) for line in done.stdout.splitlines()[1:]] == list(range(0, 20, 2))


@pytest.mark.slow
def test_it_fails_when_nothing_can_be_read(trained, videos):
    done = fakeline("predict", videos / "broken.mp4", "--run", "tiny", cwd=trained.workspace)
    assert done.returncode == 1
    assert "unreadable" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--face-weights", "params.yaml"], "--face-weights"),
        (["--annotate", "{videos}/marked"], "never writes into"),
        (["absent.mp4"], "absent.mp4 is neither"),
        (["--device", "tpu"], "no device tpu"),
    ],
)
def test_refusals(trained, videos, options, message):
    options = [option.format(videos=videos) for option in options]
    done = fakeline("predict", videos, "--run", "tiny", *options, cwd=trained.workspace)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_other_face_weights_are_refused(trained, retinaface, tmp_path):
    (tmp_path / "other.pth").write_bytes(retinaface.weights.read_bytes() + b"\0")
    with pytest.raises(InputError, match=r"its published weights, not with .*other\.pth"):
        cropping.crop_settings(trained.run, tmp_path / "other.pth")
    about = trained.run.about | {"crops": trained.run.about["crops"] | {"weights": "abc"}}
    with pytest.raises(InputError, match="SHA-256 abc, not with the published ones"):
        cropping.crop_settings(replace(trained.run, about=about), None)


def test_a_face_crop_scores_as_the_stored_crop_that_it_is(trained, videos, tmp_path):
    row = trained.rows[trained.rows["path"] == "other.mp4"].iloc[0]
    crop = ShardReader(trained.shards, "224").read(row["shard"], row["row"])
    cv2.imwrite(str(tmp_path / "face.png"), crop[..., ::-1])
    arguments = ("--run", "tiny", "--format", "json", "--annotate", tmp_path / "drawn")
    done = fakeline("predict", tmp_path / "face.png", videos / "still.jpg", *arguments, cwd=trained.workspace)
    assert done.returncode == 0, done.stderr
    face, photo = json.loads(done.stdout)["videos"]
    assert face["score"] == pytest.approx(row["score"], abs=1e-4)
    assert (face["reason"], photo["reason"]) == ("a face crop, used as it is", "")


def test_training_on_face_crops_does_not_make_new_videos_count_as_crops(trained, retinaface):
    about = trained.run.about | {"crops": trained.run.about["crops"] | {"cropped": True}}
    assert cropping.crop_settings(replace(trained.run, about=about), retinaface.weights).cropped == "auto"
