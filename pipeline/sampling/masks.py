"""Reading the masks that mark a video's forged region, each once."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ..console import progress
from ..datasets.notes import some
from ..errors import InputError, VideoError
from ..memo import Memo
from ..store.edits import checked
from ..video.picture import scaling
from ..video.selection import Selection
from ..video.source import Source
from ..workers import Lost, Pool

Centres = list[tuple[int, float, float]]  # frame, and x and y from the middle of the picture
MASK_STRIDE = 10
MASK_SHRINK = 8


def read_masks(files: Mapping[str, Path], known: Memo, pool: Pool) -> None:
    """Add these files' centres to those `known`, by hash. A file that cannot be read stays out."""
    new = [(sha256, path) for sha256, path in files.items() if sha256 and sha256 not in known]
    if gone := [str(path) for _, path in new if not path.exists()]:
        raise InputError(
            f"Choosing the forged faces needs masks that are not there ({len(gone):,}): {some(gone)}."
        )
    calls = [partial(checked, partial(_attempt, path, sha256)) for sha256, path in new]
    with progress("Reading masks", len(new)) as advance:
        for position, centres in pool.run(calls):
            if centres is not None and not isinstance(centres, Lost):
                known[new[position][0]] = centres
            advance(1)


def mask_centres(path: Path) -> Centres:
    """Where a mask video is lit. Face2Face crops its frames about their middle, so count from there."""
    centres: Centres = []
    try:
        for number, picture in Source(path).open().pictures(Selection(MASK_STRIDE)):
            size = (picture.width // MASK_SHRINK, picture.height // MASK_SHRINK)
            lit = picture.warp(scaling(1 / MASK_SHRINK, 1 / MASK_SHRINK), size).max(axis=2) > 16
            if lit.any():
                y, x = (np.argwhere(lit).mean(axis=0) + 0.5) * MASK_SHRINK
                centres.append((number, x - picture.width / 2, y - picture.height / 2))
    except VideoError:
        return []
    return centres


def _attempt(path: Path, sha256: str) -> Centres | None:
    try:
        centres = mask_centres(path)
        return None if Source(path).differs_from(sha256) else centres
    except (OSError, MemoryError):
        return None
