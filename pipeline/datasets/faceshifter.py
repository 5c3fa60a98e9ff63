"""FaceShifter: a fifth method in FaceForensics++'s folder, with its originals and splits."""

from pathlib import Path

from ..video.suffixes import VIDEO_SUFFIXES
from . import ffpp
from .dataset import Dataset, Listing
from .published import FIELD_FRAMES

METHOD = "FaceShifter"


def read(root: Path, store: Path, splits: Path | None = None) -> Listing:
    return ffpp.read_methods(root, store, splits, (METHOD,))


DATASET = Dataset(
    title=METHOD,
    expected="FaceShifter: manipulated_sequences/FaceShifter/ and original_sequences/youtube/",
    suffixes=VIDEO_SUFFIXES,
    recognise=lambda root: bool(ffpp.source_folders(root, (METHOD,))),
    detect=lambda root: ffpp.has_only(root, METHOD),
    check=ffpp.check,
    read=read,
    only_c40=lambda root, store: ffpp.only_c40(root, store, (ffpp.ORIGINAL, METHOD)),
    frames=FIELD_FRAMES,
    gives_all_splits=True,
    full_sizes={"train": 1440, "val": 280, "test": 280},
    methods={METHOD: METHOD},
)
