"""The disk space that crops take."""

import shutil
from pathlib import Path

from ..core.errors import InputError

CROP_BYTES = 170_000  # both sizes, as measured on camera footage
SCENE_BYTES = 250_000
PLAINLY = 3  # refuse only an estimate this many times the free space: real crops can be much smaller


def estimate_bytes(frames: float, scenes: float = 0) -> int:
    """Estimate the bytes of `frames` frames with one face each, of which up to `scenes` are kept whole."""
    return round(frames * CROP_BYTES + min(scenes, frames) * SCENE_BYTES)


def may_fit(folder: Path, estimate: int) -> bool:
    return estimate <= PLAINLY * shutil.disk_usage(folder).free


def require_space(folder: Path, estimate: int) -> None:
    if not may_fit(folder, estimate):
        raise InputError(
            f"The crops will take about {estimate / 1e6:,.0f} MB, and the disk of {folder} has "
            f"{shutil.disk_usage(folder).free / 1e6:,.0f} MB free. Free some space, or take fewer frames "
            "with a larger stride or a budget."
        )
