"""What the readers of published datasets share."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import listed
from .layout import children, plain, stem
from .record import FAKE, REAL, Split, Video

# The field tests on 32 evenly spread frames of each video.
FIELD_FRAMES = {profile: {"budget": 32} for profile in ("quick", "paper")}


class Collector:
    """Gathers videos by id, and the files that are left out."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.by_id: dict[tuple[str, str], Video] = {}
        self.strays: list[str] = []

    @property
    def videos(self) -> list[Video]:
        return list(self.by_id.values())

    def named(self, paths: Iterable[str], pattern: str) -> list[tuple[str, re.Match[str]]]:
        """Match each file's lower-case stem. Other files are left out: they may be renamed test videos."""
        matches = [(path, re.fullmatch(pattern, stem(path).lower())) for path in paths]
        self.strays += [path for path, match in matches if not match]
        return [(path, match) for path, match in matches if match]

    def add(self, video: Video) -> None:
        if self.by_id.setdefault((video.id, video.quality), video) is not video:
            self.strays.append(video.path)

    def notes(self, whole: Mapping[str, int] = {}, labelled: Iterable[str] = ()) -> list[str]:
        """Say what is missing and left out.

        `whole` counts the published videos by their ids' beginning. `labelled` are the ids in a label file.
        """
        ids = {key for key, _ in self.by_id}
        counts = Counter(start for key in ids for start in whole if key.startswith(f"{start}/"))
        lacks = [
            f"{counts[start]:,} of {size:,} in {start}"
            for start, size in whole.items()
            if counts[start] < size
        ]
        return [
            *([f"The download is partial: it has {', '.join(lacks)}."] if lacks else []),
            *listed("Listed but not in the download", set(labelled) - ids),
            *listed(f"Left out, as second copies or not among {self.title}'s videos", self.strays),
        ]


def required_file(folder: Path, name: str, purpose: str) -> Path:
    if (path := children(folder).get(plain(name))) is None:
        raise InputError(f"{folder} lacks {name}, which comes with the download and {purpose}.")
    return path


def parse_word_label(value: object, where: str) -> int:
    """Numbers are refused, since datasets disagree on whether 1 means real."""
    if (label := {"real": REAL, "fake": FAKE}.get(str(value).strip().lower())) is None:
        raise InputError(f"{where}: the label is {value!r}, where real or fake is expected.")
    return label


def parse_split(value: object, where: str) -> Split:
    splits: dict[str, Split] = {"train": "train", "test": "test"}
    if (split := splits.get(str(value).strip().lower())) is None:
        raise InputError(f"{where}: the set is {value!r}, where train or test is expected.")
    return split


def option_path(root: Path, written: str | Path) -> Path:
    """Return the folder that an option names. A relative path starts from the dataset's root."""
    if not (path := root / Path(str(written)).expanduser()).exists():
        raise InputError(f"{path}, which is named beside the path {root}, does not exist.")
    return path


def seen_from(root: Path, folder: Path) -> str:
    """Return what to put before a path in `folder`, a separate download, to make it relative to `root`."""
    inside = folder.is_relative_to(root) and ".." not in folder.relative_to(root).parts
    way = folder.relative_to(root) if inside else folder.resolve().relative_to(root.resolve(), walk_up=True)
    return "".join(f"{part}/" for part in way.parts)
