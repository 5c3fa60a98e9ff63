"""How a dataset is declared, for the built-in ones and for plug-ins alike."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..video.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from .record import Split, Video


@dataclass
class Listing:
    """The videos that a dataset's `read` found."""

    videos: list[Video]
    notes: list[str] = field(default_factory=list)  # sentences for the user, shown under the tables
    drawable: tuple[Split, ...] = ("val", "test")  # drawn from the training videos if no video has them
    official: bool = True  # a file that is in two splits is then reported. Otherwise it is an error
    blocks: dict[str, str] = field(default_factory=dict)  # by id: sets of groups that share a drawn split
    contents: dict[str, tuple[str, int]] = field(default_factory=dict)  # by id: hash and bytes, if known


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A dataset's layout and all its policy. docs/extending.md describes each field."""

    title: str
    read: Callable[..., Listing]  # from the dataset's root, a folder for caches, and its options
    recognise: Callable[[Path], bool] = Path.exists  # whether a root has this layout, from a few listings
    check: Callable[..., None] | None = None  # raises InputError for faults that show without any video
    expected: str = "a folder with its videos"  # completes the sentence "Expected ..."
    suffixes: Collection[str] = frozenset(VIDEO_SUFFIXES | IMAGE_SUFFIXES)  # of the files that hold pixels
    short_title: str = ""

    frames: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # stride and budget, by profile
    training_scenes: bool = False  # keep whole frames of every split, and not of test videos alone
    single_face_only: bool = False  # train only on videos that never show two faces at once
    gives_all_splits: bool = False  # so that the setting `splits` has no effect on it
    full_sizes: Mapping[str, int] = field(default_factory=dict)  # videos by split, to tell a partial download
    # Its forgery methods by their titles, or a quick way to get each fake's. None takes them from `read`.
    methods: Mapping[str, str] | Callable[[Path], list[str]] | None = None
    demo_methods: tuple[str, ...] | None = None  # those of its synthetic miniature. None if it has none
    # For `status`, where `read` would take long: the published videos and their usual number of frames.
    estimate: Callable[[Path, Path], tuple[Listing, int] | None] | None = None
