"""Predicting a plan's samples: the exact rows where the shards exist, and otherwise their number."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from fakeline.pipeline.sampling.draw import HELD_OUT, INDEX_COLUMNS, draw_sample
from fakeline.pipeline.sampling.rule import SamplingRule
from fakeline.pipeline.store.parquet import read_table, write_table

DECIDING = ["id", "key", "label", "method", "group", "mask"]  # what a video's rows depend on


def draw_ahead(shards: Path, planned: pd.DataFrame, rules: Mapping[str, SamplingRule], out: Path) -> None:
    """Draw and write each sample whose videos are already in the shard folder exactly as `planned`."""
    if not (shards / "dataset.json").exists():
        return
    videos = read_table(shards / "videos.parquet", "videos")
    held, wanted = _by_part(videos[videos["path"] != ""]), _by_part(planned)
    retried = planned["held"] | planned["key"].isin(videos["key"][videos["status"] != "ok"])
    pending = _by_part(planned[planned["todo"] & retried])
    settled = {part for part in wanted if held.get(part) == wanted[part] and part not in pending}
    ready = {
        name: rule
        for name, rule in rules.items()
        if (rule.variant, rule.split) in settled and (not rule.apart_from_test or ("hq", "test") in settled)
    }
    if ready:
        index = read_table(shards / "index.parquet", "index", INDEX_COLUMNS)
        if not set(HELD_OUT) <= set(index):  # an earlier release wrote it, and `shard` will add them
            index = index.assign(**dict.fromkeys(HELD_OUT, False))
            if not index["subject"][index["split"] == "val"].all():
                ready = {name: rule for name, rule in ready.items() if rule.split != "val"}
        for name, rule in ready.items():
            write_table(out / f"{name}.parquet", "sample", draw_sample(index, videos, rule))


def _by_part(videos: pd.DataFrame) -> dict[object, set[tuple]]:
    parts = videos.groupby(["variant", "split"])[DECIDING]
    return {part: set(rows.itertuples(index=False, name=None)) for part, rows in parts}


def expected_rows(planned: pd.DataFrame, rule: SamplingRule, scenes: int) -> int:
    """Estimate a sample's row count, assuming one face in every chosen frame.

    `scenes` is the number of whole frames kept per video.
    """
    videos = planned[(planned["variant"] == rule.variant) & (planned["split"] == rule.split)]
    if rule.real_only:
        videos = videos[videos["label"] == 0]
    elif rule.method:
        videos = videos[(videos["label"] == 0) | (videos["method"] == rule.method)]
    each = np.minimum(videos["chosen"], np.ceil(videos["frames"] / rule.every))
    each = each.clip(upper=rule.frames_per_video).clip(upper=scenes if rule.scenes else None)
    classes = np.bincount(videos["label"], each, minlength=2)
    classes = np.minimum(classes, rule.most or classes)
    return int({"no": classes.sum(), "repeat": 2 * classes.max(), "trim": 2 * classes.min()}[rule.balance])
