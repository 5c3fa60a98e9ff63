"""Finding DF40's folders of crops, which its archives and its JSON files spell in different ways."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..video.suffixes import is_frame
from .crops import BESIDE_FRAMES
from .layout import children, matching_folders, plain, stem
from .record import FAKE, REAL
from .walk import is_folder, visible_entries

DOMAINS = {"ff": "ff", "ffpp": "ff", "cdf": "cdf", "cdfv2": "cdf"}  # the dataset whose videos were forged
OTHER = "other"  # the domain of the methods that bring their own real/ and fake/
LABELS = {"real": REAL, "fake": FAKE}
CELEBDF_REALS = {"celebreal", "youtubereal"}
ALIASES = {"heygen_new": "heygen", "whichfaceisreal": "whichisreal"}  # as the JSON files call these folders
NOT_SEARCHED = {*BESIDE_FRAMES, "originalsequences", "manipulatedsequences", "celebsynthesis"}
DEEPEST = 10  # folders, which also ends a loop of links


class Place(NamedTuple):
    """What a folder of images holds."""

    method: str  # "" for the real crops that all methods share
    domain: str
    label: int
    inner: tuple[str, ...]  # the folders below the domain's or the label's
    for_training: bool = False

    @property
    def holds_stills(self) -> bool:
        return not self.inner or self.inner[-1] == "inversions"

    def id(self, file: str = "") -> str:
        kind = list(LABELS)[self.label] if self.domain == OTHER else self.domain
        return "/".join(
            filter(None, [self.method, kind, *self.inner, stem(file).lower() if self.holds_stills else ""])
        )


def place_of(folders: Sequence[str]) -> Place | None:
    """Read a folder's path from its end, since it may start anywhere."""
    names = [name.lower().removeprefix("fake_from_") for name in folders if name.lower() != "frames"]
    words = [plain(name) for name in names]
    if words[-4:-2] == ["originalsequences", "youtube"]:
        return Place("", "ff", REAL, (names[-1],))
    if len(names) > 1 and words[-2] in CELEBDF_REALS and folders[-2].lower() == "frames":
        made_from_them = len(names) > 3 and words[-3] in DOMAINS and words[-4] != "real"
        if not made_from_them:
            return Place("", "cdf", REAL, tuple(names[-2:]))
    for depth in range(len(names) - 1, -1, -1):
        word, below = words[depth], tuple(names[depth + 1 :])
        if depth and word in DOMAINS:
            training = any(each.endswith("train") for each in words[:depth])
            return Place(_method(names[depth - 1]), DOMAINS[word], FAKE, below, training)
        if depth and word in LABELS and words[depth - 1] != word:  # some archives unpack to fake/fake/
            inner = tuple(name for name in below if name != word)
            return Place(_method(names[depth - 1]), OTHER, LABELS[word], inner)
        if word.endswith("train") and len(below) > 1:  # the training download has no folder for its domain
            return Place(
                _method(below[0]), "ff", FAKE, tuple(name for name in below if name != below[0]), True
            )
    return None


def image_folders(folder: Path, depth: int = DEEPEST) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder that holds images, with their names."""
    entries = visible_entries(folder)
    if images := [entry.name for entry in entries if is_frame(entry.name)]:
        yield folder, images
    for entry in filter(is_folder, entries if depth else ()):
        if plain(entry.name) not in NOT_SEARCHED:
            yield from image_folders(folder / entry.name, depth - 1)


def real_crops(folder: Path, domain: str) -> tuple[Path, list[Path]] | None:
    """Find a domain's dataset at or below `folder`. Returns its folder, and its `frames` of real crops."""
    marks = {"originalsequences"} if domain == "ff" else CELEBDF_REALS
    for base in matching_folders(folder, lambda names: bool(names & marks), 3):
        top = children(base)
        youtube = children(children(top.get("originalsequences")).get("youtube"))
        sources = [youtube.get("c23")] if domain == "ff" else [top.get(name) for name in sorted(marks)]
        frames = [found for source in sources if (found := children(source).get("frames"))]
        place = frames and place_of([*frames[0].absolute().parts, "0"])
        if place and not place.method and "v1" not in base.name.lower():
            return base, frames
    return None


def _method(folder: str) -> str:
    return ALIASES.get(folder, folder)
