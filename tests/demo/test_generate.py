import re
import tarfile

import av
import numpy as np
import pytest

from pipeline.datasets import NAMES
from pipeline.datasets.catalog import build_catalog
from pipeline.demo import forgeries, layouts
from pipeline.demo.generate import write_demo
from pipeline.errors import InputError
from pipeline.faces.choice import DetectorChoice
from pipeline.video.selection import Selection
from pipeline.video.source import Source


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder, people=6, frames=6)
    return folder


def catalog(name, demo):
    return build_catalog(name, demo / name, demo / "store", seed=0, val=0.15, test=0.15)


def decoded(path):
    with av.open(path) as container:
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)], float)


def first_frames(demo, names):
    for name in names:
        for video in catalog(name, demo).videos.itertuples():
            reader = Source(demo / name / video.path, video.kind, video.member).open()
            yield video, next(reader.pictures(Selection()))[1].rgb()


@pytest.mark.parametrize(
    ("name", "count"), [("ffpp", 60), ("celebdf", 14), ("dfdc", 12), ("wilddeepfake", 12), ("own", 30)]
)
def test_each_miniature_goes_through_its_adapter(demo, name, count):
    found = catalog(name, demo)
    videos = found.videos
    assert len(videos) == videos.hash.nunique() == count
    assert videos.groupby("split").label.nunique().to_dict() == {"train": 2, "val": 2, "test": 2}
    assert videos.groupby("group").split.nunique().max() == 1
    assert set(videos.original) - {""} <= set(videos.id)
    assert not re.search("Left out|contradicts|No x264|without a mask|matches no", " ".join(found.notes))


@pytest.mark.parametrize(
    ("name", "form"),
    [("ffpp", ("h264", "yuv444p")), ("celebdf", ("mpeg4", "yuv420p")), ("dfdc", ("h264", "yuv420p"))],
)
def test_codecs_are_the_real_datasets(demo, name, form):
    for path in catalog(name, demo).videos.path:
        with av.open(demo / name / path) as container:
            stream = container.streams.video[0]
            assert (stream.codec_context.name, stream.codec_context.pix_fmt, stream.frames) == (*form, 6)


def test_wilddeepfake_is_plain_tar_of_crops(demo):
    assert {image.shape for _, image in first_frames(demo, ["wilddeepfake"])} == {(224, 224, 3)}
    with tarfile.open(next(demo.glob("wilddeepfake/*/fake_test/1.tar.gz")), "r:") as archive:
        assert archive.getnames()[1:3] == ["./1/fake/0/9.png", "./1/fake/0/10.png"]


@pytest.mark.parametrize("name", ["ffpp", "celebdf", "dfdc", "own"])
def test_without_the_forgery_a_fake_is_its_original_byte_for_byte(tmp_path, monkeypatch, name):
    for method in forgeries.METHODS:
        monkeypatch.setitem(
            forgeries.METHODS, method, lambda _, region, __: (region.pixels, region.inner_face)
        )
    take = next(layouts.LAYOUTS[name](tmp_path, 6))
    take.run(seed=0, frames=3)
    real, fake = (
        {
            output.path.read_bytes()
            for output in take.outputs
            if not output.mask and bool(output.method) == forged
        }
        for forged in (False, True)
    )
    assert real == fake != set()


def test_faces_move_and_masks_mark_where_fakes_differ(demo):
    root = demo / "ffpp"
    real = decoded(root / "original_sequences/youtube/c23/videos/001.mp4")
    assert np.abs(real[0] - real[-1]).max(-1).clip(0, 40).mean() > 3
    for folder in (root / "manipulated_sequences").iterdir():
        change = np.abs(decoded(folder / "c23/videos/001_000.mp4") - real).mean(-1)
        mask = decoded(folder / "masks/videos/001_000.mp4")[..., 0] > 127
        assert 0.005 < mask.mean() < 0.2
        assert change[mask].mean() > 3 * change[~mask].mean()


def test_the_seed_decides_every_byte(demo, tmp_path):
    def contents(root):
        return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.mp4")}

    for seed in (0, 1):
        write_demo(tmp_path / str(seed), seed=seed, people=6, frames=6, datasets=["dfdc"])
    assert contents(tmp_path / "0/dfdc") == contents(demo / "dfdc")
    assert not set(contents(tmp_path / "1").values()) & set(contents(tmp_path / "0").values())


@pytest.mark.parametrize("name", ["mtcnn", "retinaface"])
def test_detectors_find_every_face(demo, request, name):
    weights = (
        None if name == "mtcnn" else request.getfixturevalue("shared") / "weights/mobilenet0.25_Final.pth"
    )
    detector = DetectorChoice(name, weights).load()
    for video, image in first_frames(demo, NAMES):
        if video.label == 0 or video.group in ("000_001", "aaaaaaaaaa"):
            faces = [face for face in detector.detect(image, smallest=50) if face.score > 0.9]
            assert len(faces) == (2 if video.group == "aaaaaaaaaa" else 1), video.path


def test_too_few_people_for_three_splits_are_refused(tmp_path):
    with pytest.raises(InputError, match="at least 6"):
        write_demo(tmp_path, people=4)
