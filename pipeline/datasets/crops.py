"""Folders of face crops as DeepfakeBench's scripts leave them, and the JSON files that list them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError
from .labelfiles import read_json_file
from .layout import children, plain
from .published import option_path
from .record import FAKE, REAL, SPLITS, Split

BESIDE_FRAMES = frozenset({"landmarks", "masks"})
EVERY_FRAME = {profile: {"stride": 1} for profile in ("demo", "quick", "paper")}  # 32 were taken already


class Entry(NamedTuple):
    """A video in one split of a JSON file."""

    label: int
    split: Split
    frames: list[list[str]]  # each path's parts
    where: str


def json_files(root: Path, json: str | Path | None) -> dict[str, Path]:
    """Return the JSON files that `json` names, or else those in a nearby dataset_json/, by plain stem."""
    if json:
        found = [option_path(root, json)]
    else:
        near = [root, *children(root).values(), *root.absolute().parents[:2]]
        found = [place / inner / "dataset_json" for place in near for inner in (".", "preprocessing")]
    folder = next((path for path in found if os.path.exists(path)), None)  # noqa: PTH110 (never raises)
    files = [folder] if folder and folder.is_file() else children(folder).values()
    return {plain(path.stem): path for path in files if path.suffix.lower() == ".json"}


def read_entries(path: Path) -> list[Entry]:
    """Read a file that nests name, label, split, perhaps a quality, and video."""
    entries = list(_entries(read_json_file(path), [], path))
    if not entries:
        raise InputError(
            f'{path} lists no videos. Expected entries such as {{"label": "FF-real", "frames": [...]}}.'
        )
    return entries


def _entries(node: Any, keys: list[str], path: Path) -> Iterator[Entry]:
    where = f"{path}, {' > '.join(keys)}"
    if not isinstance(node, dict):
        raise InputError(f"{where} should hold videos, each with its label and frames.")
    fields = {plain(key): value for key, value in node.items()}
    if not isinstance(frames := fields.get("frames"), list):
        for key, inner in node.items():
            yield from _entries(inner, [*keys, key], path)
        return
    split = next((split for split in SPLITS if split in map(plain, keys[2:3])), None)
    if split is None or not all(isinstance(frame, str) for frame in frames):
        raise InputError(f"{where} should be under train, val or test, and list its frames' paths.")
    label = _label(keys[1], where)
    if _label(fields.get("label", keys[1]), where) != label:
        raise InputError(f"{where} is labelled both real and fake.")
    if frames:
        yield Entry(label, split, [frame.strip().replace("\\", "/").split("/") for frame in frames], where)


def _label(name: object, where: str) -> int:
    """Labels are such as FF-real, FF-DF, DFDCP_FakeA and simswap_Fake."""
    word = plain(str(name))
    if word.endswith("real"):
        return REAL
    if "fake" in word or word.startswith("ff"):
        return FAKE
    raise InputError(f"{where}: the label {name!r} says neither real nor fake.")


def check_label(entry: Entry, label: int) -> None:
    if entry.label != label:
        words = ("real", "fake")
        raise InputError(
            f"{entry.where} is labelled {words[entry.label]}, but its folder holds {words[label]} videos."
        )
