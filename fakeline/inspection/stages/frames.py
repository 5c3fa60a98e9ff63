"""The frames that were chosen."""

import pandas as pd

from fakeline.pipeline.core.text import counted
from fakeline.pipeline.store.parquet import read_table

from ..cases import class_counts, examples, searched_frames
from ..page import Page
from ..pictures import describe, film, frame_shots, spread
from ..plots import frame_lines, histograms
from ..request import Request
from ..stored import DatasetOutputs
from ..tables import rows_of_videos

COLUMNS = ["id", "path", "member", "label", "method", "group", "split", "hash", "packets"]
SHORT = 0.1  # of the median length
TRIED = 10  # uncounted files are opened, to learn why


def overview(page: Page, data: DatasetOutputs, request: Request) -> None:
    videos = read_table(data.folder("frames") / "frames.parquet", "frames", COLUMNS)
    rule = ""
    if plan := data.stored.plan(f"frames/{data.name}"):
        rule = f" One in {plan['stride']} is chosen" + (
            f", {plan['budget']} a video at most." if plan["budget"] else "."
        )
    page.say(f"{counted(len(videos), 'video')} with {counted(videos['packets'].sum(), 'frame')}.{rule}")

    uncounted, filled = videos[videos["packets"] == 0], videos[videos["packets"] > 0]
    short = filled[filled["packets"] < SHORT * filled["packets"].median()].sort_values("packets")
    shown = pd.concat([short.head(2), examples(filled.drop(short.index))])
    chosen, tried = searched_frames(data, shown["id"]), uncounted.head(TRIED)
    wanted: list[list[int] | int] = [spread(chosen[video], 6) for video in shown["id"]]
    footages = film(page, data, pd.concat([shown, tried]), wanted + [1] * len(tried), 198)

    page.heading("Suspicious videos")
    causes = pd.Series([footage.fault for footage in footages[len(shown) :]], tried.index, "str")
    causes = ("no frame: " + causes[causes != ""]).reindex(uncounted.index, fill_value="no frame")
    lengths = short["packets"].astype(str) + f" frames, under {SHORT:.0%} of the median"
    suspects = pd.concat([uncounted.assign(finding=causes), short.assign(finding=lengths)])
    if suspects.empty:
        page.say("None: every video has frames, and none is very short.")
    page.table(suspects[["id", "split", "finding"]].rename(columns={"id": "video"}))

    page.heading("Videos with frames")
    page.table(class_counts(filled, ["split"]), bars=True)
    histograms(page, filled, {"packets": "frames in the video"})
    page.heading("Chosen frames")
    for video, footage in zip(shown.itertuples(), footages, strict=False):
        note = f"{describe(video)}: {len(chosen[video.id]):,} of {counted(video.packets, 'frame')} chosen"
        page.gallery(video.id, frame_shots(footage), ". ".join(filter(None, (note, footage.fault))))


def one_video(page: Page, data: DatasetOutputs, video: str, request: Request) -> bool:
    rows = rows_of_videos(data.folder("frames") / "frames.parquet", "frames", [video], [*COLUMNS, "proposed"])
    if rows.empty:
        return False
    chosen, length = rows["proposed"].item().tolist(), rows["packets"].item()
    page.heading("Chosen frames")
    page.say(f"{len(chosen):,} of {counted(length, 'frame')} chosen.")
    [footage] = film(page, data, rows, [spread(chosen, 24) or 24])
    if footage.fault:
        page.warn(f"Reading it now: {footage.fault}.")
    if chosen:
        frame_lines(page, {"chosen": chosen}, "Where they lie in the video.", length)
    page.gallery(f"{len(footage.stills)} of them", frame_shots(footage))
    return True
