"""DF40's face crops: fakes of 40 methods, with real crops from FaceForensics++ and Celeb-DF v2."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import listed, suggest
from ..video.suffixes import IMAGE_SUFFIXES
from . import celebdf
from .crops import EVERY_FRAME, check_label, json_files, read_entries
from .dataset import Dataset, Listing
from .df40_folders import DOMAINS, OTHER, Place, image_folders, place_of, real_crops
from .ffpp_splits import Pairs, download_pairs, find_pairs, named_pairs
from .layout import children, matching_folders, plain
from .published import Collector, option_path, seen_from
from .record import FAKE, Split, Video

METHODS = 40
REAL_DATASETS = {"ff": "FaceForensics++", "cdf": "Celeb-DF-v2"}
Placed = list[tuple[Place, Video]]


def recognise(root: Path) -> bool:
    return any(matching_folders(root, lambda names: bool(names & {*DOMAINS, "fake", "frames"}), 3))


def detect(root: Path) -> bool:
    methods = matching_folders(root, lambda names: bool(names & DOMAINS.keys()))
    inside = [children(method) for method in methods if plain(method.name) not in ("real", "fake")]
    in_frames = any("frames" in children(entries.get(domain)) for entries in inside for domain in DOMAINS)
    return in_frames or (plain(root.name).startswith("df40") and recognise(root))


def read(
    root: Path,
    store: Path,
    domain: str = "",
    methods: str | Collection[str] = (),
    real: str = "",
    json: str | None = None,
    splits: Path | None = None,
) -> Listing:
    everything = [(place, video) for place, video in _videos(root, root) if place.method]
    placed = _chosen(root, everything, domain, methods)
    parts = {(place.method, place.domain) for place, _ in placed}
    # A method has a file for each domain. Those that pool the methods are not read: some have no test split.
    files, names = (
        json_files(root, json),
        {part: plain(part[0] + part[1].replace(OTHER, "")) for part in parts},
    )
    known = {part: files[name] for part, name in names.items() if name in files}
    in_json = _splits_in_json({file: method for (method, _), file in known.items()})

    found, unlisted = Collector("DF40"), []
    for place, video in sorted(placed, key=lambda each: each[0].for_training):
        if (place.method, place.domain) not in known:
            found.add(video)
        elif video.id in in_json:
            found.add(replace(video, split=in_json[video.id]))
        else:
            unlisted.append(video.id)
    reals, pairs, notes = _real_videos(root, store, real, splits, {each for _, each in parts}, in_json)
    videos, leaking = _apart([*found.videos, *reals], pairs)
    if not any(video.label == FAKE and video.split == "train" for video in videos):
        videos = [video for video in videos if video.split == "test"]

    if (count := len({place.method for place, _ in everything})) < METHODS:
        notes.append(f"The download is partial: it has {count} of {METHODS} methods.")
    if len({each for _, each in parts}) > 1:
        notes.append("Its domains are pooled here, and reported apart in papers. Choose one with `domain`.")
    notes += [
        *listed(
            "Taken from their folders, for want of a JSON file",
            [" ".join(each) for each in parts - known.keys()],
        ),
        *found.notes(
            labelled={key for key in in_json if in_json[key] == "test"} - {video.id for video in reals}
        ),
        *listed("Left out, as not in the JSON files", unlisted),
        *listed("Left out of training, as they share footage with test videos", leaking),
    ]
    return Listing(videos, notes, drawable=("val",))


def _videos(folder: Path, root: Path) -> Iterator[tuple[Place, Video]]:
    above, prefix = folder.absolute().parts[-5:], seen_from(root, folder)
    for found, images in image_folders(folder):
        parts = found.relative_to(folder).parts
        if place := place_of([*(above if folder != root else above[-1:]), *parts]):
            method = place.method if place.label == FAKE else ""
            split: Split = "train" if place.for_training else "test"
            for file in images if place.holds_stills else [""]:
                path, key = prefix + "/".join(filter(None, [*parts, file])), place.id(file)
                group = _group(place, key)
                yield (
                    place,
                    Video(
                        key,
                        path,
                        place.label,
                        group,
                        method,
                        split=split,
                        kind="image" if file else "sequence",
                    ),
                )


def _group(place: Place, key: str) -> str:
    """Return the id of the real video that this one is named after, or else its own."""
    if place.holds_stills:
        return key
    name = place.inner[-1]
    if place.domain == OTHER:
        return f"{place.method}/real/{name.removesuffix('_fake')}"
    if place.domain == "ff":
        return f"ff/{name[:3]}" if re.match(r"\d{3}(_|$)", name) else key
    return "cdf/" + (celebdf.original_of(name).lower() or "/".join(place.inner))


def _chosen(root: Path, placed: Placed, domain: str, methods: str | Collection[str]) -> Placed:
    forged = {(plain(place.method), place.domain) for place, _ in placed if place.label == FAKE}
    if not forged:
        raise InputError(f"{root} has no fakes of DF40, such as simswap/ff/frames/000_003/000.png.")
    domains = sorted({each for _, each in forged})
    if domain and domain not in domains:
        raise InputError(f"{root} has no fakes of the domain {domain}. It has {', '.join(domains)}.")
    forged = {part for part in forged if domain in ("", part[1])}
    present = sorted({method for method, _ in forged})
    wanted = {plain(str(name)) for name in (methods if isinstance(methods, list | tuple) else [methods])}
    for name in sorted(wanted.difference(present)):
        raise InputError(f"{root} has no fakes of the method {name}. {suggest(name, present)}")
    forged = {part for part in forged if part[0] in (wanted or present)}
    return [(place, video) for place, video in placed if (plain(place.method), place.domain) in forged]


def _splits_in_json(methods: dict[Path, str]) -> dict[str, Split]:
    """Read each method's file. A video under test is only tested on, wherever else it is listed."""
    splits: dict[str, Split] = {}
    for method, entry in ((methods[file], entry) for file in sorted(methods) for entry in read_entries(file)):
        keys = {"/".join(entry.frames[0])}  # in no folder of DF40, and so reported as absent
        if place := place_of(entry.frames[0][:-1]):
            check_label(entry, place.label)
            keys = {place._replace(method=place.method and method).id(frame[-1]) for frame in entry.frames}
        for key in keys:
            splits[key] = "test" if "test" in (entry.split, splits.get(key)) else "train"
    return splits


def _real_videos(
    root: Path, store: Path, real: str, splits: Path | None, domains: set[str], in_json: dict[str, Split]
) -> tuple[list[Video], Pairs, list[str]]:
    """Return the real videos of these domains, FaceForensics++'s splits if they are known, and notes."""
    videos, notes = [], []
    pairs: Pairs = {}
    for domain in sorted(domains - {OTHER}):
        beside = children(root.absolute().parent).get(plain(REAL_DATASETS[domain]))
        folders = [option_path(root, real)] if real else [root, *filter(None, [beside])]
        if not (crops := next(filter(None, (real_crops(folder, domain) for folder in folders)), None)):
            raise InputError(
                f"DF40 needs the real crops of {REAL_DATASETS[domain]}, which are a separate download. "
                f"Name their folder, as in `{{path: {root}, real: FOLDER}}`, or choose another `domain`."
            )
        base, frames = crops
        found = [video for folder in frames for _, video in _videos(folder, root)]
        given = {key: split for key, split in in_json.items() if key.startswith(f"{domain}/")}
        if domain == "ff":
            pairs = (named_pairs(splits) if splits else find_pairs(base)) or (
                {} if given else download_pairs(store)
            )
            official = {f"ff/{n}": pairs[pair] for pair in pairs for n in pair}
        else:
            file = children(base).get(plain(celebdf.LIST))
            names = celebdf.read_test_list(file) if file else ()
            official = {f"cdf/{name.lower()}": "test" for name in names if "synthesis" not in name}
        if given := given or official:
            found = [
                replace(v, split="test" if given[v.id] == "test" else "train") for v in found if v.id in given
            ]
            absent = {key for key in official if official[key] == "test" and key not in in_json} - {
                v.id for v in found
            }
            notes += listed("Real test videos that are not in the download", absent)
        else:
            notes.append(
                f"Without {celebdf.LIST} or JSON files, all of Celeb-DF's real videos are tested on."
            )
        videos += found
    return videos, pairs, notes


def _apart(videos: list[Video], pairs: Pairs) -> tuple[list[Video], list[str]]:
    """Test only on FaceForensics++'s test pairs, and return apart the training videos that would leak."""
    pair_of = {f"ff/{number}": pair for pair in pairs for number in pair}
    videos = [
        replace(video, group="ff/" + "_".join(pair), split=video.split if pairs[pair] == "test" else "train")
        if (pair := pair_of.get(video.group))
        else video
        for video in videos
    ]
    tested = {video.group for video in videos if video.split == "test"}
    leaking = {video.id for video in videos if video.split == "train" and video.group in tested}
    return [video for video in videos if video.id not in leaking], sorted(leaking)


DATASET = Dataset(
    title="DF40",
    expected="DF40's crops, such as simswap/ff/frames/000_003/000.png",
    suffixes=IMAGE_SUFFIXES,
    recognise=recognise,
    detect=detect,
    read=read,
    frames=EVERY_FRAME,
    cropped=True,
)
