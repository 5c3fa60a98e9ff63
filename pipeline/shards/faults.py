"""What a stage does about the videos that went wrong."""

import uuid
from pathlib import Path

import pandas as pd

from ..core.errors import InputError
from ..core.files import write_text

NOT_FAILURES = ("ok", "no_face", "missing")
FEWEST = 20  # the least divisor of the failure rate, so that one bad file does not stop a tiny dataset


def ask_for_retry(store: Path, work: str) -> None:
    """Renew the token that a stage's plan holds, so that DVC runs it again.

    `work` is a dataset's name for `align` and `degrade`, and has "-masks" after it for `shard`.
    """
    write_text(store / "retry" / work, uuid.uuid4().hex)


def check_failures(videos: pd.DataFrame, title: str, max_failed: float) -> None:
    """Raise if too many of the videos that are there cannot be read."""
    present = (videos["status"] != "missing").sum()
    failed = videos[~videos["status"].isin(NOT_FAILURES)]
    if len(failed) / max(present, FEWEST) > max_failed:
        counts = ", ".join(f"{count:,} {status}" for status, count in failed["status"].value_counts().items())
        raise InputError(
            f"{title}: {len(failed):,} of {present:,} videos cannot be used ({counts}), which is more than "
            f"frames.max_failed, {max_failed:g}. Mend or remove them, or raise that setting, and run again. "
            "The finished videos are kept."
        )
