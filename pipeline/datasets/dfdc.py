"""The Deepfake Detection Challenge: training parts, Kaggle's sample, and the validation and test sets."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError
from ..core.notes import listed
from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .labelfiles import parse_label, read_json_file, read_rows
from .layout import children, matching_folders, stem
from .record import FAKE, Split, Video
from .walk import find_files

EXPECTED = (
    "DFDC: dfdc_train_part_N/ or train_sample_videos/, each with its metadata.json, "
    "or the test set with its labels.csv"
)
LABEL_FILES = ("metadata.json", "labels.csv")
ALL_PARTS = 50
ENOUGH_PARTS = 5  # with fewer, whole parts would leave too little to train on


class LabelRow(NamedTuple):
    label: int
    original: str = ""
    held_out: bool = False  # only the validation and test sets have labels.csv or `is_fake`


def recognise(root: Path) -> bool:
    def is_dataset(names: set[str]) -> bool:
        return any(name in (*LABEL_FILES, "testvideos") or name.startswith("dfdctrainpart") for name in names)

    return any(
        not {"real", "fake"} & children(folder).keys() for folder in matching_folders(root, is_dataset)
    )


def check(root: Path) -> None:
    read_labels(root, find_files(root, LABEL_FILES))


def read(root: Path, store: Path) -> Listing:
    files = find_files(root, {*VIDEO_SUFFIXES, *LABEL_FILES})
    labels = read_labels(root, files)
    parts = {folder: _part(folder) for folder in labels}
    videos: dict[str, Video] = {}
    blocks, unlabelled, copies = {}, [], []
    found = defaultdict(set)
    # The sample repeats videos of the parts, so read it last and keep the parts' copies.
    for path in sorted(files, key=lambda path: "train_sample" in path.lower()):
        if path.lower().endswith(LABEL_FILES):
            continue
        name, folder = stem(path).lower(), posixpath.dirname(path)
        while folder and folder not in labels:
            folder = posixpath.dirname(folder)
        entry = labels.get(folder, {}).get(name)
        if entry is None:
            unlabelled.append(path)
            continue
        found[folder].add(name)
        split = _held_out_split(folder) if entry.held_out else None
        key = f"{split}/{name}" if split else name
        if key in videos:
            copies.append(path)
            continue
        videos[key] = Video(
            key, path, entry.label, entry.original or key, original=entry.original, split=split
        )
        if parts[folder]:
            blocks[key] = parts[folder]
    absent = [
        posixpath.join(folder, name) for folder in labels for name in labels[folder].keys() - found[folder]
    ]
    orphans = [key for key, video in videos.items() if video.original and video.original not in videos]
    part_count = len(set(blocks.values()))
    notes = [
        *_about_parts(part_count, sum(video.split is None for video in videos.values()) - len(blocks)),
        *listed("Labelled but not in the download", absent),
        *listed("Fakes whose original is not in the download", orphans),
        *listed("Left out for want of a label", unlabelled),
        *listed("Left out as second copies", copies),
    ]
    if not any(video.split == "test" for video in videos.values()):
        notes.append("The official test set is absent, so results cannot be compared with those on it.")
    blocks = blocks if part_count >= ENOUGH_PARTS else {}
    return Listing(list(videos.values()), notes, drawable=("val", "test"), blocks=blocks)


def _part(folder: str) -> str:
    numbers = re.findall(r"part[_ -]?(\d+)", folder.lower())
    return f"part {int(numbers[-1])}" if numbers else ""


def _held_out_split(folder: str) -> Split:
    return "val" if re.search(r"(?<![a-z])val(id|idation)?(?![a-z])", folder.lower()) else "test"


def _about_parts(parts: int, loose: int) -> Iterator[str]:
    if 0 < parts < ALL_PARTS:
        yield f"The download has {parts} of the {ALL_PARTS} training parts."
    if parts >= ENOUGH_PARTS:
        yield "Actors repeat within a part, so drawn splits keep each part whole."
        if loose:
            yield f"Training videos outside any part, whose actors may be in several splits: {loose:,}."
    elif parts or loose:
        yield (
            f"With fewer than {ENOUGH_PARTS} parts, splits are drawn by original video, "
            "so the same actors can be in several splits."
        )


def read_labels(root: Path, files: list[str]) -> dict[str, dict[str, LabelRow]]:
    """Return the label rows by video name, for each folder that has a label file."""
    labels: dict[str, dict[str, LabelRow]] = {}
    for file in files:
        folder, name = posixpath.split(file)
        if name.lower() in LABEL_FILES:
            known = labels.setdefault(folder, {})
            parse = _csv_entries if name.lower() == "labels.csv" else _json_entries
            for video, entry in parse(root / file):
                if known.setdefault(stem(video.strip()).lower(), entry).label != entry.label:
                    raise InputError(f"The labels in {root / folder} call {video} both real and fake.")
    if not any(labels.values()):
        raise InputError(
            f"{root} has no labels: no metadata.json or labels.csv lists a video. Kaggle's test_videos "
            "comes without any; use train_sample_videos, the training parts or the full test set."
        )
    return labels


def _csv_entries(path: Path) -> Iterator[tuple[str, LabelRow]]:
    columns = {"filename": ("filename",), "label": ("label",)}
    for where, row in read_rows(path, columns, required=list(columns)):
        yield row["filename"], LabelRow(parse_label(row["label"], where), held_out=True)


def _json_entries(path: Path) -> Iterator[tuple[str, LabelRow]]:
    metadata = read_json_file(path)
    if not isinstance(metadata, dict) or not all(isinstance(fields, dict) for fields in metadata.values()):
        raise InputError(f'{path} should have the form {{"name.mp4": {{"label": "FAKE", ...}}, ...}}.')
    for name, given in metadata.items():
        fields = {key.strip().lower(): value for key, value in given.items()}
        where = f"{path}, {name}"
        if "is_fake" in fields:
            flag = fields["is_fake"]
            yield (
                name,
                LabelRow(parse_label(int(flag) if isinstance(flag, bool) else flag, where), held_out=True),
            )
        else:
            label = parse_label(fields.get("label"), where)
            original = stem(str(fields.get("original") or "").strip()).lower()
            yield name, LabelRow(label, original if label == FAKE else "")


DATASET = Dataset(
    title="DFDC",
    expected=EXPECTED,
    suffixes=VIDEO_SUFFIXES,
    recognise=recognise,
    check=check,
    read=read,
    # It has 128,000 videos, and no protocol takes more than ten frames of one.
    frames={profile: {"budget": 10} for profile in ("demo", "quick", "paper")},
    training_scenes=True,
    single_face_only=True,  # nothing says which of two people is forged
    methods={},
    demo_methods=(),
)
