import os

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.datasets.layout import base_folder
from fakeline.pipeline.datasets.registry import check_root
from tests.datasets.trees import catalog, put

ROWS = """path,label,split,group,method
v/a.mp4,real,train,007,
v/é b.mp4,fake,train,007,NA
v/c.png,real,test,7,
"""


def put_pairs(root, folder="", count=6):
    return put(root, *(f"{folder}{label}/v{n}.mp4" for n in range(count) for label in ("real", "fake")))


def put_csv(root, text):
    return put(put(root, "v/a.mp4", "v/é b.mp4", "v/c.png"), "list.csv", content=text.encode()) / "list.csv"


@pytest.mark.parametrize(
    ("fake", "original", "method"),
    [
        ("fake/a.avi", "real/a.mp4", ""),
        ("fake/swap/A.mp4", "real/a.mp4", "swap"),
        ("fake/a_swap.mp4", "real/a.mp4", ""),
        ("fake/swap-a.mp4", "real/a.mp4", ""),
        ("fake/a_b_swap.mp4", "real/a_b.mp4", ""),
        ("fake/000_003.mp4", "real/000.mp4", ""),
        ("fake/id0_id16_0001.mp4", "real/id0_0001.mp4", ""),
        ("fake/fake_12.mp4", "real/real_12.mp4", ""),
        ("fake/swap/s2/x.mp4", "real/s2/x.mp4", "swap"),
        ("fake/ab.mp4", "", ""),
    ],
)
def test_a_fake_finds_its_original_by_name(root, store, fake, original, method):
    reals = ("a", "a_b", "000", "003", "id0_0001", "real_12", "s1/x", "s2/x")
    videos, notes = catalog("own", put(root, fake, *(f"real/{name}.mp4" for name in reals)), store)
    assert videos.loc[fake, ["original", "group", "method"]].tolist() == [original, original or fake, method]
    assert videos.group[videos.label == 0].is_unique
    assert ("matches no real video's (1)" in notes) == (not original)


@pytest.mark.parametrize(
    "files",
    [
        ("real/000.mp4", "real/003.mp4", "fake/000_003.mp4", "fake/003_000.mp4"),
        ("real/s1/x.mp4", "real/s2/x.mp4", "fake/x.mp4"),
        ("fake/swap/x.mp4", "fake/warp/x.mp4"),
    ],
)
def test_doubt_joins_videos(root, store, files):
    videos, _ = catalog("own", put(put_pairs(root), *files), store)
    assert videos.group[list(files)].nunique() == 1 and videos.group.nunique() == 7


def test_folders_of_numbered_frames_stay_whole(root, store):
    put(
        root,
        *(f"{label}/v{v}/frame_{n}.png" for label in ("real", "fake") for v in range(4) for n in range(3)),
    )
    videos, _ = catalog("own", root, store)
    assert (
        videos.groupby(videos.id.str.split("/").str[1]).group.nunique().tolist() == [1] * 4
        and len(videos) == 8
    )
    assert videos.group.nunique() == 4 and set(videos.kind) == {"sequence"} and set(videos.method) == {""}


@pytest.mark.parametrize("form", ["{split}/{label}", "{label}/{split}"])
def test_val_is_drawn_from_train_and_names_may_repeat_across_splits(root, store, form):
    for split in ("Train", "test"):
        put(
            root,
            *(
                f"{form.format(split=split, label=label)}/{n}.mp4"
                for n in range(5)
                for label in ("REAL", "1_fake")
            ),
        )
    videos, notes = catalog("own", root, store)
    assert videos.split.value_counts().to_dict() == {"test": 10, "train": 8, "val": 2}
    assert (videos.id.str.contains("test") == (videos.split == "test")).all()
    assert videos.groupby("group").split.nunique().max() == 1 and set(videos.method) == {""}
    assert "drawn by group with seed 0: val (2)" in notes


def test_test_videos_have_no_say_in_train_and_val(root, store):
    before, _ = catalog("own", put_pairs(put_pairs(root, "train/", 20), "test/"), store)
    (root / "test/fake").rename(root / "test/1_fake")
    after, _ = catalog("own", put(root, *(f"test/real/more{n}.mp4" for n in range(30))), store)
    assert after[after.split != "test"].equals(before[before.split != "test"])


def test_the_same_content_in_two_given_splits_is_refused(root, store):
    put(put_pairs(root, "train/"), "train/real/x.mp4", "test/real/y.mp4", content=b"same")
    with pytest.raises(InputError, match=r"test/real/y.mp4 \(test\) = train/real/x.mp4"):
        catalog("own", root, store)


def test_copies_stay_together_in_drawn_splits(root, store):
    put(put_pairs(root, count=8), "real/v1.mp4", "real/v5.mp4", content=b"same")
    for seed in range(8):
        videos, _ = catalog("own", root, store, seed=seed)
        assert videos.split["fake/v1.mp4"] == videos.split["fake/v5.mp4"]


def test_odd_files_are_reported_and_stop_nothing(root, store):
    put(put_pairs(root, "train/"), "train/real/e.mp4", "test/real/e.mp4", content=b"")
    put(root, "train/real/notes.txt", "other/x.mp4")
    (root / "train/real/gone.mp4").symlink_to("nowhere")
    videos, notes = catalog("own", root, store)
    assert videos.loc["train/real/gone.mp4", ["hash", "bytes"]].tolist() == ["", 0]
    assert all(text in notes for text in ("unreadable or empty (3)", "notes.txt", "other/x.mp4"))
    assert str(root) not in notes + videos.to_csv()


def test_a_name_that_is_not_utf8_is_reported(root, store):
    try:
        put(put_pairs(root), os.fsdecode(b"real/caf\xe9.mp4"))
    except OSError:
        pytest.skip("this file system has only UTF-8 names")
    videos, notes = catalog("own", root, store)
    assert len(videos) == 12 and b"not UTF-8 (1): real/caf" in notes.encode()


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff" + ROWS.replace("\n", "\r\n"),
        "sep=;\nMy videos, 2026;;\n;;\n" + ROWS.replace(",", ";").replace("\n", "\n;;;;\n"),
        ROWS.replace(",", "\t").replace("path\tlabel", "Path \t LABEL").replace("real", "Real"),
        ROWS.replace(",", ", ").replace("v/", ".\\v\\").replace("train", "Training"),
        ROWS.replace("real", "0").replace("fake", "1.0").replace(",\n", "\n"),
        ROWS + ROWS,
    ],
)
def test_resaved_csv_files_give_the_same_rows(root, store, text):
    videos, _ = catalog("own", put_csv(root, text), store)
    assert videos[["path", "label", "split", "group", "method", "kind"]].to_numpy().tolist() == [
        ["v/a.mp4", 0, "train", "007", "", "video"],
        ["v/c.png", 0, "test", "7", "", "image"],
        ["v/é b.mp4", 1, "train", "007", "NA", "video"],
    ]


def test_csv_paths_may_be_absolute_or_lead_outside(root, store, tmp_path):
    put(tmp_path, "x.mp4", "y.mp4")
    file = put_csv(
        root, f"path,label\n{root}/v/a.mp4,real\n..\\x.mp4,fake\n{tmp_path}/y.mp4,fake\ngone.mp4,real"
    )
    videos, notes = catalog("own", file, store)
    assert set(videos.path) == {"v/a.mp4", "../x.mp4", f"{tmp_path}/y.mp4", "gone.mp4"}
    assert sum((base_folder(file) / path).is_file() for path in videos.path) == 3
    assert "empty (1): gone.mp4" in notes


def test_a_row_without_a_split_follows_its_group(root, store):
    videos, notes = catalog(
        "own", put_csv(root, "path,label,split,group\nv/a.mp4,real,test,g\nv/c.png,fake,,g"), store
    )
    assert set(videos.split) == {"test"} and "Given no split" in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS.replace("fake", "true"), "line 3: the label is 'true'"),
        (ROWS.replace("test", "holdout"), "line 4: the split is 'holdout'"),
        (ROWS.replace("method", "label"), "more than one label column"),
        (ROWS.replace("é b", "é,b"), "line 3 has more cells"),
        (ROWS.replace("007,NA", '007,"NA'), "quotation mark"),
        (ROWS + "v/a.mp4,fake,train,007,\n", "line 5 lists v/a.mp4 again"),
        (ROWS.partition("\n")[2], "no header row"),
        ("path,label\n", "no rows"),
        ("path,label\nreal/a.mp4,1\n", "1 means fake here"),
        (ROWS.replace("v/", "C:\\v\\"), "None of the files"),
    ],
)
def test_doubtful_csv_files_stop_the_root_check(root, text, message):
    with pytest.raises(InputError, match=message):
        check_root("own", put_csv(root, text))


def test_other_encodings_are_refused_by_name(root):
    with pytest.raises(InputError, match="not UTF-8"):
        check_root("own", put(root, "list.csv", content=ROWS.encode("cp1252")) / "list.csv")
