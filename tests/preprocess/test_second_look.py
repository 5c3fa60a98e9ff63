"""Turned, very dark and very small faces, against the crops of the same clip as it was filmed."""

import numpy as np
import pytest

from fakeline.pipeline.faces.choice import DetectorChoice
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.folder import extract
from fakeline.pipeline.shards.columns import SCENE_BOX
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.video.selection import Selection
from tests.support import ffmpeg

DARK = "lutrgb=r=val*0.06:g=val*0.06:b=val*0.06,format=yuv420p"
FORMS = {
    "sideways.mp4": ("lwbsza", "transpose=1"),
    "other-side.mp4": ("lwbsza", "transpose=2"),
    "upside-down.mp4": ("swiz3n", "hflip,vflip"),
    "upside-down-with-upright-landmarks.mp4": ("pwij3p", "hflip,vflip"),
    "tilted.png": ("sbia1a", "rotate=PI/4:ow=480:oh=480"),
    "very-dark.mp4": ("swiz3n", DARK),
    "dark-and-sideways.mp4": ("swiz3n", f"transpose=1,{DARK}"),
    "small-face-540p.jpg": ("sbwe5n", "scale=60:48,pad=960:540:200:100:gray"),
    "small-face-4k.png": ("sbwe5n", "scale=60:48,pad=3840:2160:2400:1160:gray"),
    "small-face.mp4": ("sbwe5n", "scale=50:40,pad=800:450:200:100:gray"),
    "still.avif": ("sbwe5n", "null"),
}
FRAMES = 11


@pytest.fixture(scope="module")
def cropped(shared, retinaface, tmp_path_factory):
    videos, out = tmp_path_factory.mktemp("videos"), tmp_path_factory.mktemp("out")
    for name, (clip, filters) in (
        FORMS | {f"{clip}.mp4": (clip, "null") for clip, _ in FORMS.values()}
    ).items():
        options = ("-frames:v", FRAMES) if name.endswith("mp4") else ("-frames:v", 1, "-q:v", 2)
        options = (*options[:2], "-cpu-used", 8) if name.endswith("avif") else options
        ffmpeg("-i", shared / f"clips/grid/{clip}.mpg", "-an", *options, "-vf", filters, videos / name)
    return videos, out, extract(videos, out, CropSettings(Selection(5), retinaface, scenes=1), 1).index


def first(cropped, name, view="224"):
    _, out, index = cropped
    row = index[index["path"] == name].iloc[0]
    return row, ShardReader(out, view).read(row["shard"], row["row"])


@pytest.mark.parametrize("name", FORMS)
def test_the_crop_is_that_of_the_clip_as_it_was_filmed(cropped, name):
    index = cropped[2]
    assert index["frame"][index["path"] == name].tolist() == ([0, 5, 10] if name.endswith("mp4") else [0])
    crop, plain = (first(cropped, each)[1][40:200, 50:174].sum(2) for each in (name, f"{FORMS[name][0]}.mp4"))
    assert np.corrcoef(crop.ravel(), plain.ravel())[0, 1] > 0.8  # compression leaves little of a dark face


@pytest.mark.parametrize("name", ["sideways.mp4", "upside-down.mp4", "tilted.png"])
def test_another_detector_finds_the_eyes_level(cropped, name):
    left, right = DetectorChoice("mtcnn").load().detect(first(cropped, name)[1], 60)[0].landmarks[:2]
    assert abs(np.angle(complex(*(right - left)), deg=True)) < 6


def test_a_dark_face_stays_dark(cropped):
    assert first(cropped, "very-dark.mp4")[1].max() < 25


def test_coordinates_are_those_of_the_frame_that_a_player_shows(cropped):
    (turned, _), (plain, _) = first(cropped, "sideways.mp4"), first(cropped, "lwbsza.mp4")
    assert (turned["width"], turned["height"]) == (288, 360)
    expected = [287 - plain["nose_y"], plain["nose_x"], 287 - plain["y1"], plain["x0"]]
    assert turned[["nose_x", "nose_y", "x0", "y0"]].tolist() == pytest.approx(expected, abs=3)


def test_whole_frames_are_turned_upright_too(cropped):
    (row, scene), (plain, expected) = (
        first(cropped, name, "scene") for name in ("sideways.mp4", "lwbsza.mp4")
    )
    assert np.abs(scene.astype(int) - expected).mean() < 4
    assert row[list(SCENE_BOX)].tolist() == pytest.approx(plain[list(SCENE_BOX)].tolist(), abs=5)
