"""Frames with their faces marked, and stored crops."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pandas as pd

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.report.pages.charts import CLASSES
from fakeline.pipeline.report.pages.page import embed, embed_photo
from fakeline.pipeline.shards.columns import BOX, LANDMARKS
from fakeline.pipeline.shards.index import is_face_crop
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.video.selection import Selection

from .footage import Footage, FrameRequest, fetch
from .page import Mark, Page, Thumbnail
from .stored import DatasetOutputs

FRAME = 300  # pixels, so that four fit on a line
THUMBNAIL = 96
SUBJECT, OTHER = "#3dff8b", "#ffd23d"
TRAIL = 40  # points
KEY = (
    "Green is the subject and yellow any other face, with its track's number, landmarks and path. "
    "All are model-labelled."
)


def spread[Item](items: Sequence[Item], most: int) -> list[Item]:
    return [items[place] for place in Selection(budget=most).frames(len(items))]


def spread_rows(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    return rows.iloc[spread(range(len(rows)), most)]


def describe(video: Any) -> str:
    """Return the class, forgery method and split of a row with `label`, `method` and `split`."""
    return ", ".join(filter(None, (CLASSES[video.label], video.method, video.split)))


def shot(
    image: np.ndarray, caption: str, marks: Sequence[Mark] = (), longest: int | None = None
) -> Thumbnail:
    """Make a JPEG thumbnail of an H×W×3 uint8 RGB image."""
    height, width = image.shape[:2]
    scale = (longest or max(height, width)) / max(height, width)
    size = round(width * scale), round(height * scale)
    return Thumbnail(embed_photo(image, max(size)), *size, caption, marks)


def exact_shot(image: np.ndarray, caption: str) -> Thumbnail:
    """Make a lossless thumbnail, for pictures that must show compression artefacts as they are."""
    return Thumbnail(embed(bytes(imagecodecs.png_encode(image))), image.shape[1], image.shape[0], caption)


def film(
    page: Page,
    data: DatasetOutputs,
    videos: pd.DataFrame,
    frames: Sequence[Sequence[int] | int],
    longest: int = FRAME,
) -> list[Footage]:
    """Decode frames of each video. The footage is empty if the video has no file or the dataset is absent."""
    if data.absence or data.root is None:
        page.warn(f"Whole frames cannot be shown: {data.absence}.")
        return [Footage({})] * len(videos)
    requests = {
        place: FrameRequest(data.root / video.path, video.member, wanted, longest, video.hash)
        for place, (video, wanted) in enumerate(zip(videos.itertuples(), frames, strict=True))
        if video.path
    }
    fetched = dict(zip(requests, fetch(list(requests.values()), data.stored.workspace.jobs), strict=True))
    return [fetched.get(place, Footage({})) for place in range(len(videos))]


def frame_shots(footage: Footage, faces: pd.DataFrame | None = None) -> list[Thumbnail]:
    """Make a thumbnail of each frame, marking `faces`, which are the video's rows of the index."""
    shots = []
    for number, (image, scale) in footage.stills.items():
        if faces is None:
            shots.append(shot(image, f"frame {number}"))
            continue
        here = faces[faces["frame"] == number]
        marks = [_mark(face, faces[faces["track"] == face["track"]], scale) for _, face in here.iterrows()]
        scores = ", ".join(f"{score:.2f}" for score in here["score"])
        finding = "a face crop, used as it is" if is_face_crop(here).any() else f"score {scores}"
        shots.append(shot(image, f"frame {number}: {finding if marks else 'no face kept'}", marks))
    return shots


def read_crops(page: Page, folder: Path, view: str, rows: pd.DataFrame) -> list[tuple[Any, np.ndarray]]:
    """Return each row with its image. Damage is reported on the page."""
    reader, crops = ShardReader(folder, view), []
    for row in rows.itertuples():
        try:
            crops.append((row, reader.read(row.shard, row.row)))
        except InputError as error:
            page.warn(str(error))
    return crops


def thumbnails(
    page: Page, folder: Path, rows: pd.DataFrame, caption: str, size: int = THUMBNAIL
) -> list[Thumbnail]:
    """Make a thumbnail of each row's 224 px crop. `caption` is a format string that can use `row`."""
    crops = read_crops(page, folder, "224", rows)
    return [shot(image, caption.format(row=row), longest=size) for row, image in crops]


def placed(points: Any, scale: float) -> list[Any]:
    """Scale coordinates to a resized picture. Their origin is the centre of the top left pixel."""
    return ((np.asarray(points, float) + 0.5) * scale - 0.5).round(1).tolist()


def _mark(face: pd.Series, track: pd.DataFrame, scale: float) -> Mark:
    corners = spread_rows(track.sort_values("frame"), TRAIL)[list(BOX)].to_numpy().reshape(-1, 2, 2)
    return Mark(
        str(face["track"]),
        SUBJECT if face["subject"] else OTHER,
        placed(face[list(BOX)], scale),
        placed(face[list(LANDMARKS)].to_numpy().reshape(-1, 2), scale),
        placed(corners.mean(1), scale),
    )
