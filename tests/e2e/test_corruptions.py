"""500 seeded corruptions of videos, images, archives and label files: no hang, no crash, no traceback."""

import json
import random
from collections import Counter

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.preprocess.crop import CropJob, CropSettings
from fakeline.pipeline.shards.store import CropStore
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source
from fakeline.pipeline.video.suffixes import kind_of
from tests.datasets.trees import catalog, put, put_tar
from tests.support import ffmpeg
from tests.video.test_decode import FORMS

pytestmark = [pytest.mark.stress, pytest.mark.slow]

VIDEOS, LABELS = 350, 150
STILLS = {f"still.{suffix}": ("-frames:v", "1") for suffix in ("png", "jpg", "bmp", "tif")}
NUMBERS = (b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\0\0\0\1", b"\0\0\x7f\xff")
MARKS = [
    *(bytes([c]) for c in b"\"',;\n\r\0[]{}:/\\~ \xff"),
    b"null",
    b"1e999",
    b"../",
    b"[]",
    b"\\ud800",
    b"9" * 5000,
]


def corrupt(data, seed, tokens):
    """Half of the changes fall in the first or last kilobyte, where the headers and indexes are."""
    chance, data = random.Random(seed), bytearray(data)
    kind = chance.choice(["flip", "flip", "token", "token", "insert", "cut", "zero", "drop", "repeat"])
    for _ in range(chance.choice([1, 3, 12]) if kind in ("flip", "token", "insert") else 1):
        near = chance.randrange(min(len(data), 1024))
        at = chance.choice([near, len(data) - 1 - near, *chance.choices(range(len(data)), k=2)])
        end, token = at + chance.randint(1, len(data) // 8), chance.choice(tokens)
        match kind:
            case "flip":
                data[at] ^= 1 << chance.randrange(8)
            case "token":
                data[at : at + len(token)] = token
            case "insert":
                data[at:at] = token
            case "cut":
                del data[at:]
            case "zero":
                data[at:end] = bytes(len(data[at:end]))
            case "drop":
                del data[at:end]
            case "repeat":
                data[at:at] = data[at:end]
    return bytes(data)


def test_corrupt_videos_each_get_a_lasting_status(shared, retinaface, tmp_path):
    clip = ("-i", shared / "clips/grid/bbaf2n.mpg", "-an", "-t", "1", "-s", "160x128")
    forms = FORMS | STILLS
    for name, options in forms.items():
        ffmpeg(*clip, *options, tmp_path / name)
    jobs, settings = [], CropSettings(Selection(5), retinaface)
    for seed in range(VIDEOS):
        name = list(forms)[seed % len(forms)]
        path = tmp_path / f"{seed}-{name}"
        path.write_bytes(corrupt((tmp_path / name).read_bytes(), seed, NUMBERS))
        jobs.append(
            CropJob(path.name, 1, Source(path, kind_of(name)), settings, 40 if seed % 7 == 0 else None)
        )
    with Pool(stall_seconds=30) as pool:
        videos, _ = CropStore(tmp_path / "store").complete(jobs, "Corrupt videos", pool)
    print(f"{len(forms)} forms:", videos["status"].value_counts().to_dict())
    assert len(videos) == VIDEOS
    # A hang, a crash and an unforeseen exception would each give this status.
    assert videos[videos["status"] == "failed"][["key", "reason"]].to_numpy().tolist() == []


def labelled_datasets(folder):
    """Yield each dataset's name, its root, and its file to corrupt."""
    names = [f"v{n}.mp4" for n in range(8)]
    own = put(folder / "own", *names)
    rows = (f"{name},{'real' if n % 2 else 'fake'},train,g{n // 2}\n" for n, name in enumerate(names))
    (own / "list.csv").write_text("path,label,split,group\n" + "".join(rows))
    yield "own", own / "list.csv", own / "list.csv"

    dfdc = put(
        folder / "dfdc", *(f"{part}/{name}" for part in ("dfdc_train_part_0", "test") for name in names)
    )
    fakes = {name: {"label": "FAKE", "original": names[0]} for name in names[1:]}
    (dfdc / "dfdc_train_part_0/metadata.json").write_text(json.dumps({names[0]: {"label": "REAL"}} | fakes))
    (dfdc / "test/labels.csv").write_text("filename,label\n" + "".join(f"{name},1\n" for name in names))
    yield "dfdc", dfdc, dfdc / "dfdc_train_part_0/metadata.json"
    yield "dfdc", dfdc, dfdc / "test/labels.csv"

    videos = [f"Celeb-real/id{n}_0000.mp4" for n in range(4)] + ["Celeb-synthesis/id0_id1_0000.mp4"]
    celebdf = put(folder / "celebdf", *videos)
    (celebdf / "List_of_testing_videos.txt").write_text(f"1 {videos[0]}\n1 {videos[1]}\n0 {videos[4]}\n")
    yield "celebdf", celebdf, celebdf / "List_of_testing_videos.txt"

    ffpp = put(folder / "ffpp", *(f"original_sequences/youtube/c23/videos/00{n}.mp4" for n in range(8)))
    for split, firsts in {"train": (0, 2), "val": (4,), "test": (6,)}.items():
        put(
            ffpp,
            f"splits/{split}.json",
            content=json.dumps([[f"00{n}", f"00{n + 1}"] for n in firsts]).encode(),
        )
    yield "ffpp", ffpp, ffpp / "splits/train.json"

    for mode, suffix in (("w", "tar"), ("w:gz", "tar.gz")):
        archive = folder / suffix / f"real_train/1.{suffix}"
        put_tar(archive, {f"1/real/{n // 2}/{n}.png": bytes([n]) * 99 for n in range(6)}, mode)
        yield "wilddeepfake", folder / suffix, archive


def test_corrupt_label_files_and_archives_are_read_or_refused(tmp_path):
    datasets, ends = list(labelled_datasets(tmp_path)), Counter()
    for name, root, _ in datasets:
        catalog(name, root, tmp_path / "store")
    for seed in range(LABELS):
        name, root, file = datasets[seed % len(datasets)]
        whole = file.read_bytes()
        file.write_bytes(corrupt(whole, seed, MARKS))
        try:
            catalog(name, root, tmp_path / "store")
            ends["read"] += 1
        except InputError as error:
            assert str(root.parent) in str(error) or f"datasets.{name}" in str(error)
            ends["refused"] += 1
        file.write_bytes(whole)
    print(dict(ends))
    assert min(ends["read"], ends["refused"]) > 0
