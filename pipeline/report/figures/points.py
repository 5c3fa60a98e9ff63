"""Scatter plots."""

import pandas as pd
from matplotlib.figure import Figure as Drawing

from ...engine.runs.images import rows_of
from ...plan.layout import FigureLayout
from ...shards.columns import SCENE_BOX, SCENE_SIZE
from ..pages.charts import CLASSES, grid
from ..results import Results
from .faces import probe_of


def embeddings(results: Results, figure: FigureLayout) -> Drawing:
    clouds = probe_of(results, figure.cells[0])
    drawing, axes = grid(1, len(clouds), width=2.7, height=2.7)
    for axis, (name, points) in zip(axes[0], clouds.items(), strict=True):
        for label, kind in enumerate(CLASSES):
            x, y, _ = points[points[:, 2] == label].T
            axis.scatter(x, y, s=_dot(len(points)), alpha=0.7, linewidths=0, label=kind)
        axis.set(title=f"{name.removeprefix('points/')}, {len(points):,} frames", xticks=[], yticks=[])
    axes[0, 0].legend()
    return drawing


def labels(results: Results, figure: FigureLayout) -> Drawing:
    rows = pd.concat(rows_of(results.cache, sample) for sample in figure.samples.values())
    drawing, [[counts, centres, sizes]] = grid(1, 3, width=3.4, height=3.2)
    for label, kind in enumerate(CLASSES):
        own = rows[rows["label"] == label]
        heights = [(own["split"] == split).sum() for split in figure.samples]
        counts.bar_label(
            counts.bar([n + 0.4 * label - 0.2 for n in range(len(heights))], heights, 0.4, label=kind)
        )
        x0, y0, x1, y1 = (own[side] / SCENE_SIZE for side in SCENE_BOX)
        for axis, x, y in ((centres, (x0 + x1) / 2, (y0 + y1) / 2), (sizes, x1 - x0, y1 - y0)):
            axis.scatter(x, y, s=_dot(len(rows)), alpha=0.5, linewidths=0)
    counts.set_xticks(range(len(figure.samples)), list(figure.samples))
    counts.set(title="Boxes by class")
    counts.legend()
    centres.set(title="Centres in the letterboxed frame", xlabel="x", ylabel="y", xlim=(0, 1), ylim=(1, 0))
    sizes.set(
        title="Sizes, as shares of its side", xlabel="width", ylabel="height", xlim=(0, None), ylim=(0, None)
    )
    return drawing


def _dot(count: int) -> float:
    return min(max(4000 / max(count, 1), 2), 24)
