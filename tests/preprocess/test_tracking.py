"""Faces that come, go, move and crowd, staged from real clips so that their places are known."""

from functools import cache

import cv2
import numpy as np
import pytest

from fakeline.pipeline.faces.subjects import Track, find_subject
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.folder import extract
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.video.encode import write_video
from fakeline.pipeline.video.selection import Selection
from tests.support import SHARED, ffmpeg_frames


@cache
def head(clip, side):
    """A square picture with the face in its middle, about 0.6 of its side high."""
    x, y = {"bbaf2n": (155, 165), "brbk7n": (172, 165)}[clip]
    frame = ffmpeg_frames(SHARED / f"clips/grid/{clip}.mpg", 360, 288)[0]
    return cv2.resize(frame[y - 120 : y + 120, x - 120 : x + 120], (side, side), interpolation=cv2.INTER_AREA)


def stage(size, *heads):
    """A grey frame with each (clip, side, x, y) pasted about that centre."""
    pad = 400
    frame = np.full((size[1] + 2 * pad, size[0] + 2 * pad, 3), 110, np.uint8)
    for clip, side, x, y in heads:
        top, left = pad + y - side // 2, pad + x - side // 2
        frame[top : top + side, left : left + side] = head(clip, side)
    return frame[pad:-pad, pad:-pad].copy()


@pytest.fixture
def crops(retinaface, tmp_path):
    def run(frames, **settings):
        write_video(tmp_path / "a.mp4", frames, 25, options={"crf": "15", "preset": "ultrafast"})
        index = extract(
            tmp_path / "a.mp4", tmp_path / "out", CropSettings(Selection(1), retinaface, **settings)
        ).index
        return index.assign(x=(index["x0"] + index["x1"]) / 2, y=(index["y0"] + index["y1"]) / 2)

    return run


def test_a_moving_face_is_one_track(crops):
    index = crops([stage((640, 360), ("bbaf2n", 160, 100 + 20 * n, 180)) for n in range(22)])
    assert index["x"].to_numpy() == pytest.approx(100 + 20 * np.arange(22), abs=6)
    assert index["track"].nunique() == 1


def test_a_brief_face_after_a_long_stretch_without_any_keeps_all_its_frames(crops):
    frames = [stage((640, 360), *[("bbaf2n", 160, 300, 180)] * (24 <= n < 27)) for n in range(32)]
    assert crops(frames)["frame"].tolist() == [24, 25, 26]


def two_people():
    """A small face throughout, and a larger one from frame 13 to 26: neither is a frame of a full search."""
    return [
        stage((640, 360), ("bbaf2n", 120, 120, 180), *[("brbk7n", 260, 450, 180)] * (13 <= n < 27))
        for n in range(32)
    ]


def test_the_most_persistent_face_is_the_subject_not_the_largest(crops):
    index = crops(two_people())
    assert index["frame"].tolist() == list(range(32))
    assert (index["x"] < 200).all()


def test_all_faces_keeps_every_frame_of_a_late_one(crops):
    index = crops(two_people(), all_faces=True)
    visitor = index[~index["subject"]]
    assert visitor["frame"].tolist() == list(range(13, 27))
    assert (visitor["x"] > 400).all()
    assert (visitor["faces"] == 2).all()
    assert index["subject"].sum() == 32


def test_the_subject_is_kept_across_cuts_and_absences(crops):
    shots = [[]] * 3 + [[("bbaf2n", 120, 100, 100)]] * 8 + [[("bbaf2n", 300, 450, 180)]] * 5 + [[]] * 3
    index = crops([stage((640, 360), *heads) for heads in shots])
    assert index["frame"].tolist() == list(range(3, 16))
    assert index["track"].nunique() == 2


def test_a_small_face_in_a_4k_frame(crops):
    index = crops([stage((3840, 2160), ("bbaf2n", 80, 3000, 500))] * 3)
    assert index[["x", "y"]].to_numpy() == pytest.approx(np.tile([3000, 503], (3, 1)), abs=6)


def test_a_small_face_beside_a_large_one_in_a_4k_frame(crops):
    index = crops(
        [stage((3840, 2160), ("bbaf2n", 110, 3000, 500), ("brbk7n", 700, 900, 900))] * 3, all_faces=True
    )
    assert index.groupby("track").size().tolist() == [3, 3]


def test_a_face_at_the_border_is_padded_with_black(crops, tmp_path):
    index = crops([stage((640, 360), ("bbaf2n", 240, 42, 180))] * 3)
    crop = ShardReader(tmp_path / "out", "320").read(index["shard"][0], 0)
    assert len(index) == 3
    assert not crop[140:180, :40].any()
    assert crop[140:180, 140:180].min() > 20


def test_scenes_are_letterboxed_with_the_faces_box(crops, tmp_path):
    index = crops([stage((1280, 720), ("bbaf2n", 300, 900, 300))] * 6, scenes=2)
    scenes = index.dropna(subset="scene_x0")
    assert scenes["frame"].tolist() == [0, 3]
    row = scenes.iloc[0]
    boxes = row[["scene_x0", "scene_y0", "scene_x1", "scene_y1"]], row[["x0", "y0", "x1", "y1"]]
    assert boxes[0].tolist() == pytest.approx((boxes[1] / 2 + [0, 140, 0, 140]).tolist(), abs=0.5)
    scene = ShardReader(tmp_path / "out", "scene").read(row["shard"], row["row"]).astype(int)
    assert not scene[:140].any()
    assert np.abs(scene[215:365, 375:525] - head("bbaf2n", 150)).mean() < 5


@pytest.mark.parametrize(("keep", "side"), [(240, 224), (130, 224), (130, 1024), (150, 64)])
def test_a_face_crop_comes_out_framed_like_one_from_a_video(retinaface, tmp_path, keep, side):
    (tmp_path / "in").mkdir()
    cut = (240 - keep) // 2
    tight = cv2.resize(
        head("bbaf2n", 240)[cut + 15 * bool(cut) :, cut:][:keep, :keep],
        (side, side),
        interpolation=cv2.INTER_AREA,
    )
    cv2.imwrite(str(tmp_path / "in/crop.png"), tight[..., ::-1])
    cv2.imwrite(str(tmp_path / "in/frame.png"), stage((640, 360), ("bbaf2n", 240, 320, 180))[..., ::-1])
    index = extract(tmp_path / "in", tmp_path / "out", CropSettings(detector=retinaface), workers=1).index
    reader = ShardReader(tmp_path / "out", "224")
    crop, frame = (reader.read(row.shard, row.row)[72:172, 72:152, 1] for row in index.itertuples())
    assert np.corrcoef(crop.ravel(), frame.ravel())[0, 1] > 0.85


def test_a_print_that_is_always_visible_loses_to_a_face():
    skull = Track(0, list(range(20)), [0.88] * 20, 150)
    person = Track(1, list(range(4, 18)), [0.999] * 14, 80)
    assert find_subject([skull, person], 20) == {1}
