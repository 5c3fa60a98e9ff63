"""Choosing each video's frame numbers from its container's packet count, without decoding."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from ..core.console import progress
from ..core.memo import Memo
from ..core.workers import Pool, WorkerFailure
from ..store.edits import call_and_check_code
from ..store.first_keys import packets_code
from ..video.selection import Selection
from ..video.source import Source


def sources_of(videos: pd.DataFrame, root: Path) -> list[Source]:
    return [Source(root / video.path, video.kind, video.member) for video in videos.itertuples()]


def propose_frames(
    videos: pd.DataFrame, root: Path, selection: Selection, store: Path, pool: Pool
) -> pd.DataFrame:
    """Add the columns `packets`, each video's apparent frame count, and `proposed`, the frames to take."""
    packets = count_frames(videos["hash"].tolist(), sources_of(videos, root), store, pool)
    return videos.assign(packets=packets, proposed=[selection.frames(count) for count in packets])


def known_counts(store: Path) -> Memo:
    return Memo(store / f"packets-{packets_code()}.jsonl")


def count_frames(hashes: Sequence[str], sources: Sequence[Source], store: Path, pool: Pool) -> list[int]:
    """Return each source's frame count without decoding, or 0 if unknown. Counts are cached by content."""
    counts = known_counts(store)
    pairs = zip(hashes, sources, strict=True)
    new = list({content: source for content, source in pairs if content and content not in counts}.items())
    with progress(f"Counting frames: {len(new):,} videos", len(new)) as advance:
        for position, count in pool.run([partial(call_and_check_code, source.count) for _, source in new]):
            if count and not isinstance(count, WorkerFailure):
                counts[new[position][0]] = count
            advance(1)
    return [counts[content] if content in counts else 0 for content in hashes]  # noqa: SIM401
