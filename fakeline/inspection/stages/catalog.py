"""The videos as listed: labels, splits and files."""

import pandas as pd

from fakeline.pipeline.core.text import counted, size
from fakeline.pipeline.sampling.examples import one_of_each

from ..cases import class_counts
from ..page import Page
from ..pictures import describe, film, frame_shots, shot
from ..plots import histograms
from ..request import Request
from ..stored import DatasetOutputs


def overview(page: Page, data: DatasetOutputs, request: Request) -> None:
    files = data.catalog
    videos = files.drop_duplicates("id")
    total = size(files["bytes"].sum())
    page.say(f"{counted(len(videos), 'video')} in {counted(videos['group'].nunique(), 'group')}, {total}.")

    page.heading("Suspicious files")
    unread = (files["hash"] == "") | (files["bytes"] == 0)
    copies = files[~unread & files["hash"].duplicated(keep=False)].sort_values("hash")
    same = copies.groupby("hash")["id"].transform("size")
    suspects = pd.concat(
        [
            files[unread].assign(finding="missing, unreadable or empty"),
            copies.assign(
                finding="one of " + same.astype(str) + " files with the content " + copies["hash"].str[:8]
            ),
        ]
    )
    if suspects.empty:
        page.say("None is missing or empty, and no two are the same.")
    page.table(suspects[["id", "split", "finding"]].rename(columns={"id": "video"}))
    for note in (data.folder("catalog") / "notes.txt").read_text(encoding="utf-8").splitlines():
        page.say(note)

    page.heading("Splits")
    page.table(class_counts(videos, ["split"]), bars=True)
    if videos["method"].nunique() > 1:
        fakes = videos[videos["label"] == 1]
        page.table(pd.crosstab(fakes["method"].replace("", "unnamed"), fakes["split"]).reset_index())
    if files["quality"].nunique() > 1:
        page.table(class_counts(files, ["quality"]), bars=True)

    page.heading("Examples")
    shown = one_of_each(files[~unread], sources=2)
    footages = film(page, data, shown, [1] * len(shown), 236)
    shots = [
        shot(still.image, f"{video.id}\n{describe(video)}")
        for video, footage in zip(shown.itertuples(), footages, strict=True)
        for still in footage.stills.values()
    ]
    page.gallery("First frames", shots)
    histograms(page, videos.assign(megabytes=videos["bytes"] / 1e6), {"megabytes": "file size, MB"})


def one_video(page: Page, data: DatasetOutputs, video: str, request: Request) -> bool:
    catalog = data.catalog
    files = catalog[catalog["id"] == video]
    for file, footage in zip(files.itertuples(), film(page, data, files, [8] * len(files)), strict=True):
        if footage.fault:
            page.warn(f"Reading {file.path} now: {footage.fault}.")
        page.gallery(file.path, frame_shots(footage))
    group = catalog[(catalog["group"] == files["group"].iloc[0]) & (catalog["id"] != video)].drop_duplicates(
        "id"
    )
    if len(group):
        page.heading("Other videos in its group")
        page.table(pd.DataFrame({"video": group["id"], "listed as": list(map(describe, group.itertuples()))}))
    return True
