"""WildDeepfake: sequences of face crops, in tar archives or unpacked."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..core.memo import Memo
from ..core.notes import listed
from ..video.suffixes import IMAGE_SUFFIXES
from .dataset import Dataset, Listing
from .hashing import QUICK_TO_HASH, read_once, readable_stamp
from .layout import children, matching_folders, only_folder, plain, relative
from .record import FAKE, REAL, Split, Video
from .sequences import Content, folder_stamp, is_frame, read_archive, read_folder
from .walk import walk

EXPECTED = "WildDeepfake: real_train/, real_test/, fake_train/ and fake_test/, with archives such as 1.tar.gz"
ARCHIVES = (".tar.gz", ".tar", ".tgz")
FOLDERS: dict[str, tuple[int, Split]] = {
    "real_train": (REAL, "train"),
    "real_test": (REAL, "test"),
    "fake_train": (FAKE, "train"),
    "fake_test": (FAKE, "test"),
}
MEAN_FRAMES = 161
TRAIN_SEQUENCES = {"real_train": 3409, "fake_train": 3099}
TEST_SEQUENCES = {"real_test": 396, "fake_test": 410}


def recognise(root: Path) -> bool:
    return any(matching_folders(root, _is_dataset))


def check(root: Path) -> None:
    only_folder(root, _is_dataset)


def read(root: Path, store: Path) -> Listing:
    entries = children(only_folder(root, _is_dataset))
    videos: dict[str, Video] = {}
    contents: dict[str, Content] = {}
    damaged: list[str] = []
    strays, twice = [], []
    for name, (label, split) in FOLDERS.items():
        if (folder := entries.get(plain(name))) is None:
            continue
        prefix = relative(folder, root)
        for path, member, content in _sequences(folder, store, damaged):
            inner = (member or path).split("/")
            archive = path.rpartition("/")[2] if member else inner[0]
            # An archive holds the faces of one video, and its number repeats in the other folders.
            group = f"{name}/" + re.sub(r"(?i)(\.tar|\.gz|\.tgz)+$", "", archive)
            key = f"{group}/{inner[-1]}"
            if len(inner) < 2 or inner[-2].lower() == ("real" if label == FAKE else "fake"):
                strays.append(posixpath.join(prefix, path, member))
                continue
            if key in videos:
                twice.append(key)
                if content[1] <= contents[key][1]:
                    continue
            contents[key] = content
            videos[key] = Video(
                key, f"{prefix}/{path}", label, group, split=split, kind="sequence", member=member
            )
    notes = [
        *_missing(Counter(key.partition("/")[0] for key in videos)),
        *listed("Archives that are unreadable or cut short, of which only whole sequences are used", damaged),
        *listed("Left out, as not in a sequence's folder or filed under the other label", strays),
        *listed("Sequences found twice, of which the fuller copy is used", twice),
    ]
    return Listing(list(videos.values()), notes, drawable=("val",), contents=contents)


def _is_dataset(names: set[str]) -> bool:
    return bool(names & set(map(plain, FOLDERS)))


def _sequences(folder: Path, store: Path, damaged: list[str]) -> Iterator[tuple[str, str, Content]]:
    """Yield each sequence's path in `folder`, member and content, unpacked sequences first.

    Archives that are unreadable or truncated are appended to `damaged`.
    """
    archives, unpacked = [], set()
    for path in walk(folder):
        if path.lower().endswith(ARCHIVES):
            archives.append(path)
        elif is_frame(path):
            unpacked.add(posixpath.dirname(path))
    memo, title = store / f"sequences-{plain(folder.name)}.jsonl", f"Reading {folder.name}"
    places = sorted(unpacked)
    found = read_once([folder / place for place in places], memo, read_folder, title, folder_stamp)
    for place, content in zip(places, found, strict=True):
        yield place, "", content or ("", 0)
    found = read_once([folder / path for path in archives], memo, read_archive, title)
    for path, result in zip(archives, found, strict=True):
        sequences, whole = result or ({}, False)
        if not whole:
            damaged.append(f"{folder.name}/{path}")
        for member, content in sequences.items():
            yield path, member, content


def _missing(counts: Counter[str]) -> Iterator[str]:
    for name in FOLDERS:
        if not counts[name]:
            yield f"The download is partial: it has nothing of {name}."
        elif counts[name] != TEST_SEQUENCES.get(name, counts[name]):
            yield f"Sequences in {name}: {counts[name]:,}, where the dataset has {TEST_SEQUENCES[name]}."


def estimate(root: Path, store: Path) -> tuple[Listing, int] | None:
    """Return the published dataset's listing and mean length, or None if `read` would be quick."""
    known = {key for memo in store.glob("sequences-*.jsonl") for key in Memo(memo).values}
    stamps = (readable_stamp(root / path) for path in walk(root) if path.lower().endswith(ARCHIVES))
    if known and sum(size for key, size in filter(None, stamps) if key not in known) <= QUICK_TO_HASH:
        return None
    videos = [
        Video(f"{folder}/{n}", folder, label, f"{folder}/{n}", split=split, kind="sequence")
        for folder, (label, split) in FOLDERS.items()
        for n in range((TRAIN_SEQUENCES | TEST_SEQUENCES)[folder])
    ]
    return Listing(videos, drawable=("val",)), MEAN_FRAMES


DATASET = Dataset(
    title="WildDeepfake",
    expected=EXPECTED,
    suffixes={*ARCHIVES, *IMAGE_SUFFIXES},
    recognise=recognise,
    check=check,
    read=read,
    estimate=estimate,
    cropped=True,
    frames={"paper": {"stride": 2}},  # still leaves the 20,000 real test frames that FAMDnet's Table 3 draws
    full_sizes={"test": sum(TEST_SEQUENCES.values())},
    methods={},
    demo_methods=(),
)
