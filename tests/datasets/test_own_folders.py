"""Folders of frames, and fakes that are named in a known dataset's way."""

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.stages.forecast.inventory import take_inventory
from tests.datasets.trees import catalog, put


def put_frames(root, *folders, name="{:03}.png"):
    return put(root, *(f"{folder}/{name.format(n)}" for folder in folders for n in range(3)))


def source(root, **options):
    return Workspace(Settings(datasets={"own": {"path": str(root), **options}}), root.parent).sources["own"]


@pytest.mark.parametrize("name", ["{:03}.png", "frame_{}.jpg", "clip-{}.png", "{}_0.png"])
@pytest.mark.parametrize("form", ["{}/{}", "{}/frames/{}", "{}/{}/faces", "{}/{}.mp4"])
def test_face_folders_are_twelve_videos_in_three_groups(root, store, form, name):
    for n in range(100, 106):
        put_frames(root, form.format("real", n), form.format("fake/Deepfakes", f"{n}_{n ^ 1}"), name=name)
    videos, _ = catalog("own", root, store)
    assert len(videos) == 12 and set(videos.kind) == {"sequence"} and (videos.bytes > 0).all()
    pair = videos.id.str.extract(r"(10\d)")[0].astype(int) // 2
    assert videos.groupby(pair)[["group", "split"]].nunique().to_numpy().tolist() == [[1, 1]] * 3
    assert videos.group.nunique() == 3 and videos.method[videos.label == 1].tolist() == ["Deepfakes"] * 6


@pytest.mark.parametrize(
    ("sequences", "collections"),
    [
        ([], ["real", "fake"]),
        ([], ["real", "fake/mine", "fake/yours", "fake/model2"]),
        ([], ["real/ffhq", "real/celeba", "real/lfw", "fake/stylegan2"]),
        ([], ["real/portraits", "fake/mine"]),
        ([], ["real/train", "real/val", "real/test", "fake/train/mine", "fake/test/mine"]),
        (["fake/swap/469_481"], ["real", "fake/gan/psi05", "fake/gan/psi07"]),
        ([], ["real/images", "fake/mine/images"]),
        (["real/ann", "real/bob", "real/cy", "fake/swap/ann"], ["fake/mine", "fake/swap", "real"]),
        (["real/ann", "fake/ann_swap"], []),
        (["real/aagf", "real/abar", "real/acif", "fake/zzlg", "fake/yxir", "fake/wqys"], []),
        (["train/real/000", "train/fake/000_003", "test/real/001", "test/fake/005_002"], []),
    ],
)
def test_stills_directly_under_a_class_or_method_stay_separate(root, store, sequences, collections):
    videos, _ = catalog("own", put_frames(root, *sequences, *collections), store)
    assert set(videos.id[videos.kind == "sequence"]) == set(sequences)
    assert (videos.kind == "image").sum() == 3 * len(collections)


def test_the_setting_sequences_decides_where_names_mislead(root):
    put_frames(root, "real/portraits", "fake/mine")
    assert len(source(root, sequences=True).catalog().videos) == 2
    put_frames(root, "real/a", "real/b")
    assert len(source(root, sequences=False).catalog().videos) == 12


def test_frames_beside_another_image_stay_stills_of_one_group(root, store):
    put(put_frames(root, "real/1", "real/2", "fake/1", "fake/2"), "real/1/mask.png")
    videos, _ = catalog("own", root, store)
    assert videos.group[["real/1/000.png", "real/1/002.png", "fake/1"]].nunique() == 1


def test_masks_beside_frames_are_no_videos(root, store):
    videos, _ = catalog("own", put_frames(root, "real/frames/1", "fake/frames/1_2", "fake/masks/1_2"), store)
    assert videos.method.to_dict() == {"fake/frames/1_2": "", "real/frames/1": ""}


@pytest.mark.parametrize("rows", [["{}"], ["{}/000.png", "{}/001.png"]])
def test_a_list_may_name_the_folders_or_their_frames(root, store, rows):
    folders = [folder for n in range(100, 104) for folder in (f"real/{n}", f"fake/{n}_{n ^ 1}")]
    text = "".join(f"{row.format(folder)},{folder[:4]}\n" for folder in folders for row in rows)
    put(put_frames(root, *folders), "list.csv", content=f"path,label\n{text}".encode())
    videos, _ = catalog("own", root / "list.csv", store)
    assert videos.group.value_counts().tolist() == [4 * len(rows)] * 2 and (videos.bytes > 0).all()


def test_frames_that_were_stills_in_the_last_catalog_are_not_missed(root):
    put_frames(root, "real/1", "fake/1")
    for sequences, count in ((False, 6), (None, 2), (False, 6)):
        found = (each := source(root, sequences=sequences)).catalog()
        each.save(found)
        assert len(found.videos) == count


def test_status_does_not_hash_large_folders_of_frames(root):
    with (put_frames(root, "real/1", "fake/1") / "real/1/003.png").open("wb") as file:
        file.truncate(300_000_000)
    assert take_inventory(Workspace(Settings(datasets={"own": str(root)}), root.parent), "own").unhashed == 2


@pytest.mark.parametrize(
    ("fake", "original", "other"),
    [
        ("24_23__exit_phone_room__YR5OVD4S", "24__exit_phone_room", "23__exit_phone_room"),
        ("1152039_643049_A_001", "643049_A_001", "1152039_A_001"),
        ("000_M101", "000", "101"),
        ("0000_fake", "0000", "0001"),
        ("val_00000007", "val_00000007", "val_00000008"),
        ("00109_2_id00166_wavtolip", "00109", "00166"),
        ("id0_id16_0001_simswap", "id0_0001", "id16_0001"),
        ("SimSwap_id0_id16_0001", "id0_0001", "id16_0001"),
        ("Deepfakes_000_003", "000", "003"),
        ("000_003_c23", "000_c23", "003_c23"),
    ],
)
def test_the_known_datasets_names_lead_to_the_original(root, store, fake, original, other):
    videos, _ = catalog(
        "own", put(root, f"fake/{fake}.mp4", f"real/{original}.mp4", f"real/{other}.mp4"), store
    )
    assert videos.original[f"fake/{fake}.mp4"] == f"real/{original}.mp4" and videos.group.nunique() == 2


@pytest.mark.parametrize(
    "files",
    [
        ("fake/469_481.mp4", "fake/481_469.mp4"),
        ("fake/469_481_df.mp4", "fake/481_469_df.mp4", "real/469.mp4", "real/481.mp4"),
        ("fake/469_481.mp4", "fake/481_469.mp4", "real/a/469.mp4", "real/b/469.mp4", "real/a/481.mp4"),
        ("fake/id0_id1_0001.mp4", "fake/id0_id2_0001.mp4"),
        ("fake/01_02__kitchen_pan__AAAAAAAA.mp4", "fake/01_03__kitchen_pan__BBBBBBBB.mp4"),
        ("real/ann_frame1.png", "real/ann_frame2.png", "fake/ann_swap_frame7.png"),
    ],
)
def test_videos_that_share_footage_share_a_group(root, store, files):
    videos, _ = catalog("own", put(root, *files, "real/x.mp4", "fake/y.mp4"), store)
    assert videos.group[list(files)].nunique() == 1 and videos.group.nunique() == 3


@pytest.mark.parametrize(
    ("matching", "splits", "leaks"),
    [
        (4, [""], True),
        (5, [""], False),
        (0, ["train/", "test/"], True),
        (0, ["train/", "val/", "test/"], False),
    ],
)
def test_a_split_drawn_when_most_fakes_match_nothing_may_leak(root, store, matching, splits, leaks):
    names = [
        *(f"real/r{n}" for n in range(10)),
        *(f"fake/{'r' if n < matching else 'f'}{n}" for n in range(10)),
    ]
    _, notes = catalog("own", put(root, *(f"{split}{name}.mp4" for split in splits for name in names)), store)
    assert ("may leak" in notes) == leaks


@pytest.mark.parametrize(
    "path",
    ["real/Celeb-synthesis/b.mp4", "fake/YouTube-real/b.mp4", "real/Face2Face/b.mp4", "fake/original/b.mp4"],
)
def test_a_known_folder_under_the_other_class_is_refused(root, store, path):
    put(root, "real/a.mp4", "fake/a.mp4", path)
    with pytest.raises(InputError, match=f"is under {path.split('/')[1]}/.*trust_labels: true"):
        catalog("own", root, store)
    assert len(source(root, trust_labels=True).catalog().videos) == 3
