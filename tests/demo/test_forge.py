import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.datasets.catalog import build_catalog
from fakeline.pipeline.demo import forgeries
from fakeline.pipeline.demo.filming import Set, film
from fakeline.pipeline.demo.forge import forge_folder
from fakeline.pipeline.demo.people import invent_person
from fakeline.pipeline.demo.takes import seeded
from fakeline.pipeline.faces.choice import DetectorChoice
from fakeline.pipeline.video.encode import write_video
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source

MTCNN = DetectorChoice("mtcnn")


@pytest.fixture(scope="module")
def frames():
    return film([invent_person(1, seeded(0))], 5, Set(), seeded(1))


@pytest.fixture(scope="module")
def forger():
    return forgeries.Forger(invent_person(0, seeded(2)), seeded(3))


def put_video(path, images):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, images, 25, options={"crf": "18"})


def decoded(path):
    return np.array([picture.rgb() for _, picture in Source(path).open().pictures(Selection())], float)


@given(
    st.sampled_from(list(forgeries.METHODS)), st.floats(0.02, 4), st.floats(-400, 400), st.floats(-400, 400)
)
def test_nothing_changes_outside_the_mask_wherever_the_face_is(frames, forger, method, scale, x, y):
    image = frames[0].image
    forged, mask = forger.forge(method, image, frames[0].landmarks * scale + (x, y), 0)
    assert np.array_equal(forged[~mask], image[~mask])


def test_a_folder_becomes_a_dataset_and_bad_videos_are_reported(tmp_path, frames):
    source, out = tmp_path / "source", tmp_path / "out"
    for number, name in enumerate(["a.mp4", "a.mkv", "more/a.mp4"]):
        put_video(source / name, [frame.image // (number + 1) for frame in frames])
    put_video(source / "wall.mp4", [np.zeros((64, 64, 3), np.uint8)] * 2)
    (source / "text.mp4").write_text("no video")
    (source / "gone.mp4").symlink_to("nowhere")
    skipped = forge_folder(source, out, MTCNN, jobs=1)
    assert set(skipped) == {"wall.mp4", "text.mp4", "gone.mp4"} and "no face" in skipped["wall.mp4"]

    videos = build_catalog("own", out, tmp_path / "store", seed=0, val=0.2, test=0.2).videos
    assert videos.groupby("group").method.agg(set).tolist() == [{"", *forgeries.METHODS}] * 3
    assert videos.groupby("group").size().tolist() == [5] * 3
    real = decoded(out / "real/a.mp4.mp4")
    for method in forgeries.METHODS:
        change = np.abs(decoded(out / f"fake/{method}/a.mp4.mp4") - real).mean(-1)
        for frame, changed in zip(frames, change, strict=True):  # also between the frames that were searched
            x, y = frame.landmarks[2].astype(int)
            assert changed[y - 30 : y + 40, x - 30 : x + 30].mean() > 2 * changed[:, :60].mean()


def test_without_the_forgery_a_fake_is_the_real_video_byte_for_byte(tmp_path, frames, monkeypatch):
    for method in forgeries.METHODS:
        monkeypatch.setitem(
            forgeries.METHODS, method, lambda _, region, __: (region.pixels, region.inner_face)
        )
    put_video(tmp_path / "source/a.avi", [frame.image for frame in frames])
    forge_folder(tmp_path / "source", tmp_path / "out", MTCNN, jobs=1)
    contents = [path.read_bytes() for path in (tmp_path / "out").rglob("*.mp4")]
    assert len(contents) == 5 and len(set(contents)) == 1


@pytest.mark.parametrize(
    ("out", "message"), [("source/out", "lies inside"), (".", "already exists"), ("new", "None of")]
)
def test_refusals_write_nothing(tmp_path, out, message):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/a.mp4").touch()
    with pytest.raises(InputError, match=message):
        forge_folder(tmp_path / "source", tmp_path / out, MTCNN, jobs=1)
    assert [path.name for path in tmp_path.rglob("*")] == ["source", "a.mp4"]
