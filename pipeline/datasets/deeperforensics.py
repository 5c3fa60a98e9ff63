"""DeeperForensics-1.0. Its real videos are FaceForensics++'s c23 originals, and not its source_videos/."""

import re
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import suggest
from ..video.suffixes import VIDEO_SUFFIXES
from . import ffpp
from .dataset import Dataset, Listing
from .ffpp_quality import verify_qualities
from .labelfiles import read_text
from .layout import children, matching_folders, only_folder, plain, stem, videos_in
from .published import FIELD_FRAMES, Collector, option_path, required_file, seen_from
from .record import FAKE, REAL, SPLITS, Split, Video

STANDARD = "end_to_end"
NAME = r"(\d{3})_[mw]\d{3}"  # the FaceForensics++ video, and the actor whose face is put on it
SHARED_ORIGINALS = (
    "Its real videos are FaceForensics++'s, but its splits are not. "
    "A detector trained on FaceForensics++ has seen many of the real test videos."
)


def check(root: Path, originals: str | Path = ".", variant: str = STANDARD) -> None:
    _splits(root)
    _variant_folder(root, variant)
    _originals(root, originals)


def read(root: Path, store: Path, originals: str | Path = ".", variant: str = STANDARD) -> Listing:
    splits, folder, found = _splits(root), _variant_folder(root, variant), Collector("DeeperForensics")
    method = folder.name.lower()
    for path, name in found.named(videos_in(folder, root), NAME):
        if name[0] in splits:
            original = f"original/{name[1]}"
            found.add(Video(f"{method}/{name[0]}", path, FAKE, original, method, original, splits[name[0]]))
        else:
            found.strays.append(path)
    targets = {f"original/{name[:3]}": split for name, split in splits.items()}
    reals = [
        Video(key, path, REAL, key, split=targets[key], quality="c23")
        for path in _originals(root, originals)
        if (key := f"original/{stem(path)}") in targets
    ]
    verified, notes = verify_qualities(reals, root, store)
    for video in verified:
        if video.quality == "c23":  # the fakes have one quality, and so must these
            found.add(Video(video.id, video.path, REAL, video.group, split=video.split))
    notes += found.notes(labelled=[*targets, *(f"{method}/{name}" for name in splits)])
    return Listing(found.videos, [SHARED_ORIGINALS, *notes], drawable=())


def _splits(root: Path) -> dict[str, Split]:
    """Return each fake's split by its name."""
    base = only_folder(root, _is_dataset)
    folder = required_file(required_file(base, "lists", "has the splits"), "splits", "has the splits")
    splits: dict[str, Split] = {}
    targets: dict[str, Split] = {}
    for split in SPLITS:
        path, count = required_file(folder, f"{split}.txt", "lists a split"), 0
        for number, line in enumerate(read_text(path).splitlines(), 1):
            names = list(re.finditer(rf"\b{NAME}\b", line.lower()))
            if (
                not re.search(r"\w", line)
                or line.lstrip().startswith("#")
                or not (count or names or "mp4" in line)
            ):
                continue  # an empty row, a comment, or a title above the list
            if len(names) != 1:
                raise InputError(
                    f"{path}, line {number} is {line!r}. Expected one name, such as 000_M101.mp4."
                )
            if targets.setdefault(names[0][1], split) != split:
                raise InputError(f"{path}, line {number}: video {names[0][1]} is in another split too.")
            splits[names[0][0]], count = split, count + 1
        if not count:
            raise InputError(f"{path} lists no videos. Download it again.")
    return splits


def _variant_folder(root: Path, variant: str) -> Path:
    variants = children(children(only_folder(root, _is_dataset))["manipulatedvideos"])
    if plain(str(variant)) not in variants:
        advice = suggest(str(variant), [folder.name for folder in variants.values()])
        raise InputError(f"{root} has no manipulated_videos/{variant}. Choose one with `variant`. {advice}")
    return variants[plain(str(variant))]


def _originals(root: Path, originals: str | Path) -> list[str]:
    place = option_path(root, originals)
    folders = ffpp.source_folders(place, (ffpp.ORIGINAL,)).values()
    files = [
        path for each in folders for quality, path in ffpp.files_by_quality(each, place) if quality == "c23"
    ]
    if not files:
        raise InputError(
            f"DeeperForensics's real videos are FaceForensics++'s c23 originals, and {place} has none. "
            f"Set datasets.ffpp, or write `{{path: {root}, originals: FOLDER}}` with that folder."
        )
    prefix = seen_from(root, place)
    return [prefix + path for path in files]


def _is_dataset(names: set[str]) -> bool:
    return "manipulatedvideos" in names


DATASET = Dataset(
    title="DeeperForensics",
    expected="DeeperForensics-1.0: manipulated_videos/ and lists/splits/",
    suffixes=VIDEO_SUFFIXES,
    recognise=lambda root: any(matching_folders(root, _is_dataset)),
    check=check,
    read=read,
    frames=FIELD_FRAMES,
    gives_all_splits=True,
    full_sizes={"train": 1406, "val": 192, "test": 402},
    methods={},
)
