"""Celeb-DF, versions 1 and 2, and Celeb-DF++, whose fakes are in a folder for each method."""

import filecmp
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import listed
from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .labelfiles import read_text
from .layout import children, matching_folders, only_folder, plain, stem, videos_in
from .record import FAKE, REAL, Split, Video

LIST = "List_of_testing_videos.txt"
EXPECTED = f"Celeb-DF: Celeb-real/, YouTube-real/, Celeb-synthesis/ and {LIST}"
FOLDERS = {"Celeb-real": REAL, "YouTube-real": REAL, "Celeb-synthesis": FAKE}
SPELLINGS = {plain(folder): folder for folder in FOLDERS}
V1, V2, V2_TEST = (158, 250, 795), (590, 300, 5639), (108, 70, 340)  # videos, in the order of FOLDERS
SCENARIOS = {plain(name): name for name in ("FaceSwap", "FaceReenact", "TalkingFace")}  # of Celeb-DF++
PLUS_METHODS = 22
# Target, donor and recording. Celeb-DF++'s talking faces have no donor, and end in the voice's name.
FAKE_NAME = r"(id\d+)_id\d+_(\d+)|(id\d+)_(\d+)_[\w-]+"


def recognise(root: Path) -> bool:
    return any(matching_folders(root, _is_dataset))


def check(root: Path) -> None:
    _listed_ids(only_folder(root, _is_dataset), root)


def has_methods(root: Path) -> bool:
    """Whether this is Celeb-DF++."""
    folders = (children(base).get("celebsynthesis") for base in matching_folders(root, _is_dataset))
    return any(children(children(each).get("videos", each)).keys() & SCENARIOS.keys() for each in folders)


def read(root: Path, store: Path) -> Listing:
    base = only_folder(root, _is_dataset)
    test = {_comparable(key): key for key in _listed_ids(base, root)}
    listed_places = {key.rpartition("/")[0] for key in test}
    namesakes: dict[str, list[tuple[str, str]]] = defaultdict(list)
    copies = []
    for folder in FOLDERS:
        for path in videos_in(children(base).get(plain(folder)), root):
            key = _id(path)
            place, _, name = _comparable(key).rpartition("/")
            # A subfolder that is neither a method's nor on the list is only the user's way of filing.
            if place not in listed_places and not _in_scenario(key):
                key = f"{folder}/{name}"
            # Left out, since a renamed copy of a test video would be trained on.
            if re.fullmatch(r"(id\d+_)*\d+" + (f"|{FAKE_NAME}" if key.count("/") > 1 else ""), name):
                namesakes[_comparable(key)].append((key, path))
            else:
                copies.append(path)
    videos = []
    for comparable, files in namesakes.items():
        (key, path), *others = sorted(files, key=lambda file: file[1].count("/"))
        _refuse_rivals(root, path, [other for _, other in others])
        copies += [other for _, other in others]
        *places, name = key.split("/")
        label = FOLDERS[places[0]]
        original = original_of(name) if label == FAKE else ""
        method = places[-1] if label == FAKE and len(places) > 1 else ""
        split: Split = "test" if comparable in test else "train"
        videos.append(Video(key, path, label, original or key, method, original, split))
    notes = [
        *_completeness(videos, test.values()),
        *listed("On the test list but not in the download", [test[key] for key in test.keys() - namesakes]),
        *listed("Left out, as second copies or not named like Celeb-DF's videos", copies),
        *_shared_people(videos),
    ]
    return Listing(videos, notes, drawable=("val",))


def original_of(name: str) -> str:
    """Return the id of a fake's original, or "" if its name does not tell."""
    match = re.fullmatch(FAKE_NAME, name)
    return "Celeb-real/" + "_".join(filter(None, match.groups())) if match else ""


def _is_dataset(names: set[str]) -> bool:
    return bool(names & SPELLINGS.keys())


def _id(path: str) -> str:
    """Return a file's folders from the last of FOLDERS on, and its name. "" if it is under none of them."""
    parts = [part for part in re.split(r"[/\\]+", path)[:-1] if plain(part) != "videos"]
    starts = [depth for depth, part in enumerate(parts) if plain(part) in SPELLINGS]
    if not starts:
        return ""
    folder = SPELLINGS[plain(parts[starts[-1]])]
    inner = parts[starts[-1] + 1 :] if FOLDERS[folder] == FAKE else []  # only fakes have methods
    return "/".join([folder, *(SCENARIOS.get(plain(part), part) for part in inner), stem(path).lower()])


def _in_scenario(key: str) -> bool:
    return key.split("/")[1] in SCENARIOS.values()


def _comparable(key: str) -> str:
    """Ignore the folders' spelling, and the folder in which Celeb-DF++ keeps v2's own fakes."""
    place, _, name = key.rpartition("/")
    return re.sub(r"/faceswap/celebdf(v2)?$", "", plain(place)) + f"/{name}"


def _refuse_rivals(root: Path, path: str, others: list[str]) -> None:
    """Files of one name in sister folders may be by different methods, and only one of them is meant."""
    for other in others:
        folders = [each.rpartition("/")[0] for each in (path, other)]
        sisters = folders[0] != folders[1] and path.count("/") == other.count("/")
        if sisters and not filecmp.cmp(root / path, root / other, shallow=False):
            raise InputError(
                f"{root} has {path} and {other}, and {LIST} does not say which is Celeb-DF's. "
                "For Celeb-DF++, keep its folders FaceSwap/, FaceReenact/ and TalkingFace/."
            )


def _listed_ids(base: Path, root: Path) -> set[str]:
    path = (children(root) | children(base.parent if base != root else None) | children(base)).get(
        plain(LIST)
    )
    if path is None:
        raise InputError(f"{base} lacks {LIST}, which comes with the download and defines the test set.")
    return read_test_list(path)


def read_test_list(path: Path) -> set[str]:
    ids: set[str] = set()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = re.findall(r"""[^\s,;|"']+""", line)
        key = _id("/".join(cells[1:]))
        folder = key.partition("/")[0]
        if not cells or cells[0].startswith("#") or not (ids or ".mp4" in line.lower()):
            continue  # an empty row, a comment, or a title above the list
        if not folder or line.lower().count(".mp4") != 1 or not cells[-1].lower().endswith(".mp4"):
            raise InputError(
                f"{path}, line {number} is {line!r}. Expected the form 1 Celeb-real/id0_0000.mp4."
            )
        if cells[0] != ("1" if FOLDERS[folder] == REAL else "0"):
            raise InputError(
                f"{path}, line {number} gives a video in {folder} the label {cells[0]!r}. "
                "In this list 1 means real and 0 means fake."
            )
        ids.add(key)
    if not ids:
        raise InputError(f"{path} lists no videos. Download it again.")
    return ids


def _counts(ids: Iterable[str]) -> tuple[int, ...]:
    counts = Counter(key.partition("/")[0] for key in ids)
    return tuple(counts[folder] for folder in FOLDERS)


def _completeness(videos: list[Video], test_ids: Collection[str]) -> Iterator[str]:
    def spell(counts: tuple[int, ...]) -> str:
        return " + ".join(f"{count:,}" for count in counts)

    found, test = _counts(video.id for video in videos), _counts(test_ids)
    if methods := {video.method for video in videos if _in_scenario(video.id)}:
        yield "This is Celeb-DF++. Its results cannot be compared with those on Celeb-DF v2."
        if len(methods) < PLUS_METHODS or found[:2] != V2[:2]:
            yield (
                f"The download is partial: it has {len(methods)} of {PLUS_METHODS} methods, "
                f"and {sum(found[:2]):,} of {sum(V2[:2]):,} real videos."
            )
        if not any(map(_in_scenario, test_ids)):
            yield "The test list is not Celeb-DF++'s: it names no method, so only v2's own fakes are tested."
        return
    if found == V1:
        yield "This is Celeb-DF v1. Its results cannot be compared with those on v2."
        return
    if found != V2:
        yield (
            f"The download is not a whole Celeb-DF: {' + '.join(FOLDERS)} hold {spell(found)} videos, "
            f"where v2 has {spell(V2)} and v1 {spell(V1)}."
        )
    if test != V2_TEST:
        yield (
            f"The test list is not v2's: it has {spell(test)} videos, where v2's has {spell(V2_TEST)}. "
            "Videos that it omits count as training videos."
        )


def _shared_people(videos: list[Video]) -> Iterator[str]:
    def people(split: str) -> set[str]:
        names = (
            video.id.rpartition("/")[2].partition("_test_")[0] for video in videos if video.split == split
        )
        return {person for name in names for person in re.findall(r"id\d+", name)}

    if shared := people("test") & people("train"):
        yield f"People in the official test set who are in the other videos too: {len(shared)}."


DATASET = Dataset(
    title="Celeb-DF",
    expected=EXPECTED,
    suffixes=VIDEO_SUFFIXES,
    recognise=recognise,
    check=check,
    read=read,
    frames={"paper": {"stride": 3}},  # still leaves the 20,000 real test frames that FAMDnet's Table 3 draws
    full_sizes={"test": sum(V2_TEST)},
    methods={},
    demo_methods=(),
)
