"""DeepfakeBench's released face crops, of one of its datasets at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import first_few, listed, suggest
from ..video.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_frame
from .crops import BESIDE_FRAMES, EVERY_FRAME, check_label, json_files, read_entries
from .dataset import Dataset, Listing
from .deepfakebench_subsets import SUBSETS, Found, Subset
from .ffpp_quality import QUALITIES
from .layout import WRAPPERS, children, plain, relative
from .record import FAKE, Video
from .walk import is_folder, visible_entries, walk


def recognise(root: Path) -> bool:
    return any(_bases(root, subset) for subset in SUBSETS.values())


def subsets_in(root: Path) -> list[str]:
    """The datasets of which `root` has crops of fakes. Where the videos lie beside them, those are used."""
    return [
        name
        for name, subset in SUBSETS.items()
        if any(
            any(subset.label(source) == FAKE for source, _, _ in places)
            and not any(_has_videos(frames.parent) for _, _, frames in places)
            for places in (list(_places(base, subset)) for base in _bases(root, subset))
        )
    ]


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
    videos = [
        Video(f"{source}/{entry.name.lower()}", relative(frames / entry.name, root), chosen.label(source), "",
              quality=quality, kind="sequence")
        for source, quality, frames in _places(base, chosen)
        for entry in filter(is_folder, visible_entries(frames))
        if any(map(is_frame, walk(frames / entry.name)))
    ]  # fmt: skip
    found = Found(base, store, splits, videos)
    files = json_files(root, json)
    sources = {plain(place.rpartition("/")[2]): source for source, place in chosen.places.items()}
    for path in [files[name] for name in chosen.json_names if name in files][:1]:
        for entry in read_entries(path):
            # Paths start anywhere, so read their ending: source, perhaps quality, frames, video, file.
            *above, name = [
                part for part in entry.frames[0][:-1] if plain(part) not in ("frames", *QUALITIES)
            ] or [""]
            if not above or (source := sources.get(plain(above[-1]))) is None:
                raise InputError(
                    f"{entry.where}: {'/'.join(entry.frames[0])} is in no folder of {chosen.title}."
                )
            if chosen.labelled_by_folder:
                check_label(entry, chosen.label(source))
            found.entries.setdefault(f"{source}/{name.lower()}", []).append(entry)
    listing = chosen.complete(found)
    kept, present = {video.id for video in listing.videos}, {video.id for video in videos}
    tested = [key for key, entries in found.entries.items() if any(each.split == "test" for each in entries)]
    partial = f"The download is partial: it has {len(kept):,} videos, of about {chosen.size:,}."
    notes = [
        f"These are DeepfakeBench's crops of {chosen.title}.",
        *([partial] if len(kept) < 0.98 * chosen.size else []),  # it found no face in a few videos
        *listed("Test videos in the JSON file but not in the download", set(tested) - present),
        *listed("Left out, as not named or listed like the dataset's videos", present - kept),
    ]
    return replace(listing, notes=notes + listing.notes)


def _choose(root: Path, name: str) -> tuple[Subset, Path]:
    """Return the dataset to read, and its folder."""
    if name and plain(str(name)) not in SUBSETS:
        raise InputError(f"DeepfakeBench has no subset {name}. {suggest(str(name), SUBSETS)}")
    present = [each for each, subset in SUBSETS.items() if _bases(root, subset)]
    forged = subsets_in(root) or present
    if "ffpp" in forged:  # whose folder holds these two as well
        forged = [each for each in forged if each not in ("dfd", "faceshifter")]
    if not name and len(forged) != 1:
        raise InputError(
            f"{root} holds DeepfakeBench's crops of {', '.join(forged)}. Choose one, as in "
            f"`{{path: {root}, subset: {forged[0]}}}`, or list the dataset under that name."
        )
    subset = SUBSETS[plain(str(name or forged[0]))]
    bases = _bases(root, subset)
    if not bases:
        raise InputError(f"{root} has no crops of {subset.title}, only of {', '.join(present)}.")
    if len(bases) > 1:
        names = first_few([relative(base, root) for base in bases])
        raise InputError(
            f"{root} holds several copies of {subset.title}: {names}. Set the root to one of them."
        )
    return subset, bases[0]


def _bases(folder: Path, subset: Subset, depth: int = WRAPPERS) -> list[Path]:
    """The topmost folders that hold crops of this dataset."""
    try:
        if subset.fits(folder) and any(_places(folder, subset)):
            return [folder]
        inner = [entry.name for entry in visible_entries(folder) if is_folder(entry)] if depth else []
    except InputError:  # skip folders that cannot be read, such as other users'
        return []
    searched = (name for name in inner if plain(name) not in ("frames", *BESIDE_FRAMES))
    return [base for name in searched for base in _bases(folder / name, subset, depth - 1)]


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
