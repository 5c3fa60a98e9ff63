"""Each declared figure's drawing, by its name."""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import Figure as Drawing

from ...pages.charts import png, style
from ..basis import basis, samples_behind
from ..cells import Unavailable, needs
from ..layout import Figure
from ..results import Results
from . import curves, faces, points

DRAWINGS: dict[str, Callable[[Results, Figure], Drawing]] = {
    "famdnet_f5": faces.feature_maps,
    "famdnet_f6": points.embeddings,
    "fmsi_f2": faces.samples,
    "fmsi_f3": faces.grad_cam,
    "fmsi_f4": points.embeddings,
    "yolov9_arc_f6": points.labels,
    "yolov9_arc_f7": curves.box_losses,
    "yolov9_arc_f8": curves.box_metrics,
    "spectranet_f1": faces.augmented,
}


class Plate(NamedTuple):
    title: str
    png: bytes = b""
    obstacle: str = ""  # why there is no picture


def draw_figure(results: Results, name: str) -> Plate:
    figure = results.layout.figures[name]
    if figure.needs:
        return Plate(figure.title, obstacle=needs(figure.needs))
    for cell in figure.cells:
        if obstacle := results.obstacle(cell.sources[0].run):
            return Plate(figure.title, obstacle=obstacle)
    samples = [*samples_behind(results, figure.cells), *figure.samples.values()]
    return plate(
        figure.title, basis(results, samples, figure.changed), lambda: DRAWINGS[name](results, figure)
    )


def plate(title: str, basis: str, draw: Callable[[], Drawing]) -> Plate:
    """The basis is part of the picture, so that it goes wherever the picture is copied."""
    with style():
        try:
            drawing = draw()
        except Unavailable as error:
            return Plate(title, obstacle=str(error))
        drawing.supxlabel(textwrap.fill(basis, int(15 * drawing.get_figwidth())), size=8, color="#9a3412")
        return Plate(title, png(drawing))
