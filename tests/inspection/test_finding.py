import pandas as pd
import pytest

from fakeline.inspection.command import build_page, page_path, parse_request
from fakeline.inspection.finding import match_runs, match_video
from fakeline.inspection.stored import StageOutputs
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.store.parquet import write_table

FILES = pd.DataFrame(
    [
        ("ffpp", "original/000", "youtube/c23/000.mp4", ""),
        ("ffpp", "original/000", "youtube/c40/000.mp4", ""),
        ("ffpp", "Deepfakes/000_003", "Deepfakes/c23/000_003.mp4", ""),
        ("ffpp", "FaceSwap/000_003", "FaceSwap/c23/000_003.mp4", ""),
        ("wilddeepfake", "real_test/1/7", "real_test/1.tar.gz", "1/real/7"),
        ("wilddeepfake", "real_test/1/8", "real_test/1.tar.gz", "1/real/8"),
        ("dfdc", "twin", "part_0/twin.mp4", ""),
        ("own", "twin", "twin.mov", ""),
        ("own", "real/Bottle-detection (1).mp4", "real/Bottle-detection (1).mp4", ""),
    ],
    columns=["dataset", "id", "path", "member"],
).assign(here=False)
RUNS = {"famdnet-hq-seed1": "famdnet", "famdnet-hq-seed10": "famdnet", "yolov3-hq-seed1": "yolov9_arc"}


@pytest.mark.parametrize(
    ("typed", "video"),
    [
        ("original/000", "original/000"),
        ("000", "original/000"),  # a whole name goes before a part of others
        ("youtube/c40/000.mp4", "original/000"),
        ("FaceSwap\\c23\\000_003.mp4", "FaceSwap/000_003"),
        ("deepfakes", "Deepfakes/000_003"),
        ("real_test/1.tar.gz/1/real/8", "real_test/1/8"),
        ("n (1", "real/Bottle-detection (1).mp4"),
    ],
)
def test_a_video_by_id_path_or_part(typed, video):
    assert match_video(typed, FILES)[1] == video


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("000_003", "fits 2 videos: Deepfakes/000_003, FaceSwap/000_003. Give a whole id."),
        ("twin", "twin (dfdc), twin (own). Give a whole id, or add --dataset."),
        ("real_test/1.tar.gz", "fits 2 videos"),
        ("botle", "Did you mean real/Bottle-detection (1).mp4?"),
        (".*", "Ids look like original/000"),
    ],
)
def test_a_miss_says_what_there_is(typed, message):
    with pytest.raises(InputError) as raised:
        match_video(typed, FILES)
    assert message in str(raised.value)


def test_runs_by_name_detector_or_part():
    assert match_runs("famdnet-hq-seed1", RUNS) == ["famdnet-hq-seed1"]
    assert match_runs("yolov9_arc", RUNS) == ["yolov3-hq-seed1"]
    assert match_runs("seed1", RUNS) == list(RUNS)
    with pytest.raises(InputError, match="Did you mean famdnet"):
        match_runs("famnet", RUNS)


@pytest.fixture
def stored(tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "clips")
    (tmp_path / "params.yaml").write_text("datasets: {own: clips}\n")
    names = ["real/a.mp4", "fake/a.mp4", "fake/a b.mp4", "fake/a:b.mp4"]
    videos = pd.DataFrame({"id": names, "path": names, "member": ""})
    write_table(tmp_path / "cache/catalog/own/videos.parquet", "catalog", videos)
    return StageOutputs(tmp_path)


def asked(stored, video=None, folder=""):
    return parse_request(stored, "align", None, video, None, stored.home / folder)


def test_a_path_from_where_the_user_stands(stored):
    assert asked(stored, "a.mp4", "clips/fake").video.id == "fake/a.mp4"
    assert asked(stored, "../real/a.mp4", "clips/fake").video.id == "real/a.mp4"
    assert asked(stored, str(stored.home / "link/real/a.mp4")).video.id == "real/a.mp4"


def test_each_video_has_its_own_page_in_the_one_folder(stored):
    paths = {page_path("align", asked(stored, video), None) for video in ("a b", "a:b", None)}
    assert len(paths) == 3
    assert {path.parent for path in paths} == {stored.home / "cache/inspect"}


@pytest.mark.parametrize("out", ["clips", "link/x.html", "cache/align/own", "results/report.html"])
def test_no_page_goes_into_a_dataset_or_an_output(stored, out):
    with pytest.raises(InputError, match="lies inside"):
        page_path("align", asked(stored), stored.home / out)


@pytest.mark.parametrize("stage", ["plan", "catalog", "align", "resample", "train", "evaluate", "report"])
def test_before_the_first_run(tmp_path, stage):
    (tmp_path / "params.yaml").write_text("seed: 0\n")
    page = build_page(stage, parse_request(StageOutputs(tmp_path), stage, None, None, None, tmp_path))
    assert "`dvc repro` has not run here" in page.blocks[0].text
    assert "SYNTHETIC" in page.caveats[0]
