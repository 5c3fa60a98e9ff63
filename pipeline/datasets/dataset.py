"""How a dataset is declared, for the built-in ones and for plug-ins alike."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..video.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from .record import Split, Video


@dataclass
class Listing:
    """The videos that a dataset's `read` found."""

    videos: list[Video]
    notes: list[str] = field(default_factory=list)  # sentences for the user, shown under the tables
    drawable: tuple[Split, ...] = ("val", "test")  # drawn from the training videos if no video has them
    official: bool = True  # if True, a file in two splits gets a note. Otherwise it is an error
    # By id: videos with the same block get the same drawn split.
    blocks: dict[str, str] = field(default_factory=dict)
    contents: dict[str, tuple[str, int]] = field(default_factory=dict)  # by id: hash and bytes, if known
    unmatched: set[str] = field(default_factory=set)  # the ids of fakes that no original could be found for


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Declares how to read a dataset and how to treat it. docs/extending.md describes each field."""

    title: str
    read: Callable[..., Listing]  # takes the dataset's root, a cache folder and the options
    recognise: Callable[[Path], bool] = Path.exists  # quickly tells whether a root has this layout
    detect: Callable[[Path], bool] | None = None  # a stricter test, for when no setting names the layout
    check: Callable[..., None] | None = None  # raises InputError for faults found without reading a video
    expected: str = "a folder with its videos"  # completes the sentence "Expected ..."
    suffixes: Collection[str] = frozenset(VIDEO_SUFFIXES | IMAGE_SUFFIXES)  # of the files that hold pixels
    short_title: str = ""

    frames: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # stride and budget, by profile
    training_scenes: bool = False  # keep whole frames of every split, and not of test videos alone
    # Its images are face crops already, so they are only resized. "auto" judges each still or frame folder.
    cropped: bool | Literal["auto"] = False
    single_face_only: bool = False  # nothing says which of a fake's several faces is forged
    gives_all_splits: bool = False  # if True, the setting `splits` has no effect on this dataset
    full_sizes: Mapping[str, int] = field(default_factory=dict)  # videos by split, to tell a partial download
    # The forgery methods by title, or a fast function that lists each fake's method. With None, they come
    # from `read`.
    methods: Mapping[str, str] | Callable[..., list[str]] | None = None
    # The demo version's methods; None if there is no demo version.
    demo_methods: tuple[str, ...] | None = None
    # Takes the root and a cache folder, and quickly tells whether the download has nothing better than c40.
    only_c40: Callable[..., bool] | None = None
    # Returns the published videos and their usual frame count, for `status` when `read` would be slow.
    estimate: Callable[[Path, Path], tuple[Listing, int] | None] | None = None
