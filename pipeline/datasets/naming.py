"""Inferring from file names which original each of a user's fakes was made from.

Grouping unrelated videos costs little, but separating related ones leaks between splits, so unclear cases are
grouped.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from ..core.notes import listed
from .layout import plain, stem
from .record import FAKE, REAL, Video

CLASS_FOLDERS = {"real": REAL, "0real": REAL, "fake": FAKE, "1fake": FAKE}
CLASS_WORDS = {"real", "fake", "original"}
FRAME_NAME = re.compile(r"(frame|img|image)?\d+")
FRAME_FOLDERS = 3  # fewer folders of numbered real stills are more likely collections than videos

Words = tuple[str, ...]


def infer_groups(videos: list[Video]) -> tuple[list[Video], list[str]]:
    """Fill in `original`, and `group` where it is empty. A group is named after its first real video."""
    places, are_frames = _places(videos)
    # Videos of one name, class, split and folder are one source: the frames of a video, or its formats.
    sources: dict[tuple[Words, Words, int, str], list[Video]] = defaultdict(list)
    for video, (folders, name) in zip(videos, places, strict=True):
        sources[name, folders, video.label, video.split or ""].append(video)
    reals: dict[Words, dict[str, dict[Words, list[Video]]]] = defaultdict(lambda: defaultdict(dict))
    joined = DisjointSet(video.id for video in videos)
    for (name, folders, label, split), members in sources.items():
        for member in members[1:]:
            joined.merge(members[0].id, member.id)
        if label == REAL:
            reals[name][split][folders] = members

    originals: dict[str, Video] = {}
    donors: dict[str, set[str]] = defaultdict(set)
    namesakes: dict[tuple[Words, str], str] = {}
    unmatched: list[Video] = []
    elsewhere: list[Video] = []
    for (name, folders, label, split), members in sources.items():
        if label == REAL:
            continue
        known = [reading for reading in _readings(name) if reading in reals]
        reading = next((reading for reading in known if _within(reals[reading], split)), None)
        if reading is None:
            (elsewhere if known else unmatched).extend(members)
            joined.merge(members[0].id, namesakes.setdefault((name, split), members[0].id))
            continue
        candidates = _nearest(_within(reals[reading], split), folders)
        for candidate in candidates:
            joined.merge(members[0].id, candidate[0].id)
        if len(candidates) == 1 and len(candidates[0]) == 1:
            original = candidates[0][0]
            originals.update({member.id: original for member in members})
            for donor in _nearest(_within(reals.get(name[len(reading) :], {}), split), folders):
                donors[original.id].add(donor[0].id)
    for target, sources_of_face in donors.items():  # as in FaceForensics++, where 000 and 003 trade faces
        if len(sources_of_face) == 1 and donors.get(donor_id := min(sources_of_face)) == {target}:
            joined.merge(target, donor_id)

    grouped = _with_groups(videos, joined, originals)
    notes = [
        *listed("Fakes whose name matches no real video's", [v.id for v in unmatched if not v.group]),
        *listed("Fakes named after a real video of another split", [v.id for v in elsewhere if not v.group]),
    ]
    if are_frames:
        grouped = [
            replace(v, method="") if _folders(v.path) == (v.method,) and v.kind == "image" else v
            for v in grouped
        ]
        notes.append("Numbered stills in one folder are taken for frames of one video, and share a group.")
    elif any(video.kind == "image" and not video.group for video in videos):
        notes.append(
            "Stills are grouped by name. If several come from one video, give a CSV with a group column."
        )
    return grouped, notes


def _places(videos: list[Video]) -> tuple[list[tuple[Words, Words]], bool]:
    """Return each video's folders below real/ or fake/ and name words, and whether stills are frames."""
    folders = [_folders(video.path) for video in videos]
    numbered = [
        bool(video.kind == "image" and inside and FRAME_NAME.fullmatch(plain(stem(video.path))))
        for video, inside in zip(videos, folders, strict=True)
    ]
    rows = list(zip(videos, folders, numbered, strict=True))
    are_frames = (
        len({inside for video, inside, frame in rows if frame and video.label == REAL}) >= FRAME_FOLDERS
    )
    places = [
        (inside[:-1], _words(inside[-1])) if frame and are_frames else (inside, _words(stem(video.path)))
        for video, inside, frame in rows
    ]
    return places, are_frames


def _folders(path: str) -> Words:
    folders = path.split("/")[:-1]
    start = next((depth + 1 for depth, name in enumerate(folders) if plain(name) in CLASS_FOLDERS), 0)
    return tuple(folders[start:])


def _words(name: str) -> Words:
    words = re.findall(r"[^\W_]+", name.casefold())
    return tuple(word for word in words if word not in CLASS_WORDS) or (name,)


def _readings(name: Words) -> Iterator[Words]:
    """Yield the names that a fake's original may have, the likeliest first."""
    yield name
    if len(name) == 3 and re.fullmatch(r"id\d+", name[1]):  # Celeb-DF's target, donor, recording
        yield name[0], name[2]
    yield from (name[:end] for end in range(len(name) - 1, 0, -1))
    yield from (name[start:] for start in range(1, len(name)))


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
