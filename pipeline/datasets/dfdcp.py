"""The preview set of the Deepfake Detection Challenge (DFDCP)."""

from pathlib import Path

from ..core.errors import InputError
from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .labelfiles import read_json_file
from .layout import children, matching_folders, only_folder, plain, stem, videos_in
from .published import FIELD_FRAMES, Collector, parse_split, parse_word_label, required_file
from .record import FAKE, REAL, Split, Video

LABELS = "dataset.json"
ORIGINALS = "original_videos"
FOLDERS = {ORIGINALS: REAL, "method_A": FAKE, "method_B": FAKE}
SPELLINGS = {plain(folder): folder for folder in FOLDERS}


def detect(root: Path) -> bool:
    return any(matching_folders(root, lambda names: _is_dataset(names) and LABELS in names))


def check(root: Path) -> None:
    _labels(only_folder(root, _is_dataset))


def read(root: Path, store: Path) -> Listing:
    base = only_folder(root, _is_dataset)
    labels, found = _labels(base), Collector("DFDCP")
    for folder, label in FOLDERS.items():
        for path in videos_in(children(base).get(plain(folder)), root):
            name = stem(path).lower()
            if (key := f"{folder}/{name}") not in labels:
                found.strays.append(path)
                continue
            split, target = labels[key]
            original = f"{ORIGINALS}/{name.partition('_')[2]}"
            found.add(
                Video(
                    key,
                    path,
                    label,
                    target or person(name, label),
                    method=folder if label == FAKE else "",
                    original=original if label == FAKE and original in labels else "",
                    split=split,
                )
            )
    return Listing(found.videos, found.notes(labelled=labels), drawable=("val",))


def person(name: str, label: int) -> str:
    """The filmed actor's number. A fake's name has the donor's before it, as in 1255229_1003254_A_001."""
    words = name.split("_")
    return words[1] if label == FAKE and len(words) > 1 else words[0]


def read_labels(path: Path) -> dict[str, tuple[Split, str]]:
    """Return each video's split and filmed actor ("" if not given), by id."""
    entries = read_json_file(path)
    if not (
        entries and isinstance(entries, dict) and all(isinstance(each, dict) for each in entries.values())
    ):
        raise InputError(
            f'{path} should have the form {{"method_A/…/name.mp4": {{"label": "fake", ...}}, ...}}.'
        )
    labels: dict[str, tuple[Split, str]] = {}
    for file, given in entries.items():
        fields, where = {plain(key): value for key, value in given.items()}, f"{path}, {file}"
        parts = map(plain, file.replace("\\", "/").split("/"))
        folder = next((SPELLINGS[part] for part in parts if part in SPELLINGS), "")
        if FOLDERS.get(folder) != parse_word_label(fields.get("label"), where):
            raise InputError(
                f"{where}: real videos belong in {ORIGINALS}/, and fakes in method_A/ or method_B/."
            )
        entry = parse_split(fields.get("set"), where), str(fields.get("targetid") or "").strip()
        if labels.setdefault(f"{folder}/{stem(file.strip()).lower()}", entry) != entry:
            raise InputError(f"{where} is listed twice, with another set or target_id.")
    return labels


def _labels(base: Path) -> dict[str, tuple[Split, str]]:
    return read_labels(required_file(base, LABELS, "defines the test set"))


def _is_dataset(names: set[str]) -> bool:
    return bool(names & SPELLINGS.keys())


DATASET = Dataset(
    title="DFDCP",
    expected=f"DFDC's preview set: {ORIGINALS}/, method_A/, method_B/ and {LABELS}",
    suffixes=VIDEO_SUFFIXES,
    recognise=lambda root: any(matching_folders(root, _is_dataset)),
    detect=detect,
    check=check,
    read=read,
    frames=FIELD_FRAMES,
    single_face_only=True,  # nothing says which of two people is forged
    full_sizes={"test": 775},  # a little under the usual count, since copies differ
    methods={"A": "method_A", "B": "method_B"},
)
