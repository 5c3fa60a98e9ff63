"""Figures that are grids of faces."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure as Drawing

from ...engine.runs.images import rows_of
from ...plan.layout import Cell, FigureLayout
from ...sampling.examples import one_of_each
from ...shards.reader import ShardReader
from ..cells import Unavailable
from ..pages.charts import grid
from ..results import Results


def probe_of(results: Results, cell: Cell) -> dict[str, np.ndarray]:
    if not (arrays := results.probe(cell.sources[0].run, cell.probe)):
        raise Unavailable("the test split lacks real or fake faces")
    return arrays


def samples(results: Results, figure: FigureLayout) -> Drawing:
    by_quality = [rows_of(results.cache, sample).query("subject") for sample in figure.samples.values()]
    in_all = set.intersection(*(set(rows["id"]) for rows in by_quality))
    if not in_all:
        raise Unavailable("no test video has a face in both qualities")
    reader, lines = ShardReader(results.cache / "shard", "224"), []
    for label, rows in zip(figure.samples, by_quality, strict=True):
        shown = one_of_each(rows[rows["id"].isin(in_all)], sources=2)
        images = [reader.read(row.shard, row.row) for row in shown.itertuples()]
        lines.append((label, images))
    return _mosaic(lines, shown["title"].tolist())[0]


def feature_maps(results: Results, figure: FigureLayout) -> Drawing:
    probes = {label: probe_of(results, cell) for label, cell in figure.runs.items()}
    first = next(iter(probes.values()))
    maps = [(label.replace("+", "\n+"), probe["maps"]) for label, probe in probes.items()]
    return _mosaic([("Input", first["images"]), *maps], first["titles"])[0]


def grad_cam(results: Results, figure: FigureLayout) -> Drawing:
    probe = probe_of(results, figure.cells[0])
    titles = [
        f"{title}\nscore {score:.2f}" for title, score in zip(probe["titles"], probe["scores"], strict=True)
    ]
    drawing, axes = _mosaic([("Input", probe["images"]), ("Grad-CAM", probe["images"])], titles)
    for axis, heat in zip(axes[1], probe["maps"], strict=True):
        extent = axis.images[0].get_extent()
        axis.imshow(heat, extent=extent, cmap="turbo", alpha=0.5, interpolation="bilinear", vmin=0)
    return drawing


def augmented(results: Results, figure: FigureLayout) -> Drawing:
    probe = probe_of(results, figure.cells[0])
    draws = [(f"Draw {number}", images) for number, images in enumerate(probe["augmented"], 1)]
    return _mosaic([("Stored", probe["images"]), *draws], probe["titles"])[0]


def _mosaic(
    lines: Sequence[tuple[str, Sequence[np.ndarray] | np.ndarray]], titles: Sequence[str] | np.ndarray
) -> tuple[Drawing, np.ndarray]:
    """Draw labelled rows of RGB pictures or heat maps, under one row of titles."""
    drawing, axes = grid(len(lines), len(titles), width=1.25, height=1.3)
    for line, (label, pictures) in zip(axes, lines, strict=True):
        line[0].set_ylabel(label, rotation=0, ha="right", va="center")
        for axis, picture in zip(line, pictures, strict=True):
            axis.imshow(picture)
            axis.set(xticks=[], yticks=[], frame_on=False)
    for axis, title in zip(axes[0], titles, strict=True):
        axis.set_title(title, size=8)
    return drawing, axes
