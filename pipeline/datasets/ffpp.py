"""FaceForensics++, as its download script leaves it or as the flat copy on Kaggle."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..core.notes import listed
from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .ffpp_quality import QUALITIES, all_c40, verify_qualities
from .ffpp_splits import Pairs, download_pairs, find_pairs, is_official, named_pairs
from .layout import children, matching_folders, only_folder, plain, relative, stem, videos_in
from .record import FAKE, REAL, Video

EXPECTED = (
    "FaceForensics++: original_sequences/ and manipulated_sequences/, "
    "or original/ beside Deepfakes/, Face2Face/, FaceSwap/ and NeuralTextures/"
)
ORIGINAL = "original"
METHODS = ("Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures")
SEPARATE = ("FaceShifter", "DeepFakeDetection", "actors")  # downloaded into its folder, but other datasets
METHODS_BY_TITLE = dict(zip(("DF", "F2F", "FS", "NT"), METHODS, strict=True))
SHARED_FOOTAGE = (
    "Seven YouTube videos feed two of the official splits; 755/756 and 954/955 cross train and test. "
    "The official splits are kept."
)


def recognise(root: Path) -> bool:
    return any(matching_folders(root, _is_dataset))


def check(root: Path, splits: Path | None = None) -> None:
    _given_pairs(root, splits)


def read(root: Path, store: Path, splits: Path | None = None) -> Listing:
    """List the videos. `splits` is the folder that the setting splits.ffpp names."""
    listing = read_methods(root, store, splits, METHODS)
    others = [relative(folder, root) for folder in source_folders(root, SEPARATE).values()]
    listing.notes[1:1] = listed("Left out, since the papers use four methods", others)
    return listing


def read_methods(root: Path, store: Path, splits: Path | None, methods: tuple[str, ...]) -> Listing:
    """List the originals and these methods' fakes, in the official splits."""
    pairs = _given_pairs(root, splits)
    if pairs is None:
        pairs = download_pairs(store)
    pair_of = {number: pair for pair in pairs for number in pair}
    videos: dict[tuple[str, str], Video] = {}
    strays = []
    for source, folder in source_folders(root, (ORIGINAL, *methods)).items():
        masks = {stem(path): path for path in videos_in(children(folder).get("masks"), root)}
        for quality, path in files_by_quality(folder, root):
            name = stem(path)
            target = name.partition("_")[0]
            pair = pair_of.get(target)
            key = f"{source}/{name}", quality
            if pair is None or name not in names_of(source, pair) or key in videos:
                strays.append(path)
                continue
            fake = source != ORIGINAL
            videos[key] = Video(
                id=key[0],
                path=path,
                label=FAKE if fake else REAL,
                group="_".join(pair),
                method=source if fake else "",
                original=f"{ORIGINAL}/{target}" if fake else "",
                split=pairs[pair],
                quality=quality,
                mask=masks.get(name, ""),
            )
    verified, quality_notes = verify_qualities(list(videos.values()), root, store)
    place = "the folder splits.ffpp" if splits else "the dataset's folder"
    notes = [
        SHARED_FOOTAGE
        if is_official(pairs)
        else f"The split files in {place} are used, and they differ from the official ones.",
        *listed("Left out, as second copies or not named in the splits", strays),
        *quality_notes,
        *_missing(verified, pairs, methods),
    ]
    return Listing(verified, notes, drawable=())


def only_c40(root: Path, store: Path, sources: tuple[str, ...]) -> bool:
    folders = source_folders(root, sources).values()
    return all_c40(
        [(q, root / path) for folder in folders for q, path in files_by_quality(folder, root)], store
    )


def _given_pairs(root: Path, splits: Path | None) -> Pairs | None:
    return named_pairs(splits) if splits else find_pairs(only_folder(root, _is_dataset), root)


def _is_dataset(names: set[str]) -> bool:
    flat = len(names & {ORIGINAL, "faceshifter", *map(plain, METHODS)}) >= 2
    return flat or bool(names & {"originalsequences", "manipulatedsequences"})


def source_folders(root: Path, sources: tuple[str, ...]) -> dict[str, Path]:
    """Return the folders of those of `sources` that were downloaded: the originals, methods or actors."""
    top = children(only_folder(root, _is_dataset)) if recognise(root) else {}
    folders = top | children(top.get("originalsequences")) | children(top.get("manipulatedsequences"))
    if "youtube" in folders:
        folders[ORIGINAL] = folders["youtube"]
    return {source: folders[plain(source)] for source in sources if plain(source) in folders}


def has_only(root: Path, source: str) -> bool:
    """Whether the folder has this source and none of the four methods, and so is no FaceForensics++."""
    single = len(list(matching_folders(root, _is_dataset))) == 1
    return single and list(source_folders(root, (source, *METHODS))) == [source]


def files_by_quality(folder: Path, root: Path) -> Iterator[tuple[str, str]]:
    """Yield the quality that each video's folder implies, and the video's path."""
    entries = children(folder)
    places = {quality: entries[quality] for quality in QUALITIES if quality in entries}
    if not places and "masks" not in entries:  # the flat copy
        places = {"c40" if "c40" in folder.parent.name.lower() else "c23": folder}
    for quality, place in places.items():
        yield from ((quality, path) for path in videos_in(place, root))


def names_of(source: str, pair: tuple[str, str]) -> tuple[str, str]:
    a, b = pair
    return (a, b) if source == ORIGINAL else (f"{a}_{b}", f"{b}_{a}")


def _missing(videos: list[Video], pairs: Pairs, methods: tuple[str, ...]) -> Iterator[str]:
    counts = Counter((video.quality, video.method or ORIGINAL) for video in videos)
    whole = 2 * len(pairs)
    for quality in sorted({video.quality for video in videos}):
        lacks = {source: whole - counts[quality, source] for source in (ORIGINAL, *methods)}
        if any(lacks.values()):
            parts = ", ".join(f"{count:,} of {whole:,} {source}" for source, count in lacks.items() if count)
            yield f"The download is partial: {quality} lacks {parts} videos."
    unmasked = {video.id for video in videos if video.label == FAKE and not video.mask}
    yield from listed("Fakes without a mask, so training takes their most persistent face", unmasked, 3)


DATASET = Dataset(
    title="FaceForensics++",
    short_title="FF++",
    expected=EXPECTED,
    suffixes=VIDEO_SUFFIXES,
    recognise=recognise,
    check=check,
    read=read,
    only_c40=lambda root, store: only_c40(root, store, (ORIGINAL, *METHODS)),
    gives_all_splits=True,
    full_sizes={"train": 3600, "val": 700, "test": 700},
    methods=METHODS_BY_TITLE,
    demo_methods=METHODS,
)
