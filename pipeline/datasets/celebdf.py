"""Celeb-DF, versions 1 and 2."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import listed
from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .labelfiles import read_text
from .layout import children, matching_folders, only_folder, plain, stem, videos_in
from .record import FAKE, REAL, Split, Video

LIST = "List_of_testing_videos.txt"
EXPECTED = f"Celeb-DF: Celeb-real/, YouTube-real/, Celeb-synthesis/ and {LIST}"
FOLDERS = {"Celeb-real": REAL, "YouTube-real": REAL, "Celeb-synthesis": FAKE}
SPELLINGS = {plain(folder): folder for folder in FOLDERS}
V1, V2, V2_TEST = (158, 250, 795), (590, 300, 5639), (108, 70, 340)  # videos, in the order of FOLDERS


def recognise(root: Path) -> bool:
    return any(matching_folders(root, _is_dataset))


def check(root: Path) -> None:
    _test_ids(only_folder(root, _is_dataset), root)


def read(root: Path, store: Path) -> Listing:
    base = only_folder(root, _is_dataset)
    test = _test_ids(base, root)
    entries = children(base)
    videos: dict[str, Video] = {}
    copies = []
    for folder, label in FOLDERS.items():
        for path in videos_in(entries.get(plain(folder)), root):
            name = stem(path).lower()
            key = f"{folder}/{name}"
            # Left out, since a renamed copy of a test video would be trained on.
            if key in videos or not re.fullmatch(r"(id\d+_)*\d+", name):
                copies.append(path)
                continue
            fake = re.fullmatch(r"(id\d+)_id\d+_(\d+)", name) if label == FAKE else None
            original = f"Celeb-real/{fake[1]}_{fake[2]}" if fake else ""
            split: Split = "test" if key in test else "train"
            videos[key] = Video(key, path, label, original or key, original=original, split=split)
    notes = [
        *_completeness(_counts(videos.keys()), _counts(test)),
        *listed("On the test list but not in the download", test - videos.keys()),
        *listed("Left out, as second copies or not named like Celeb-DF's videos", copies),
        *_shared_people(list(videos.values())),
    ]
    return Listing(list(videos.values()), notes, drawable=("val",))


def _is_dataset(names: set[str]) -> bool:
    return bool(names & SPELLINGS.keys())


def _test_ids(base: Path, root: Path) -> set[str]:
    path = (children(root) | children(base.parent if base != root else None) | children(base)).get(
        plain(LIST)
    )
    if path is None:
        raise InputError(f"{base} lacks {LIST}, which comes with the download and defines the test set.")
    ids: set[str] = set()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = re.findall(r"""[^\s,;|"']+""", line)
        folders = [SPELLINGS.get(plain(part)) for cell in cells[1:] for part in re.split(r"[/\\]", cell)]
        folder = next(filter(None, folders), None)
        if not cells or cells[0].startswith("#") or not (ids or ".mp4" in line.lower()):
            continue  # an empty row, a comment, or a title above the list
        if folder is None or line.lower().count(".mp4") != 1 or not cells[-1].lower().endswith(".mp4"):
            raise InputError(
                f"{path}, line {number} is {line!r}. Expected the form 1 Celeb-real/id0_0000.mp4."
            )
        if cells[0] != ("1" if FOLDERS[folder] == REAL else "0"):
            raise InputError(
                f"{path}, line {number} gives a video in {folder} the label {cells[0]!r}. "
                "In this list 1 means real and 0 means fake."
            )
        ids.add(f"{folder}/{stem(cells[-1]).lower()}")
    if not ids:
        raise InputError(f"{path} lists no videos. Download it again.")
    return ids


def _counts(ids: Iterable[str]) -> tuple[int, ...]:
    counts = Counter(key.partition("/")[0] for key in ids)
    return tuple(counts[folder] for folder in FOLDERS)


def _completeness(found: tuple[int, ...], test: tuple[int, ...]) -> Iterator[str]:
    def spell(counts: tuple[int, ...]) -> str:
        return " + ".join(f"{count:,}" for count in counts)

    if found == V1:
        yield "This is Celeb-DF v1. Its results cannot be compared with those on v2."
        return
    if found != V2:
        yield (
            f"The download is not a whole Celeb-DF: {' + '.join(FOLDERS)} hold {spell(found)} videos, "
            f"where v2 has {spell(V2)} and v1 {spell(V1)}."
        )
    if test != V2_TEST:
        yield (
            f"The test list is not v2's: it has {spell(test)} videos, where v2's has {spell(V2_TEST)}. "
            "Videos that it omits count as training videos."
        )


def _shared_people(videos: list[Video]) -> Iterator[str]:
    def people(split: str) -> set[str]:
        return {name for video in videos if video.split == split for name in re.findall(r"id\d+", video.id)}

    if shared := people("test") & people("train"):
        yield f"People in the official test set who are in the other videos too: {len(shared)}."


DATASET = Dataset(
    title="Celeb-DF",
    expected=EXPECTED,
    suffixes=VIDEO_SUFFIXES,
    recognise=recognise,
    check=check,
    read=read,
    frames={"paper": {"stride": 3}},  # still leaves the 20,000 real test frames that FAMDnet's Table 3 draws
    full_sizes={"test": sum(V2_TEST)},
    methods={},
    demo_methods=(),
)
