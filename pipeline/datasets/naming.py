"""Inferring from file names which original each of a user's fakes was made from.

Grouping unrelated videos costs little, but separating related ones leaks between splits, so unclear cases are
grouped.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from ..core.notes import listed
from ..video.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from .dataset import Listing
from .layout import plain, stem
from .record import FAKE, REAL, Split, Video

CLASS_FOLDERS = {"real": REAL, "0real": REAL, "fake": FAKE, "1fake": FAKE}
SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
CLASS_WORDS = {"real", "fake", "original"}
FRAME_NAME = re.compile(r"(frame|img|image)?\d+")
FRAME_FOLDERS = 3  # fewer folders of numbered real stills are more likely collections than videos
WRAPPERS = {"frames", "faces", "crops", "images", "imgs"}  # folders that name neither a video nor a method
UNNAMED = WRAPPERS | SPLIT_NAMES.keys()
MEDIA = tuple(VIDEO_SUFFIXES | IMAGE_SUFFIXES)
FRAME_ENDING = re.compile(r"(?i)(?<=[^\W_])[\s_-]+frame[\s_-]*\d+$")
# Celeb-DF's id0_id16_0001, DFD's 24_23__kitchen__YR5OVD4S, and FaceForensics++'s 000_003.
PAIR = re.compile(r"\b(id\d+ id\d+ \d+|\d\d \d\d [a-z]{2,}|\d{3} \d{3})\b")

Words = tuple[str, ...]


class Reading(NamedTuple):
    """One way to read a fake's name."""

    original: Words
    donor: Words = ()  # the video that gave the face


def infer_groups(videos: list[Video], frames: Collection[str], given: Mapping[str, str]) -> Listing:
    """Fill in `original`, and `group` where it is empty. A group is named after its first real video.

    `frames` are the ids of stills that are named after their folder. `given` has some fakes' originals.
    """
    # Videos of one name, class, split and folder are one source: the frames of a video, or its formats.
    sources: dict[tuple[Words, Words, int, str], list[Video]] = defaultdict(list)
    for video in videos:
        folders, name = _place(video, video.id in frames)
        sources[name, folders, video.label, video.split or ""].append(video)
    reals: dict[Words, dict[str, dict[Words, list[Video]]]] = defaultdict(lambda: defaultdict(dict))
    joined = DisjointSet(video.id for video in videos)
    for (name, folders, label, split), members in sources.items():
        for member in members[1:]:
            joined.merge(members[0].id, member.id)
        if label == REAL:
            reals[name][split][folders] = members

    originals, blocks = _given_originals(videos, given)
    for key, block in blocks.items():
        joined.merge(key, block)
    donors: dict[str, set[str]] = defaultdict(set)
    namesakes: dict[tuple[Words, str], str] = {}
    unmatched: list[str] = []
    elsewhere: list[str] = []
    for (name, folders, label, split), members in sources.items():
        if label == REAL:
            continue
        first = members[0].id
        known = [reading for reading in readings(name) if reading.original in reals]
        reading = next((reading for reading in known if _within(reals[reading.original], split)), None)
        if reading is None:
            loose = (member.id for member in members if not member.group and member.id not in blocks)
            (elsewhere if known else unmatched).extend(loose)
            joined.merge(first, namesakes.setdefault((_family(name), split), first))
            continue
        candidates = _nearest(_within(reals[reading.original], split), folders)
        if first in originals:  # a name that disagrees with the given original is a coincidence
            candidates = [candidate for candidate in candidates if originals[first] in candidate]
        for candidate in candidates:
            joined.merge(first, candidate[0].id)
        if len(candidates) == 1 and len(candidates[0]) == 1:
            for member in members:
                originals.setdefault(member.id, candidates[0][0])
        if candidates and (found := _nearest(_within(reals.get(reading.donor, {}), split), folders)):
            donors[candidates[0][0].id].add(found[0][0].id)
    for target, sources_of_face in donors.items():  # as in FaceForensics++, where 000 and 003 trade faces
        if len(sources_of_face) == 1 and donors.get(donor_id := min(sources_of_face)) == {target}:
            joined.merge(target, donor_id)

    grouped = [
        replace(v, method="") if v.id in frames and _below_class(v.path) == (v.method,) else v
        for v in _with_groups(videos, joined, originals)
    ]
    notes = [
        *listed("Fakes whose name matches no real video's", unmatched),
        *listed("Fakes named after a real video of another split", elsewhere),
    ]
    if frames:
        notes.append("Numbered stills in one folder are taken for frames of one video, and share a group.")
    elif any(video.kind == "image" and not video.group for video in videos):
        notes.append(
            "Stills are grouped by name. If several come from one video, give a CSV with a group column."
        )
    return Listing(grouped, notes, blocks=blocks, unmatched={*unmatched, *elsewhere})


def listed_frames(videos: list[Video], every: bool = False) -> set[str]:
    """Return the ids of a list's stills that are frames of a video, which is named after their folder."""
    numbered = {
        video.id: (video.label, inside)
        for video in videos
        if video.kind == "image"
        and (inside := _below_class(video.path))
        and any(
            FRAME_NAME.fullmatch(plain(stem(video.path)).removeprefix(prefix))
            for prefix in ("", plain(inside[-1]))
        )
    }
    real_folders = {inside for label, inside in numbered.values() if label == REAL}
    return set(numbered) if every or len(real_folders) >= FRAME_FOLDERS else set()


def inner_folders(path: str) -> Words:
    """A file's folders below real/ or fake/ that may name a method or a video."""
    return tuple(name for name in _below_class(path) if plain(name) not in UNNAMED)


def folder_words(name: str) -> Words:
    """The words of a folder of frames, which may have kept its video's suffix."""
    return words(stem(name) if name.lower().endswith(tuple(VIDEO_SUFFIXES)) else name)


def words(name: str) -> Words:
    found = re.findall(r"[^\W_]+", name.casefold())
    return tuple(word for word in found if word not in CLASS_WORDS) or (name,)


def readings(name: Words) -> Iterator[Reading]:
    """Yield the names that a fake's original may have, the likeliest first."""
    start = _pair_at(name)
    shortest = 1 if start is None else start + 2
    yield from (Reading(name[:end], name[end:]) for end in range(len(name), shortest - 1, -1))
    if start is not None:
        target, donor = name[start : start + 2]
        # In Celeb-DF and DFD the face comes from a person, and not from a recording of the same name.
        traded = len(donor) == 3 and donor.isdecimal()
        for before in dict.fromkeys((name[:start], ())):
            for after in (name[start + 2 : end] for end in range(len(name), start + 1, -1)):
                yield Reading((*before, target, *after), (*before, donor, *after) if traded else ())
    yield from (Reading(name[:end], name[end:]) for end in range(shortest - 1, 0, -1))
    yield from (Reading(name[skipped:]) for skipped in range(1, len(name)))


def _pair_at(name: Words) -> int | None:
    """Where a name has the target and the donor, in a known dataset's way."""
    text = " ".join(name)
    match = PAIR.search(text)
    return text.count(" ", 0, match.start()) if match else None


def _family(name: Words) -> Words:
    """What the fakes of one original have in common, where that original is absent."""
    if (start := _pair_at(name)) is None:
        return name
    target, donor, *after = name[start:]
    if target.startswith("id"):
        return target, after[0]
    if len(target) == 2:
        return target, *(after[:-1] or after)  # DFD's names end with a random code
    return min(target, donor), max(target, donor)


def _given_originals(
    videos: list[Video], given: Mapping[str, str]
) -> tuple[dict[str, Video], dict[str, str]]:
    """Look up each given original by its path, or else by the longest ending of it that a listed path has.

    Returns the fakes' real originals, and for all the videos so related an id that stands for their family.
    """
    by_ending: dict[Words, list[Video]] = defaultdict(list)
    for video in videos if given else ():
        parts = _path_parts(video.id)
        for start in range(len(parts)):
            by_ending[parts[start:]].append(video)
    exact = {video.id: video for video in videos}
    originals: dict[str, Video] = {}
    related = DisjointSet()
    absent: dict[Words, str] = {}
    for key, written in given.items():
        parts = _path_parts(written)
        endings = (by_ending.get(parts[start:], []) for start in range(len(parts)))
        others = next(filter(None, ([v for v in found if v.id != key] for found in endings)), [])
        found = [exact[written]] if written in exact else [v for v in others if v.label == REAL] or others
        if len(found) == 1 and found[0].label == REAL:
            originals[key] = found[0]
        for other in [video.id for video in found] or [absent.setdefault(parts, key)]:
            related.add(key)
            related.add(other)
            related.merge(key, other)
    if related.n_subsets == len(related):  # the column relates nothing, so it means something else
        return {}, {}
    return originals, {key: related[key] for key in related}


def _path_parts(path: str) -> Words:
    *folders, name = path.casefold().split("/")
    name = stem(name) if name.endswith(MEDIA) else name.removesuffix(".0")  # pandas writes 12 as 12.0
    return *folders, name.lstrip("0") if name.isdecimal() else name  # and spreadsheets write 012 as 12


def _place(video: Video, is_frame: bool) -> tuple[Words, Words]:
    """Return a video's folders below real/ or fake/, and the words of its name."""
    inside = _below_class(f"{video.path}/" if video.kind == "sequence" else video.path)
    if inside and (is_frame or video.kind == "sequence"):
        while len(inside) > 1 and plain(inside[-1]) in WRAPPERS:
            inside = inside[:-1]
        return inside[:-1], folder_words(inside[-1])
    name = stem(video.path)
    return inside, words(FRAME_ENDING.sub("", name) if video.kind == "image" else name)


def _below_class(path: str) -> Words:
    folders = path.split("/")[:-1]
    start = next((depth + 1 for depth, name in enumerate(folders) if plain(name) in CLASS_FOLDERS), 0)
    return tuple(folders[start:])


def _within(by_split: dict[str, dict[Words, list[Video]]], split: str) -> list[dict[Words, list[Video]]]:
    """The real videos that a fake of this split may be joined to."""
    return [by_folder for other, by_folder in by_split.items() if not split or other in (split, "")]


def _nearest(namesakes: list[dict[Words, list[Video]]], folders: Words) -> list[list[Video]]:
    """Return the real videos of one name whose folders also occur in the fake's path, or else all."""
    for length in range(len(folders), -1, -1):
        for start in range(len(folders) - length, -1, -1):
            run = folders[start : start + length]
            if found := [by_folder[run] for by_folder in namesakes if run in by_folder]:
                return found
    return [members for by_folder in namesakes for members in by_folder.values()]


def _with_groups(videos: list[Video], joined: DisjointSet, originals: dict[str, Video]) -> list[Video]:
    names: dict[str, str] = {}
    for video in sorted(videos, key=lambda video: (not video.group, video.label, video.id)):
        names.setdefault(joined[video.id], video.group or video.id)
    groups = {video.id: video.group or names[joined[video.id]] for video in videos}
    # A group that the user gave takes precedence over matching names.
    kin = {fake: real.id for fake, real in originals.items() if groups[fake] == groups[real.id]}
    return [replace(video, group=groups[video.id], original=kin.get(video.id, "")) for video in videos]
