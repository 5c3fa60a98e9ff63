"""Faces that someone has cropped already are used as they are."""

import cv2
import numpy as np
import pandas as pd
import pytest

from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.engine.data.samples import Samples
from fakeline.pipeline.engine.data.transform import landmarks_in_crops
from fakeline.pipeline.faces.face_crops import are_face_crops
from fakeline.pipeline.preprocess.crop import CropJob, CropSettings
from fakeline.pipeline.preprocess.folder import extract
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.shards.store import CropStore
from fakeline.pipeline.video.picture import Picture
from fakeline.pipeline.video.source import Source
from tests.e2e.workspace import Workspace
from tests.support import fakeline, ffmpeg, ffmpeg_frames


@pytest.fixture(scope="module")
def frame(shared):
    return ffmpeg_frames(shared / "clips/grid/lbax4n.mpg", 360, 288)[0]


def cut(frame, width, height, size):
    """That much of the frame, about its face."""
    left, top = 190 - width // 2, 160 - height // 2
    return cv2.resize(frame[top : top + height, left : left + width], size, interpolation=cv2.INTER_AREA)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image[..., ::-1])


@pytest.mark.parametrize(
    ("width", "height", "size", "expected"),
    [
        (150, 150, (256, 256), True),
        (120, 120, (64, 64), True),
        (240, 240, (1024, 1024), True),
        (130, 180, (130, 180), True),
        (340, 250, (340, 250), False),
        (340, 150, (680, 300), False),
    ],
)
def test_a_picture_that_its_face_fills_is_a_crop(frame, retinaface, width, height, size, expected):
    assert are_face_crops(retinaface.load(), [Picture.from_rgb(cut(frame, width, height, size))]) == expected


def test_a_square_photo_is_no_crop(frame, retinaface):
    for photo in (np.pad(frame, ((96, 96), (60, 60), (0, 0))), frame[:100, :100].copy()):
        assert not are_face_crops(retinaface.load(), [Picture.from_rgb(photo)])


def test_extract_resizes_a_crop_and_aligns_a_photo_unless_told_otherwise(frame, retinaface, tmp_path):
    save(tmp_path / "in/crop.png", crop := cut(frame, 150, 150, (224, 224)))
    save(tmp_path / "in/photo.png", frame)
    resized = {}
    for choice in ("false", "true", "auto"):
        options = ("--weights", retinaface.weights, "--jobs", 1, *("--cropped", choice) * (choice != "auto"))
        done = fakeline("extract", tmp_path / "in", tmp_path / "out", *options)
        assert done.returncode == 0, done.stderr
        index = pd.read_parquet(tmp_path / "out/index.parquet")
        resized[choice] = index["score"].isna().tolist()
    assert resized == {"false": [False, False], "true": [True, True], "auto": [True, False]}
    assert "only resized: 1 of them" in done.stdout + done.stderr
    small, large = (
        ShardReader(tmp_path / "out", v).read(*index.iloc[0][["shard", "row"]]) for v in ("224", "320")
    )
    assert np.array_equal(small, crop)
    assert np.abs(large.astype(int) - cv2.resize(crop, (320, 320))).max() <= 2


def test_a_declared_crop_needs_no_face_and_has_the_templates_landmarks(tmp_path):
    save(tmp_path / "grey.png", np.full((90, 60, 3), 128, np.uint8))
    index = extract(tmp_path / "grey.png", tmp_path / "out", CropSettings(cropped=True), 1).index
    assert (ShardReader(tmp_path / "out", "320").read(index["shard"][0], 0) == 128).all()
    [points] = landmarks_in_crops(Samples(tmp_path / "out", "224", index.assign(id="a", label=0)))
    assert points[:2].ravel().tolist() == pytest.approx([84.3, 104.9, 138.5, 104.6], abs=0.1)


def test_crops_of_several_shapes_get_no_black_borders_when_compressed(tmp_path):
    for number, shape in enumerate([(80, 80, 3), (90, 60, 3)]):
        save(tmp_path / f"face/{number}.png", np.full(shape, 128, np.uint8))
    job = CropJob("a", 1, Source(tmp_path / "face", "sequence"), CropSettings(cropped=True), crf=40)
    with Pool(1) as pool:
        _, crops = CropStore(tmp_path / "out").complete([job], "test", pool)
    reader = ShardReader(tmp_path / "out", "224")
    assert [reader.read(crop.shard, crop.row).min() > 100 for crop in crops.itertuples()] == [True, True]


@pytest.mark.slow
def test_own_folders_of_faces_reach_the_shards_as_they_are(shared, retinaface, tmp_path):
    for n in range(100, 106):
        for folder in (f"real/{n}", f"fake/Deepfakes/{n}_{n ^ 1}"):
            (tmp_path / "faces" / folder).mkdir(parents=True)
            filters = f"crop=150:150:115:85,scale=224:224,noise=alls=6:all_seed={n}{len(folder)}"
            clip = shared / "clips/grid/lbax4n.mpg"
            ffmpeg("-i", clip, "-frames:v", 3, "-vf", filters, tmp_path / "faces" / folder / "%03d.png")
    settings = {"datasets.own": tmp_path / "faces", "faces.weights": retinaface.weights, "frames.stride": 1}
    settings |= {
        "profile": "demo",
        "faces.detector": "retinaface",
        "degrade.store": ["hq"],
        "hardware.jobs": 1,
    }
    workspace = Workspace(tmp_path / "work", settings | {"tables": ["famdnet_t5"]})
    workspace.run("dvc", "repro", "align@own")
    index = workspace.table("align/own/index.parquet")
    assert len(index) == 36
    reader = ShardReader(tmp_path / "work/cache/align/own", "224")
    for path, rows in index.groupby("path"):
        given = tmp_path / "faces" / path
        for file, row in zip(
            sorted(given.iterdir()) if given.is_dir() else [given], rows.itertuples(), strict=True
        ):
            assert np.array_equal(reader.read(row.shard, row.row), cv2.imread(str(file))[..., ::-1])
    workspace.run("fakeline", "inspect", "align")
