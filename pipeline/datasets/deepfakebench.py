"""DeepfakeBench's released face crops, of one of its datasets at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import first_few, listed, suggest
from ..video.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_frame
from . import ffpp
from .crops import BESIDE_FRAMES, EVERY_FRAME, Entry, check_label, json_files, read_entries
from .dataset import Dataset, Listing
from .deepfakebench_subsets import SUBSETS, Found, Subset
from .ffpp_quality import QUALITIES
from .layout import WRAPPERS, children, plain, relative
from .record import FAKE, Video
from .walk import is_folder, visible_entries, walk

FIRST_FOLDERS = {
    plain(place.partition("/")[0]) for each in SUBSETS.values() for place in each.places.values()
}


def recognise(root: Path) -> bool:
    return any(_bases(root))


def subsets_in(root: Path) -> list[str]:
    """The datasets of which `root` has crops of fakes. Where the videos lie beside them, those are used."""
    found = []
    for name, base in _bases(root):
        places = list(_places(base, SUBSETS[name]))
        forged = any(SUBSETS[name].label(source) == FAKE for source, _, _ in places)
        if forged and not any(_has_videos(frames.parent) for _, _, frames in places):
            found.append(name)
    return [name for name in SUBSETS if name in found]


def check(root: Path, subset: str = "", json: str | None = None, splits: Path | None = None) -> None:
    from PIL import Image  # slow to import, and every command imports this file

    chosen, base = _choose(root, subset)
    json_files(root, json)
    for _, _, frames in _places(base, chosen):
        first = next(filter(is_frame, walk(frames)), None)
        with suppress(OSError), Image.open(frames / (first or "")) as image:  # cropping reports a broken one
            if image.width != image.height:
                raise InputError(
                    f"{frames} holds whole frames of {image.width} x {image.height}, not square face crops. "
                    "List its folders in a CSV file instead, as your own data."
                )


def read(
    root: Path, store: Path, subset: str = "", json: str | None = None, splits: Path | None = None
) -> Listing:
    chosen, base = _choose(root, subset)
    videos = []
    for source, quality, frames in _places(base, chosen):
        for folder in (frames / entry.name for entry in visible_entries(frames) if is_folder(entry)):
            if any(map(is_frame, walk(folder))):
                key, path = f"{source}/{folder.name.lower()}", relative(folder, root)
                videos.append(Video(key, path, chosen.label(source), "", quality=quality, kind="sequence"))
    files = json_files(root, json)
    file = next((files[name] for name in chosen.json_names if name in files), None)
    found = Found(base, store, splits, videos, _entries_by_id(file, chosen) if file else {})
    listing = chosen.complete(found)
    kept, present = {video.id for video in listing.videos}, {video.id for video in videos}
    partial = f"The download is partial: it has {len(kept):,} videos, of about {chosen.size:,}."
    notes = [
        f"These are DeepfakeBench's crops of {chosen.title}.",
        *([partial] if len(kept) < 0.98 * chosen.size else []),  # it found no face in a few videos
        *listed("Test videos in the JSON file but not in the download", found.tested.keys() - present),
        *listed("Left out, as not named or listed like the dataset's videos", present - kept),
    ]
    return replace(listing, notes=notes + listing.notes)


def _entries_by_id(file: Path, subset: Subset) -> dict[str, list[Entry]]:
    sources = {plain(place.rpartition("/")[2]): source for source, place in subset.places.items()}
    entries: dict[str, list[Entry]] = {}
    for entry in read_entries(file):
        # Paths start anywhere, so read their ending: source, perhaps quality, frames, video, file.
        folders = [part for part in entry.frames[0][:-1] if plain(part) not in ("frames", *QUALITIES)]
        *_, above, name = "", "", *folders
        if source := sources.get(plain(above)):
            if subset.labelled_by_folder:
                check_label(entry, subset.label(source))
            entries.setdefault(f"{source}/{name.lower()}", []).append(entry)
        elif above not in ffpp.SEPARATE:  # which are other datasets in FaceForensics++'s folder
            raise InputError(f"{entry.where}: {'/'.join(entry.frames[0])} is in no folder of {subset.title}.")
    return entries


def _choose(root: Path, name: str) -> tuple[Subset, Path]:
    """Return the dataset to read, and its folder."""
    if name and plain(str(name)) not in SUBSETS:
        raise InputError(f"DeepfakeBench has no subset {name}. {suggest(str(name), SUBSETS)}")
    found = list(_bases(root))
    present = list(dict(found))
    forged = subsets_in(root) or present
    if "ffpp" in forged:  # whose folder holds these two as well
        forged = [each for each in forged if each not in ("dfd", "faceshifter")]
    if not name and len(forged) != 1:
        raise InputError(
            f"{root} holds DeepfakeBench's crops of {', '.join(forged)}. Choose one, as in "
            f"`{{path: {root}, subset: {forged[0]}}}`, or list the dataset under that name."
        )
    subset = SUBSETS[plain(str(name or forged[0]))]
    bases = [base for each, base in found if SUBSETS[each] is subset]
    if not bases:
        raise InputError(f"{root} has no crops of {subset.title}, only of {', '.join(present)}.")
    if len(bases) > 1:
        names = first_few([relative(base, root) for base in bases])
        raise InputError(
            f"{root} holds several copies of {subset.title}: {names}. Set the root to one of them."
        )
    return subset, bases[0]


def _bases(folder: Path, depth: int = WRAPPERS) -> Iterator[tuple[str, Path]]:
    """Yield the topmost folders that hold crops, each with its dataset's name."""
    try:
        inner = [entry.name for entry in visible_entries(folder) if is_folder(entry)]
        possible = SUBSETS if FIRST_FOLDERS.intersection(map(plain, inner)) else {}
        found = [name for name, each in possible.items() if each.fits(folder) and any(_places(folder, each))]
    except InputError:  # skip folders that cannot be read, such as other users'
        return
    yield from ((name, folder) for name in found)
    for name in inner if depth and not found else ():
        if plain(name) not in ("frames", *BESIDE_FRAMES):
            yield from _bases(folder / name, depth - 1)


def _places(base: Path, subset: Subset) -> Iterator[tuple[str, str, Path]]:
    """Yield the source, the quality and the folder `frames` of each part of the dataset."""
    top = children(base)
    for source, place in subset.places.items():
        first, _, second = place.partition("/")
        folder = top.get(plain(first))
        if second:
            qualities = children(children(folder).get(plain(second)))
            folders = {quality: qualities.get(quality) for quality in QUALITIES}
        for quality, each in folders.items() if second else [("", folder)]:
            if frames := children(each).get("frames"):
                yield source, quality, frames


def only_c40(root: Path, store: Path, subset: str = "", **others: object) -> bool:
    if not recognise(root):  # `check` says what is wrong
        return False
    chosen, base = _choose(root, subset)
    return {quality for _, quality, _ in _places(base, chosen)} == {"c40"}


def _has_videos(folder: Path) -> bool:
    others = [path for name, path in children(folder).items() if name not in ("frames", *BESIDE_FRAMES)]
    names = (name for path in others for name in (walk(path) if path.is_dir() else [path.name]))
    return any(name.lower().endswith(tuple(VIDEO_SUFFIXES)) for name in names)


DATASET = Dataset(
    title="DeepfakeBench",
    expected="DeepfakeBench's crops, such as Celeb-DF-v2/Celeb-real/frames/id0_0000/000.png",
    suffixes=IMAGE_SUFFIXES,
    recognise=recognise,
    detect=lambda root: bool(subsets_in(root)),
    check=check,
    read=read,
    only_c40=only_c40,
    frames=EVERY_FRAME,
    cropped=True,
    methods=lambda root, **options: [
        source
        for chosen, base in [_choose(root, options.get("subset", ""))]
        for source, _, _ in _places(base, chosen)
        if source in chosen.methods
    ],
)
