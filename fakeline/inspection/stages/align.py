"""The faces that were detected, tracked and cropped."""

import pandas as pd

from fakeline.pipeline.core.text import counted
from fakeline.pipeline.shards.columns import SIZES

from ..cases import class_counts, examples, faces_of, film_strips, list_suspects, picture_suspects
from ..page import Page
from ..pictures import FRAME, KEY, exact_shot, read_crops, shot, spread_rows, thumbnails
from ..plots import along_frames, histograms, panels
from ..request import Request
from ..stored import DatasetOutputs
from ..suspects import VIDEO, measure_index, measure_tracks, suspicions

MOST_TRACKS = 7  # as many as the charts have colours


def overview(page: Page, data: DatasetOutputs, request: Request) -> None:
    folder, videos = data.folder("align"), data.videos("align")
    measures = measure_index(folder / "index.parquet")
    found, usable = suspicions(videos, measures), videos.merge(measures, on=VIDEO)
    page.say(
        f"{counted(videos['crops'].sum(), 'crop')} from {len(usable):,} of {counted(len(videos), 'video')}."
    )
    list_suspects(page, found)
    usual = examples(usable[~usable["id"].isin(pd.concat(kind.videos["id"] for kind in found))])
    picture_suspects(page, data, "align", found, usual)

    page.heading("Crops at both sizes")
    shown = (usual if len(usual) else examples(usable)).head(2)
    first = faces_of(data, "align", shown["id"]).query("subject").drop_duplicates("id")
    crops = [crop for size in SIZES for crop in read_crops(page, folder, str(size), first)]
    crops.sort(key=lambda crop: crop[0].id)
    page.gallery("", [shot(image, f"{row.id}, {len(image)} px") for row, image in crops])

    page.heading("Videos kept")
    page.table(class_counts(usable, ["split"]), bars=True)
    histograms(page, usable, {"size": "face size, px", "score": "the detector's score", "crops": "crops"})


def one_video(page: Page, data: DatasetOutputs, video: str, request: Request) -> bool:
    rows = data.videos("align").loc[lambda videos: videos["id"] == video]
    faces = show_frames(page, data, "align", rows)
    if len(faces):
        page.heading("Crops")
        middle = faces[faces["subject"]].iloc[[faces["subject"].sum() // 2]]
        crops = [crop for size in SIZES for crop in read_crops(page, data.folder("align"), str(size), middle)]
        shots = [exact_shot(image, f"frame {row.frame}, {len(image)} px") for row, image in crops]
        page.gallery("Both sizes", shots, "exactly as stored")
        show_tracks(page, data, "align", faces)
    return not rows.empty


def show_frames(page: Page, data: DatasetOutputs, stage: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Show the frames and tracks of the first of these rows of videos.parquet, and return its faces."""
    rows = rows.head(1)
    faces = faces_of(data, stage, rows["id"])
    if rows.empty:
        return faces
    faces = faces[faces["variant"] == rows["variant"].item()]
    focus = {
        f for kind in suspicions(rows, measure_tracks(faces)) for each in kind.videos["focus"] for f in each
    }
    page.heading(f"Frames in {rows['variant'].item()}")
    [(shots, note)] = film_strips(page, data, stage, rows.assign(focus=[tuple(focus)]), 12, FRAME)
    if len(faces):
        page.explain(KEY)
    page.gallery("", shots, note if shots else f"No frame to show{note and ': '}{note}.")
    if len(faces):
        _plot_tracks(page, faces, rows["frames"].item())
    return faces


def show_tracks(page: Page, data: DatasetOutputs, stage: str, faces: pd.DataFrame) -> None:
    for number, track in _longest_tracks(faces):
        shown = spread_rows(track, 12)
        note = (
            f"{'the subject, ' * bool(track['subject'].any())}{len(shown)} of {counted(len(track), 'crop')}"
        )
        page.gallery(
            f"Track {number}", thumbnails(page, data.folder(stage), shown, "frame {row.frame}"), note
        )


def _plot_tracks(page: Page, faces: pd.DataFrame, length: int) -> None:
    faces = faces.eval("x = (x0 + x1) / 2\ny = (y0 + y1) / 2\nheight = y1 - y0")
    titles = {
        "x": "centre from the left, px",
        "y": "centre from the top, px",
        "height": "height, px",
        "score": "score",
    }
    tracks = _longest_tracks(faces)
    caption = f"{len(tracks)} of {counted(faces['track'].nunique(), 'track')}. The subject's are solid."
    with panels(page, len(titles), caption) as axes:
        for axis, (column, title) in zip(axes, titles.items(), strict=True):
            for number, track in tracks:
                line = ".-" if track["subject"].any() else ".:"
                axis.plot(
                    track["frame"], track[column], line, markersize=3, linewidth=1, label=f"track {number}"
                )
            axis.set_title(title)
            along_frames(axis, length)
        axes[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))


def _longest_tracks(faces: pd.DataFrame) -> list[tuple[int, pd.DataFrame]]:
    longest = faces["track"].value_counts().index[:MOST_TRACKS]
    return list(faces[faces["track"].isin(longest)].sort_values("frame").groupby("track"))
