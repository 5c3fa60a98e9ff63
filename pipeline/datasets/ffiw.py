"""FFIW-10K: videos of several people, of whom some are forged. Papers test on its val folder."""

from pathlib import Path

from ..core.notes import listed
from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .layout import children, matching_folders, only_folder, stem, videos_in
from .published import FIELD_FRAMES, Collector
from .record import FAKE, REAL, Split, Video

FOLDERS = {"source": REAL, "target": FAKE}
PARTS: dict[str, Split] = {"train": "train", "val": "test"}
SIZES = {"source/val": 250, "target/val": 250}


def recognise(root: Path) -> bool:
    bases = matching_folders(root, _is_dataset)
    return any(children(children(base).get(folder)).keys() & PARTS for base in bases for folder in FOLDERS)


def read(root: Path, store: Path) -> Listing:
    entries, found = children(only_folder(root, _is_dataset)), Collector("FFIW")
    for part, split in PARTS.items():
        files = {
            name: videos_in(children(entries.get(name)).get(part), root) for name in (*FOLDERS, "targetmask")
        }
        masks = {stem(path).lower(): path for path in files["targetmask"]}
        for folder, label in FOLDERS.items():
            for path, name in found.named(files[folder], rf"(?:{part}_)?\d+"):
                source = f"source/{part}/{name[0]}"
                original, mask = (source, masks.get(name[0], "")) if label == FAKE else ("", "")
                key = f"{folder}/{part}/{name[0]}"
                found.add(Video(key, path, label, source, original=original, split=split, mask=mask))
    unmasked = [
        video.id for video in found.videos if video.split == "train" and video.original and not video.mask
    ]
    notes = [
        "Its val folder is the test set, as in the papers.",
        "Not every face in a fake is forged, so compare detectors by video rather than by frame.",
        *found.notes(SIZES),
        *listed("Fakes without a mask, so training takes their most persistent face", unmasked, 3),
    ]
    return Listing(found.videos, notes, drawable=("val",))


def _is_dataset(names: set[str]) -> bool:
    return bool(names & FOLDERS.keys())


DATASET = Dataset(
    title="FFIW",
    expected="FFIW-10K: source/ and target/, each with val/ or train/",
    suffixes=VIDEO_SUFFIXES,
    recognise=recognise,
    read=read,
    frames=FIELD_FRAMES,
    full_sizes={"test": sum(SIZES.values())},
    methods={},
)
