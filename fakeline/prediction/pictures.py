"""Drawing a prediction: a timeline of its scores, or a copy of the file with its faces marked."""

import os
import textwrap
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from fakeline.pipeline.core.console import progress, say
from fakeline.pipeline.core.errors import VideoError
from fakeline.pipeline.core.files import atomic
from fakeline.pipeline.metrics.verdict import THRESHOLD, verdict_of
from fakeline.pipeline.report.pages import charts
from fakeline.pipeline.shards.columns import BOX
from fakeline.pipeline.video.encode import write_video
from fakeline.pipeline.video.picture import Picture, scaling
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source
from fakeline.pipeline.video.suffixes import kind_of

from .run import TrainedRun
from .scoring import Prediction
from .text import printable

FONT = cv2.FONT_HERSHEY_SIMPLEX
WHITE = (255, 255, 255)
NARROWEST = 640  # a smaller picture is enlarged, so that its captions can be read
Mark = tuple[int, float, np.ndarray]  # face, score and box


def write_pictures(
    predictions: Sequence[Prediction], run: TrainedRun, timelines: Path | None, annotated: Path | None
) -> None:
    """Write the pictures of each file that has a score, keeping its path below the files' common folder."""
    paths = [Path(os.path.normpath(prediction.path.absolute())) for prediction in predictions]
    shared = os.path.commonpath([path.parent for path in paths])
    scored = {
        path.relative_to(shared): p for path, p in zip(paths, predictions, strict=True) if p.status == "ok"
    }
    for folder, write in ((timelines, _write_timeline), (annotated, _write_annotated)):
        if folder:
            with progress(f"Drawing into {folder}", len(scored)) as advance:
                for name, prediction in scored.items():
                    try:
                        write(prediction, run, folder / name)
                    except VideoError as error:  # in a frame that scoring skipped
                        say(f"{prediction.path} cannot be drawn: {error.reason}")
                    advance(1)


def _write_timeline(prediction: Prediction, run: TrainedRun, stem: Path) -> None:
    with charts.style():
        figure, [[axes]] = charts.grid(1, 1, width=9, height=2.8)
        means = prediction.faces.set_index("face")["score"]
        # The class colours shade the two sides of the threshold. The rest go to the highest-scoring faces.
        halves = ((0, THRESHOLD), (THRESHOLD, 1))
        for name, colour, (low, high) in zip(charts.CLASSES, charts.COLOURS, halves, strict=False):
            axes.axhspan(low, high, color=colour, alpha=0.08, linewidth=0, label=name)
        colours = dict(zip(means.sort_values(ascending=False).index, charts.COLOURS[2:], strict=False))
        for face, rows in prediction.frames.groupby("face"):
            scores = rows.set_index("frame")["score"].reindex(prediction.searched)  # a gap breaks the line
            label = f"face {face}, mean {means[face]:.2f}" if face in colours else None
            axes.plot(
                scores, "o-", markersize=3, linewidth=1, color=colours.get(face, "#bbbbbb"), label=label
            )
        last = max(prediction.length - 1, 1)
        axes.set(xlim=(-0.01 * last, 1.01 * last), ylim=(-0.03, 1.03), xlabel="frame")
        axes.set_ylabel("probability of fake")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_title(f"{printable(Path(prediction.path.name))}\n{_caption(prediction, run)}", loc="left")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        picture = charts.png(figure)
    with atomic(stem.with_name(f"{stem.name}.timeline.png")) as temporary:
        temporary.write_bytes(picture)


def _write_annotated(prediction: Prediction, run: TrainedRun, stem: Path) -> None:
    """An image becomes a PNG, and a video an H.264 MP4 without sound."""
    kind = kind_of(prediction.path.name)
    reader = Source(prediction.path, kind).open()
    marks, caption = _marks(prediction), _caption(prediction, run)
    images = (_draw(picture, marks.get(n, []), caption) for n, picture in reader.pictures(Selection()))
    with atomic(stem.with_name(f"{stem.name}.annotated.{'png' if kind == 'image' else 'mp4'}")) as temporary:
        if kind == "image":
            temporary.write_bytes(cv2.imencode(".png", next(images)[..., ::-1])[1].tobytes())
        else:
            write_video(temporary, images, reader.rate, options={"crf": "20", "preset": "veryfast"})


def _caption(prediction: Prediction, run: TrainedRun) -> str:
    return f"{run.about['model']}: {prediction.verdict}, {prediction.score:.3f}. {run.caveat}".strip()


def _marks(prediction: Prediction) -> dict[int, list[Mark]]:
    """Return the faces to draw in each frame: those of the nearest searched frame, boxes interpolated."""
    searched = pd.Index(prediction.searched)
    nearest = searched[searched.get_indexer(np.arange(prediction.length), method="nearest")]
    marks: dict[int, list[Mark]] = {}
    for face, rows in prediction.frames.groupby("face"):
        frames = np.flatnonzero(nearest.isin(rows["frame"]))
        scores = rows.set_index("frame")["score"][nearest[frames]]
        boxes = np.column_stack([np.interp(frames, rows["frame"], rows[side]) for side in BOX])
        for frame, score, box in zip(frames.tolist(), scores, boxes, strict=True):
            marks.setdefault(frame, []).append((face, score, box))
    return marks


def _draw(picture: Picture, marks: list[Mark], caption: str) -> np.ndarray:
    zoom = max(1, NARROWEST / picture.width)
    width, height = (
        2 * max(round(side * zoom / 2), 1) for side in (picture.width, picture.height)
    )  # for 4:2:0
    image = picture.warp(scaling(zoom, zoom), (width, height))
    size = width / NARROWEST / 2
    line, stroke = 2 * round(20 * size), max(1, round(1.4 * size))

    def write(canvas: np.ndarray, text: str, left: int, bottom: int) -> None:
        cv2.putText(
            canvas, text, (left + line // 4, bottom - line // 4), FONT, size, WHITE, stroke, cv2.LINE_AA
        )

    for face, score, box in marks:
        x0, y0, x1, y1 = (box * zoom).round().astype(int).tolist()
        colour = [255 * part for part in to_rgb(charts.COLOURS[charts.CLASSES.index(verdict_of(score))])]
        label = f"face {face}: {score:.2f}"
        length = cv2.getTextSize(label, FONT, size, stroke)[0][0] + line // 2
        left, bottom = min(max(x0, 0), width - length), max(y0, line)
        cv2.rectangle(image, (x0, y0), (x1, y1), colour, 2 * stroke)
        cv2.rectangle(image, (left, bottom - line), (left + length, bottom), colour, cv2.FILLED)
        write(image, label, left, bottom)

    lines = textwrap.wrap(caption, 70)
    banner = np.zeros((line * len(lines) + 4, width, 3), np.uint8)
    for number, text in enumerate(lines, 1):
        write(banner, text, 0, number * line)
    return np.vstack([banner, image])
