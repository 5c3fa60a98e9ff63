"""The datasets in DeepfakeBench's release, and their splits and groups.

Its JSON files repeat test videos under val and train. Outside FaceForensics++, only their `test` is believed.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import listed
from . import celebdf, dfd, dfdc, dfdcp, ffpp, uadfv
from .crops import Entry
from .dataset import Listing
from .ffpp_splits import Pairs, download_pairs, find_pairs, is_official, named_pairs
from .layout import children, plain
from .record import FAKE, REAL, Video

REAL_SOURCES = ("original", "actors", "Celeb-real", "YouTube-real", dfdcp.ORIGINALS, "real")


@dataclass
class Found:
    """One dataset's folders of crops, as yet without groups or splits."""

    base: Path
    store: Path
    splits: Path | None
    videos: list[Video]
    entries: dict[str, list[Entry]]  # the JSON file's, by id

    @property
    def tested(self) -> dict[str, int]:
        """The labels of the JSON file's test videos, by id."""
        return {
            key: each.label for key, some in self.entries.items() for each in some if each.split == "test"
        }

    def file(self, name: str) -> Path | None:
        return children(self.base).get(plain(name))


@dataclass(frozen=True)
class Subset:
    title: str
    places: Mapping[str, str]  # by the beginning of the videos' ids, the folder that holds their `frames`
    json_names: tuple[str, ...]  # plain stems, the preferred one first
    size: int  # videos
    complete: Callable[[Found], Listing]
    methods: Collection[str] = ()
    fits: Callable[[Path], bool] = lambda base: True  # for datasets whose folders' names do not tell
    labelled_by_folder: bool = True

    def label(self, source: str) -> int:
        return REAL if source in REAL_SOURCES else FAKE


def _ffpp(found: Found) -> Listing:
    pairs = named_pairs(found.splits) if found.splits else find_pairs(found.base)
    pairs = pairs or _pairs_in_json(found) or download_pairs(found.store)
    pair_of = {number: pair for pair in pairs for number in pair}
    videos = []
    for video in found.videos:
        source, name = video.id.split("/")
        target = name.partition("_")[0]
        if (pair := pair_of.get(target)) and name in ffpp.names_of(source, pair):
            method, original = (source, f"{ffpp.ORIGINAL}/{target}") if video.label == FAKE else ("", "")
            videos.append(
                replace(video, group="_".join(pair), method=method, original=original, split=pairs[pair])
            )
    note = (
        ffpp.SHARED_FOOTAGE
        if is_official(pairs)
        else "The splits differ from FaceForensics++'s official ones."
    )
    return Listing(videos, [note], drawable=())


def _pairs_in_json(found: Found) -> Pairs:
    """Return the splits of the pairs that the fakes are named after, unless a video is in two of them."""
    fakes = (key.partition("/")[2].split("_") for key in found.entries)
    pair_of = {number: (min(names), max(names)) for names in fakes if len(names) == 2 for number in names}
    pairs: Pairs = {}
    for key, entries in found.entries.items():
        pair = pair_of.get(key.partition("/")[2].partition("_")[0])
        for entry in entries:
            if pair and pairs.setdefault(pair, entry.split) != entry.split:
                raise InputError(
                    f"{entry.where}: the pair {'_'.join(pair)} is in two splits. "
                    "Name a folder with FaceForensics++'s official split files as splits.ffpp."
                )
    return pairs


def _all_test(names: Mapping[str, str], original: str, method: str = "") -> Callable[[Found], Listing]:
    """`names` has each source's pattern, and `original` makes the original's id from its groups."""

    def complete(found: Found) -> Listing:
        videos = []
        for video in found.videos:
            source, name = video.id.split("/")
            if match := re.fullmatch(names[source], name):
                real = replace(video, group=match.expand(original), split="test")
                videos.append(
                    replace(real, method=method, original=real.group) if video.label == FAKE else real
                )
        return Listing(videos, drawable=())

    return complete


def _with_test_set(found: Found, videos: list[Video], official: Collection[str] | None, file: str) -> Listing:
    """Test on the dataset's own list, else on the JSON file's. Without either, draw a test set."""
    in_json = set(found.tested)
    if not (test := set(official or in_json)):
        note = f"Without {file} or a JSON file the test set is drawn, and results are not comparable."
        return Listing(videos, [note])
    videos = [replace(video, split="test" if video.id in test else "train") for video in videos]
    absent = test - in_json - {video.id for video in videos}
    return Listing(videos, listed(f"In {file}'s test set but not in the download", absent), drawable=("val",))


def _celebdf(found: Found) -> Listing:
    videos = []
    for video in found.videos:
        if re.fullmatch(r"(id\d+_)*\d+", name := video.id.partition("/")[2]):
            original = celebdf.original_of(name) if video.label == FAKE else ""
            videos.append(replace(video, group=original or video.id, original=original))
    file = found.file(celebdf.LIST)
    return _with_test_set(found, videos, celebdf.read_test_list(file) if file else None, celebdf.LIST)


def _dfdcp(found: Found) -> Listing:
    file = found.file(dfdcp.LABELS)
    labels = dfdcp.read_labels(file) if file else {}
    videos = [
        replace(video, group=dfdcp.person(name, video.label), method=source if video.label == FAKE else "")
        for video in found.videos
        for source, name in [video.id.split("/")]
        if re.fullmatch(r"\w+", name) and (video.id in labels or not labels)
    ]
    return _with_test_set(found, videos, [key for key in labels if labels[key][0] == "test"], dfdcp.LABELS)


def _dfdc(found: Found) -> Listing:
    labels = found.tested
    folder = children(found.base)["test"]
    files = [path.name for name, path in children(folder).items() if name in dfdc.LABEL_FILES]
    for name, row in (dfdc.read_labels(folder, files)[""] if files else {}).items():
        if labels.setdefault(f"test/{name}", row.label) != row.label:
            raise InputError(f"The labels in {folder} and the JSON file disagree about {name}.")
    if not labels:
        raise InputError(
            f"The crops in {folder} have no labels. Add its labels.csv, or dataset_json/DFDC.json."
        )
    videos = [
        replace(v, label=labels[v.id], group=v.id, split="test") for v in found.videos if v.id in labels
    ]
    return Listing(videos, drawable=())


def _is_v1(base: Path) -> bool:
    return "v1" in base.absolute().name.lower()


def _is_dfdc(base: Path) -> bool:
    inside = children(children(base).get("test")).keys()
    return "dfdc" in base.absolute().name.lower() or bool(inside & set(dfdc.LABEL_FILES))


def _is_uadfv(base: Path) -> bool:
    """Users' own data may have real/frames/ and fake/frames/ too."""
    return "uadfv" in base.absolute().name.lower()


def _in_ffpp(*sources: str) -> dict[str, str]:
    reals = {ffpp.ORIGINAL: "original_sequences/youtube", "actors": "original_sequences/actors"}
    return {source: reals.get(source, f"manipulated_sequences/{source}") for source in sources}


CELEBDF, DFDCP = ({folder: folder for folder in each.FOLDERS} for each in (celebdf, dfdcp))
SUBSETS = {
    "ffpp": Subset(
        "FaceForensics++",
        _in_ffpp(ffpp.ORIGINAL, *ffpp.METHODS),
        ("faceforensics++",),
        5000,
        _ffpp,
        ffpp.METHODS,
    ),
    "faceshifter": Subset(
        "FaceShifter",
        _in_ffpp(ffpp.ORIGINAL, "FaceShifter"),
        ("faceshifter", "fffh"),
        2000,
        _ffpp,
        ["FaceShifter"],
    ),
    "dfd": Subset(
        "DFD",
        _in_ffpp(*dfd.NAMES),
        ("deepfakedetection",),
        sum(dfd.SIZES.values()),
        _all_test(dfd.NAMES, r"actors/\1__\2", dfd.METHOD),
    ),
    "celebdf": Subset(
        "Celeb-DF v2", CELEBDF, ("celebdfv2",), sum(celebdf.V2), _celebdf, fits=lambda base: not _is_v1(base)
    ),
    "celebdfv1": Subset("Celeb-DF v1", CELEBDF, ("celebdfv1",), sum(celebdf.V1), _celebdf, fits=_is_v1),
    "dfdcp": Subset("DFDCP", DFDCP, ("dfdcp",), 5250, _dfdcp, ("method_A", "method_B")),
    "dfdc": Subset("DFDC", {"test": "test"}, ("dfdc",), 5000, _dfdc, fits=_is_dfdc, labelled_by_folder=False),
    "uadfv": Subset(
        "UADFV",
        {"real": "real", "fake": "fake"},
        ("uadfv",),
        98,
        _all_test(uadfv.NAMES, r"real/\1"),
        fits=_is_uadfv,
    ),
}
