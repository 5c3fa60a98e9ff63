"""High- and low-quality crops side by side, with their spectra."""

import numpy as np
import pandas as pd

from fakeline.pipeline.core.text import counted
from fakeline.pipeline.preprocess.degradations.kinds import VIDEO_CODEC
from fakeline.pipeline.report.pages.charts import CLASSES, COLOURS

from .. import spectra
from ..cases import faces_of, list_suspects, picture_suspects
from ..page import Page
from ..pictures import exact_shot, read_crops, shot, spread_rows
from ..plots import panels
from ..request import Request
from ..stored import DatasetOutputs
from ..suspects import measure_index, suspicions
from .align import show_frames

AVERAGED = 24  # videos of each class
MOST_VARIANTS = 8
FACE = ["id", "frame"]


def overview(page: Page, data: DatasetOutputs, request: Request) -> None:
    videos = data.videos("degrade")
    usable = videos["status"] == "ok"
    in_hq = (
        videos["id"].isin(data.videos("align").query("status == 'ok'")["id"]) if data.has("align") else True
    )
    counts = videos.assign(kept=usable, **{"lost here": ~usable & in_hq, "lost in hq too": ~(usable | in_hq)})
    page.table(
        counts.groupby("variant")[["crops", "kept", "lost here", "lost in hq too"]].sum().reset_index()
    )
    # Only variants whose faces were detected again can have other suspects than `align` has.
    if len(redetected := videos[in_hq & videos["variant"].isin(_redetected_variants(data))]):
        found = suspicions(redetected, measure_index(data.folder("degrade") / "index.parquet"))
        list_suspects(page, found)
        picture_suspects(page, data, "degrade", found, videos.head(0))
    classes = videos[usable].drop_duplicates("id").groupby("label")
    pairs = _pairs(data, [video for _, own in classes for video in spread_rows(own, AVERAGED)["id"]])
    _compare(page, data, pairs.drop_duplicates(["variant", "id"]))


def one_video(page: Page, data: DatasetOutputs, video: str, request: Request) -> bool:
    pairs = _pairs(data, [video])
    _compare(
        page, data, pairs[pairs["frame"].isin(spread_rows(pairs.drop_duplicates("frame"), AVERAGED)["frame"])]
    )
    videos = data.videos("degrade")
    videos = videos[videos["id"] == video]
    show_frames(page, data, "degrade", videos[videos["variant"].isin(_redetected_variants(data))])
    return not videos.empty


def _redetected_variants(data: DatasetOutputs) -> list[str]:
    """Return the variants whose faces were detected again, instead of taken from hq."""
    return [
        name
        for name, variant in data.stored.workspace.settings.variants.items()
        if variant.kind == VIDEO_CODEC
    ]


def _pairs(data: DatasetOutputs, ids: list[str]) -> pd.DataFrame:
    """Pair the subject's low- and high-quality crops by frame. Columns ending in `_hq` are from `align`."""
    low = faces_of(data, "degrade", ids).query("subject")
    high = faces_of(data, "align", ids).query("subject") if data.has("align") else low.head(0)
    return low.merge(high[[*FACE, "shard", "row"]], on=FACE, suffixes=("", "_hq"))


def _compare(page: Page, data: DatasetOutputs, pairs: pd.DataFrame) -> None:
    if pairs.empty:
        return
    page.heading("High beside low quality")
    page.explain(
        "The 224 px crops exactly as stored, and their spectra on one scale: coarse detail in the centre, "
        "fine detail at the edge, and brighter for more."
    )
    variants = pairs["variant"].unique()
    if len(variants) > MOST_VARIANTS:
        page.explain(f"{MOST_VARIANTS} of the {len(variants)} variants are shown.")
    curves = {}
    for variant in spread_rows(pd.DataFrame({"name": variants}), MOST_VARIANTS)["name"]:
        rows = pairs[pairs["variant"] == variant]
        originals = rows.assign(shard=rows["shard_hq"], row=rows["row_hq"])
        highs = {row.Index: image for row, image in read_crops(page, data.folder("align"), "224", originals)}
        lows = read_crops(page, data.folder("degrade"), "224", rows)
        curves[variant] = [(row, highs[row.Index], low) for row, low in lows if row.Index in highs]
        for row, high, low in {each[0].label: each for each in reversed(curves[variant])}.values():
            shots = [exact_shot(high, "hq"), exact_shot(low, variant)]
            shots += [
                shot(spectra.picture(image), f"spectrum of {name}")
                for name, image in (("hq", high), (variant, low))
            ]
            page.gallery(row.id, shots, f"{CLASSES[row.label]}, frame {row.frame}")

    with panels(page, len(curves), "Power by frequency, as a mean over the same faces.", 3.6, 2.6, 3) as axes:
        for axis, (variant, faces) in zip(axes, curves.items(), strict=True):
            for label in sorted({row.label for row, *_ in faces}):
                own = [images for row, *images in faces if row.label == label]
                for images, name, line in zip(
                    zip(*own, strict=True), ("hq", variant), ("-", "--"), strict=True
                ):
                    mean = np.mean([spectra.radial(image) for image in images], axis=0)
                    axis.plot(
                        *mean, line, color=COLOURS[label], linewidth=1.2, label=f"{CLASSES[label]}, {name}"
                    )
            axis.set(
                title=f"{variant}: {counted(len(faces), 'face')}", xlabel="cycles per pixel", ylabel="dB"
            )
            if faces:
                axis.legend()
