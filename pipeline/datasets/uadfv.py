"""UADFV: 49 real videos and a fake of each. All of it is for testing."""

import re
from pathlib import Path

from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .layout import children, matching_folders, only_folder, plain, videos_in
from .published import FIELD_FRAMES, Collector
from .record import FAKE, REAL, Video

SIZES = {"real": 49, "fake": 49}
NAMES = {"real": r"(\d{4})", "fake": r"(\d{4})_fake"}


def recognise(root: Path) -> bool:
    return any(
        re.fullmatch(rf"{pattern}\.\w+", path.rpartition("/")[2].lower())
        for base in matching_folders(root, _is_dataset)
        for folder, pattern in NAMES.items()
        for path in videos_in(children(base).get(folder), root)
    )


def detect(root: Path) -> bool:
    """Users' own data has real/ and fake/ too, so a folder must be named UADFV or hold just its videos."""
    bases = list(matching_folders(root, _is_dataset))
    if len(bases) != 1 or not recognise(root):
        return False
    if "uadfv" in plain(bases[0].name):
        return True
    found = _collect(root)
    return len(found.videos) == sum(SIZES.values()) and not found.notes(SIZES)


def read(root: Path, store: Path) -> Listing:
    found = _collect(root)
    return Listing(found.videos, found.notes(SIZES), drawable=())


def _collect(root: Path) -> Collector:
    found, entries = Collector("UADFV"), children(only_folder(root, _is_dataset))
    for path, name in found.named(videos_in(entries.get("real"), root), NAMES["real"]):
        found.add(Video(f"real/{name[0]}", path, REAL, f"real/{name[1]}", split="test"))
    for path, name in found.named(videos_in(entries.get("fake"), root), NAMES["fake"]):
        original = f"real/{name[1]}"
        found.add(Video(f"fake/{name[0]}", path, FAKE, original, original=original, split="test"))
    return found


def _is_dataset(names: set[str]) -> bool:
    return bool(names & NAMES.keys())


DATASET = Dataset(
    title="UADFV",
    expected="UADFV: real/0000.mp4 and fake/0000_fake.mp4",
    suffixes=VIDEO_SUFFIXES,
    recognise=recognise,
    detect=detect,
    read=read,
    frames=FIELD_FRAMES,
    gives_all_splits=True,
    full_sizes={"test": sum(SIZES.values())},
    methods={},
)
