"""Plans for a FaceForensics++ that has only its low quality."""

import pytest

from tests.datasets.trees import put
from tests.plan.planning import cells_of, plans, runs_of

FOLDER = "ff/original_sequences/youtube/{}/videos/000.mp4"


def put_video(home, path, crf):
    return put(home, path, content=f"x264 - core 155 - options: rc=crf mbtree=1 crf={crf}.0 ".encode())


@pytest.mark.parametrize(
    ("folders", "alone"),
    [({"c40": 40}, True), ({"c23": 40}, True), ({"c40": 23}, False), ({"c40": 40, "raw": 0}, False)],
)
def test_the_files_true_quality_decides_which_cells_are_filled(tmp_path, folders, alone):
    for folder, crf in folders.items():
        put_video(tmp_path, FOLDER.format(folder), crf)
    planned = plans(tmp_path, datasets={"ffpp": "ff"}, tables=["fmsi_t1", "fmsi_t2"])
    assert [cell["needs"] for cell in cells_of(planned, "fmsi_t1")] == [["ffpp c23"] * alone, []]
    assert all(cell["repeats"] for cell in cells_of(planned, "fmsi_t2"))
    assert (planned["degrade/ffpp"] is None) == alone


def test_no_run_or_sample_of_any_table_asks_for_another_quality(tmp_path):
    put_video(tmp_path, FOLDER.format("c40"), 40)
    planned = plans(tmp_path, datasets={"ffpp": "ff", "celebdf": "celebdf"}, degrade={"store": ["hq"]})
    assert {rule["variant"] for rule in planned["resample/ffpp"]["samples"].values()} == {"lq"}
    assert planned["shard/ffpp"]["variants"] == {}
    assert list(runs_of(planned)["spectranet-hq-seed0"]["train"]["rules"]) == ["celebdf"]
    assert list(planned["report"]["figures"]["shortcuts"]["samples"]) == ["Celeb-DF"]
    assert [bool(cell["repeats"]) for cell in cells_of(planned, "fmsi_t3")] == [False, False, True, True]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("dfd", "DeepFakeDetection/c40/videos/01_02__hug__YR5OVD4S.mp4"),
        ("faceshifter", "FaceShifter/c40/videos/000_003.mp4"),
        ("ffpp", "Deepfakes/c40/frames/000_003/000.png"),
    ],
)
def test_the_other_downloads_that_come_in_c40_say_what_they_need(tmp_path, name, file):
    put_video(tmp_path, f"FaceForensics++/manipulated_sequences/{file}", 40)
    datasets = {"celebdf": "celebdf", name: "FaceForensics++"}
    planned = plans(tmp_path, datasets=datasets, train_on="celebdf", tables=["head_to_head"])
    assert {tuple(cell["needs"]) for cell in cells_of(planned, "head_to_head")} == {(), (f"{name} c23",)}
