"""Showing cropped videos: the suspicious ones first."""

from collections.abc import Collection, Sequence

import pandas as pd

from fakeline.pipeline.report.pages.charts import CLASSES
from fakeline.pipeline.sampling.examples import one_of_each

from .page import Page, Thumbnail, interleave
from .pictures import FRAME, KEY, describe, film, frame_shots, spread, thumbnails
from .stored import DatasetOutputs
from .suspects import COLUMNS, Suspicion
from .tables import rows_of_videos

PICTURED = 3  # videos of each kind
LISTED = 30


def class_counts(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    counts = pd.DataFrame({name: rows["label"] == label for label, name in enumerate(CLASSES)})
    return counts.groupby([rows[name] for name in by]).sum().reset_index()


def faces_of(data: DatasetOutputs, stage: str, ids: Collection[str]) -> pd.DataFrame:
    columns = ["id", "variant", "label", "shard", "row", *COLUMNS]
    return rows_of_videos(data.folder(stage) / "index.parquet", "index", ids, columns)


def examples(videos: pd.DataFrame, most: int = 3) -> pd.DataFrame:
    return one_of_each(videos).head(most)


def list_suspects(page: Page, found: Sequence[Suspicion]) -> None:
    """Add tables that count the suspicious videos by kind and class, and list them."""
    page.heading("Suspicious videos")
    cases = [kind.videos.drop_duplicates("id").assign(kind=kind.title) for kind in found if len(kind.videos)]
    if not cases:
        page.say("None: every video was read, and shows one steady face.")
        return
    page.table(pd.concat(class_counts(videos, ["kind"]) for videos in cases))
    every = interleave(pd.concat(cases), "kind").rename(columns={"id": "video"})
    every["class"] = every["label"].map(dict(enumerate(CLASSES)))
    variant = ["variant"] if (every["variant"] != "hq").any() else []
    page.table(every[["video", *variant, "class", "split", "finding"]], most=LISTED)
    page.say("--video NAME shows any of them in detail.")


def picture_suspects(
    page: Page, data: DatasetOutputs, stage: str, found: Sequence[Suspicion], usual: pd.DataFrame
) -> None:
    """Add pictures of the worst videos of each kind, and then of the `usual` videos."""
    if len(usual):
        found = [*found, Suspicion("Ordinary videos", usual.assign(finding="", focus=[()] * len(usual)))]
    kinds = [kind for kind in found if (kind.videos["path"] != "").any()]
    if not kinds:
        return
    shown = pd.concat(
        kind.videos.drop_duplicates("id").head(PICTURED).assign(kind=kind.title) for kind in kinds
    )
    totals = {kind.title: kind.videos["id"].nunique() for kind in kinds}
    strips = film_strips(page, data, stage, shown, 4, FRAME)
    page.explain(KEY)
    last = ""
    for video, (shots, fault) in zip(shown.itertuples(), strips, strict=True):
        if video.kind != last:
            total = totals[last := video.kind]
            page.heading(last + (f": {PICTURED} of {total:,}" if total > PICTURED else ""))
        notes = [describe(video), video.finding, "" if fault in video.finding else fault]
        page.gallery(video.id, shots, ". ".join(_sentence(note) for note in notes if note))


def film_strips(
    page: Page, data: DatasetOutputs, stage: str, videos: pd.DataFrame, most: int, longest: int
) -> list[tuple[list[Thumbnail], str]]:
    """Return each video's thumbnails, and a note on any problem in reading it.

    They show its `focus` frames and other searched frames, or its stored crops if it cannot be decoded.
    """
    faces, searched = faces_of(data, stage, videos["id"]), searched_frames(data, videos["id"])
    own = [faces[(faces["id"] == v.id) & (faces["variant"] == v.variant)] for v in videos.itertuples()]
    wanted = [
        _frames_to_show(video.focus, sorted(set(rows["frame"])), searched.get(video.id, []), most) or most
        for video, rows in zip(videos.itertuples(), own, strict=True)
    ]
    strips = []
    footages = film(page, data, videos, wanted, longest)
    for video, rows, frames, footage in zip(videos.itertuples(), own, wanted, footages, strict=True):
        shots = frame_shots(footage, rows if video.status in ("ok", "no_face") else None)
        note = footage.fault or ("shown before re-encoding" if shots and pd.notna(video.crf) else "")
        if not shots and not isinstance(frames, int):
            crops = rows[rows["frame"].isin(frames)].head(3 * most)
            shots = thumbnails(page, data.folder(stage), crops, "frame {row.frame}, track {row.track}", 128)
        strips.append((shots, note))
    return strips


def searched_frames(data: DatasetOutputs, ids: Collection[str]) -> dict[str, list[int]]:
    if not data.has("frames"):
        return {}
    rows = rows_of_videos(data.folder("frames") / "frames.parquet", "frames", ids, ["id", "proposed"])
    return {video.id: list(map(int, video.proposed)) for video in rows.itertuples()}


def _frames_to_show(focus: Sequence[int], with_face: list[int], searched: list[int], most: int) -> list[int]:
    """Choose the `focus` frames, then one without a face if there is any, then frames with a face."""
    frames = set(focus)
    bare = sorted(set(searched).difference(with_face))
    frames.update(spread(bare[len(bare) // 2 :], 1) if with_face else spread(bare, most))
    frames.update(spread([frame for frame in with_face if frame not in frames], max(most - len(frames), 0)))
    return sorted(map(int, frames))


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]
