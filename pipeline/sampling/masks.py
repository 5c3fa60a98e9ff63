"""Reading the masks that mark a video's forged region, each once."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ..core.console import progress
from ..core.errors import InputError, VideoError
from ..core.memo import Memo
from ..core.notes import first_few
from ..core.workers import Pool, WorkerFailure
from ..store.edits import call_and_check_code
from ..video.picture import scaling
from ..video.selection import Selection
from ..video.source import Source

Centres = list[tuple[int, float, float]]  # frame, and x and y from the middle of the picture
MASK_STRIDE = 10
MASK_SHRINK = 8


def read_masks(files: Mapping[str, Path], known: Memo, pool: Pool) -> None:
    """Add the mask centres of `files` to `known`, by file hash. Unreadable files are skipped."""
    new = [(sha256, path) for sha256, path in files.items() if sha256 and sha256 not in known]
    if gone := [str(path) for _, path in new if not path.exists()]:
        raise InputError(
            f"Choosing the forged faces needs masks that are not there ({len(gone):,}): {first_few(gone)}."
        )
    calls = [partial(call_and_check_code, partial(_attempt, path, sha256)) for sha256, path in new]
    with progress("Reading masks", len(new)) as advance:
        for position, centres in pool.run(calls):
            if centres is not None and not isinstance(centres, WorkerFailure):
                known[new[position][0]] = centres
            advance(1)


def mask_centres(path: Path) -> Centres:
    """Return the centre of the masked region in every MASK_STRIDE-th frame.

    Positions are relative to the middle of the picture, since Face2Face crops its frames about the middle.
    """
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
