"""Every stored format carries its version, and a newer one is refused by name."""

from pathlib import Path

from ..core.errors import InputError

VERSIONS = {
    "catalog": 1,
    "frames": 1,
    "shard": 1,
    "index": 1,
    "videos": 1,
    "dataset": 1,
    "sample": 1,
    "weights": 2,
    "scores": 1,
    "detections": 1,
    "cost": 1,
    "probe": 1,
}


def format_tag(kind: str) -> str:
    return f"fakeline-{kind}/{VERSIONS[kind]}"


def check_format(path: Path, kind: str, tag: str | None) -> int:
    """Return the format version in a file's `tag`. Raises InputError for another kind or a newer version."""
    name, _, version = (tag or "").partition("/")
    if name != f"fakeline-{kind}" or not version.isdecimal():
        raise InputError(f"{path} is not a Fakeline {kind} file.")
    if int(version) > VERSIONS[kind]:
        raise InputError(f"{path} has format {tag}, and this release reads {format_tag(kind)}. Upgrade it.")
    return int(version)
