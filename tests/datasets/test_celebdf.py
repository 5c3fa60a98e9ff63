import shutil

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.datasets.registry import check_root
from tests.datasets.trees import catalog, put

LIST = "List_of_testing_videos.txt"
LINES = "1 YouTube-real/00000.mp4\n1 Celeb-real/id0_0000.mp4\n0 Celeb-synthesis/id0_id1_0000.mp4\n"
TEST = {"YouTube-real/00000", "Celeb-real/id0_0000", "Celeb-synthesis/id0_id1_0000"}


def put_celebdf(root, lines=LINES, level="", youtube="YouTube-real"):
    for n in range(6):
        put(root, f"Celeb-real/{level}id{n}_0000.mp4", f"{youtube}/{level}0000{n}.mp4")
        put(root, f"Celeb-synthesis/{level}id{n}_id{n + 1}_0000.mp4")
    return put(root, LIST, content=lines.encode())


def test_the_real_list_gives_the_published_counts(root, store, shared):
    shutil.copy(shared / "formats" / LIST, root)
    put(root, *(line.split()[1] for line in (root / LIST).read_text().splitlines()))
    videos, notes = catalog("celebdf", root, store)
    assert set(videos.split) == {"test"}
    assert videos.groupby([videos.id.str.split("/").str[0], "label"]).size().to_dict() == {
        ("Celeb-real", 0): 108,
        ("YouTube-real", 0): 70,
        ("Celeb-synthesis", 1): 340,
    }
    assert "not a whole Celeb-DF" in notes and "not v2's" not in notes


def test_fakes_follow_their_target_and_val_comes_from_train(root, store):
    videos, notes = catalog("celebdf", put_celebdf(root), store)
    assert videos.original["Celeb-synthesis/id2_id3_0000"] == "Celeb-real/id2_0000"
    assert set(videos.id[videos.split == "test"]) == TEST
    assert set(videos.label[videos.split == "val"]) == {0, 1}
    assert videos.groupby("group").split.nunique().max() == 1
    assert "not v2's" in notes and "in the other videos too: 1." in notes


def test_v1_is_named(root, store):
    put(
        root,
        *(f"Celeb-real/id0_{n:04}.mp4" for n in range(158)),
        *(f"YouTube-real/{n:05}.mp4" for n in range(250)),
    )
    put(root, *(f"Celeb-synthesis/id0_id1_{n:04}.mp4" for n in range(795)))
    assert "This is Celeb-DF v1" in catalog("celebdf", put(root, LIST, content=LINES.encode()), store)[1]


def test_overlaps_of_the_official_split_are_kept_and_reported(root, store):
    put_celebdf(root, LINES + "0 Celeb-synthesis/id3_id4_0000.mp4\n1 YouTube-real/00099.mp4")
    put(root, "YouTube-real/00000.mp4", "YouTube-real/00001.mp4", content=b"same")
    put(root, "YouTube-real/00000 (1).mp4")
    videos, notes = catalog("celebdf", root, store)
    assert videos.split["Celeb-real/id3_0000"] != "test" and videos.split["YouTube-real/00001"] != "test"
    assert "share footage (1): Celeb-real/id3_0000" in notes
    assert "00000.mp4 (test) = YouTube-real/00001.mp4" in notes
    assert "not in the download (1): YouTube-real/00099" in notes
    assert "00000 (1).mp4" in notes and len(videos) == 18


def test_users_spellings_of_the_folders(root, store):
    put_celebdf(root / "Celeb-DF-v2", level="videos/", youtube="Youtube-real")
    videos, _ = catalog("celebdf", root, store)
    assert set(videos.id[videos.split == "test"]) == TEST
    assert videos.path["YouTube-real/00000"] == "Celeb-DF-v2/Youtube-real/videos/00000.mp4"


@pytest.mark.parametrize(
    "lines",
    [
        "\ufeff" + LINES.replace("\n", "\r\n"),
        LINES.replace(" ", " \t\xa0").replace("\n", " \n\n"),
        "Celeb-DF v2 test list\nlabel;path\n" + LINES.replace(" ", ";") + ";\n",
        LINES.upper().replace("/", "\\"),
    ],
)
def test_resaved_lists_give_the_same_test_set(root, store, lines):
    videos, _ = catalog("celebdf", put_celebdf(root, lines), store)
    assert set(videos.id[videos.split == "test"]) == TEST


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (LINES.replace("0 Celeb", "1 Celeb"), r"line 3 .* 1 means real"),
        (LINES + "0 Celeb-synthesis/id1_i", "line 4"),
        (LINES.replace("\n", " ", 1), "line 1"),
        ("", "lists no videos"),
    ],
)
def test_doubtful_lists_stop_the_root_check(root, lines, message):
    with pytest.raises(InputError, match=message):
        check_root("celebdf", put_celebdf(root, lines))


def test_no_test_set_is_invented(root):
    (put_celebdf(root) / LIST).unlink()
    with pytest.raises(InputError, match=f"lacks {LIST}"):
        check_root("celebdf", root)
