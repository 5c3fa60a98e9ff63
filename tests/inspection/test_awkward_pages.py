"""Real footage that goes wrong in every way, under names that try to be markup."""

import shutil
from urllib.parse import unquote

import pandas as pd
import pytest

from tests.browser import opened
from tests.e2e.workspace import Workspace
from tests.support import ffmpeg

pytestmark = pytest.mark.slow
MARKUP = "<img src=x>.mp4"
ESCAPES = "[bold]\x1b[2J$x^$.mp4"


@pytest.fixture(scope="module")
def workspace(shared, retinaface, tmp_path_factory):
    root, clips = tmp_path_factory.mktemp("videos"), shared / "clips"
    (root / "real").mkdir()
    (root / "fake").mkdir()
    both, quick = (
        ("-i", clips / "grid/bbaf2n.mpg", "-i", clips / "grid/lbax4n.mpg"),
        ("-an", "-preset", "ultrafast"),
    )
    ffmpeg(*both, "-filter_complex", "hstack", *quick, root / "real" / MARKUP)
    cut = "[0]pad=720:288:0:0[a];[1]pad=720:288:360:0[b];[a][b]concat"
    ffmpeg(*both, "-filter_complex", cut, *quick, root / "fake/cut.mp4")
    ffmpeg("-i", clips / "intel/bottle-detection.mp4", "-frames:v", 30, *quick, root / "real/bottles.mp4")
    shutil.copyfile(clips / "grid/swiz3n.mpg", root / "fake/swiz3n.mpg")
    (root / "fake" / ESCAPES).write_text("<html>")
    settings = {"datasets.own": root, "faces.weights": retinaface.weights, "degrade.store": ["hq"]}
    settings["hardware.preflight"] = False  # nothing is trained, and the pretrained weights are not here
    made = Workspace(tmp_path_factory.mktemp("awkward") / "workspace", settings | {"tables": ["famdnet_t5"]})
    for stage in (["plan"], ["catalog"], ["frames", "own"], ["align", "own"]):
        made.run("python", "-m", f"fakeline.stages.{stage[0]}", *stage[1:])
    made.root = root
    return made


def inspect(workspace, *arguments):
    output = workspace.run("fakeline", "inspect", *arguments)
    return output, workspace.folder / "cache/inspect" / unquote(output.rpartition("/")[2].strip())


def test_the_suspicious_cases_lead_and_names_stay_text(workspace):
    output, path = inspect(workspace, "align")
    assert "Reduced profile quick" in output and MARKUP in output
    assert "[bold]\\x1b[2J$x^$.mp4" in output and "\x1b" not in output
    with opened(path, width=420) as page:
        assert "Reduced profile quick" in page.inner_text(".banner")
        assert page.locator("h3").all_inner_texts()[:6] == [
            *("Suspicious videos", "Excluded: no face", "Excluded: cannot be read"),
            *("Several faces", "A jump in the track", "Ordinary videos"),
        ]
        assert f"real/{MARKUP}" in page.locator("h4 b").all_inner_texts()
        assert not page.locator("img:not([src^='data:'])").count()
        jump = page.locator("section:has-text('fake/cut.mp4')").first.inner_text()
        assert (
            "from frame 70 to 80" in jump and "frame 70:" in jump and "frame 80:" in jump
        )  # 75 frames a clip


def test_why_a_video_was_excluded_and_its_frames(workspace):
    output, path = inspect(workspace, "align", "--video", workspace.root / "real/bottles.mp4")
    assert "Excluded from hq, as no_face: no face in the 3 frames searched." in output
    with opened(path) as page:
        assert page.locator("figcaption").all_inner_texts() == [
            f"frame {n}: no face kept" for n in (0, 10, 20)
        ]
    missed = workspace.run("fakeline", "inspect", "align", "--video", "botles", fails=True)
    assert "Did you mean real/bottles.mp4" in missed


def test_boxes_lie_where_the_reference_detector_finds_the_face(workspace, shared):
    reference = pd.read_csv(shared / "weights/reference-detections.csv")
    [face] = reference[reference.iloc[:, 0].str.contains("swiz3n") & (reference["frame"] == 0)].itertuples()
    with opened(inspect(workspace, "align", "--video", "swiz")[1]) as page:
        picture, box = (page.locator(f".shot {tag}").first.bounding_box() for tag in ("img", "rect"))
    scale = 360 / picture["width"]
    drawn = [
        (box[at] + box[side] / 2 - picture[at]) * scale for at, side in (("x", "width"), ("y", "height"))
    ]
    assert drawn == pytest.approx([(face.x0 + face.x1) / 2, (face.y0 + face.y1) / 2], abs=6)


def test_a_stage_that_has_not_run_shows_the_last_one_that_has(workspace):
    output, _ = inspect(workspace, "shard", "--video", "[bold]")
    assert "The stage shard has not finished for own" in output and "from the stage align" in output
    assert "the file is a web page" in output


def test_crops_stand_in_for_frames_while_the_dataset_is_away(workspace):
    away = workspace.root.rename(workspace.root.with_name("away"))
    try:
        output, path = inspect(workspace, "align", "--video", MARKUP)
    finally:
        away.rename(workspace.root)
    assert "is not there, or its disk is not mounted" in output
    with opened(path) as page:
        assert page.inner_text("h2") == f"Own data: real/{MARKUP}"
        assert {"frame 0, track 0", "frame 0, track 1"} <= set(page.locator("figcaption").all_inner_texts())
