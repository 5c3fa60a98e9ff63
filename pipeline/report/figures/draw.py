"""Each declared figure's drawing, by its name."""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import FigureLayout as Drawing

from ..pages.charts import png, style
from ..conditions import describe_conditions, samples_behind
from ..cells import Unavailable, needs
from ...plan.layout import FigureLayout
from ..results import Results
from . import curves, faces, points

DRAWINGS: dict[str, Callable[[Results, FigureLayout], Drawing]] = {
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


class DrawnFigure(NamedTuple):
    title: str
    png: bytes = b""
    skip_reason: str = ""  # why there is no picture


def draw_figure(results: Results, name: str) -> DrawnFigure:
    figure = results.layout.figures[name]
    if figure.needs:
        return DrawnFigure(figure.title, skip_reason=needs(figure.needs))
    for cell in figure.cells:
        if skip_reason := results.skip_reason(cell.sources[0].run):
            return DrawnFigure(figure.title, skip_reason=skip_reason)
    samples = [*samples_behind(results, figure.cells), *figure.samples.values()]
    return render_figure(
        figure.title, describe_conditions(results, samples, figure.changed), lambda: DRAWINGS[name](results, figure)
    )


def render_figure(title: str, describe_conditions: str, draw: Callable[[], Drawing]) -> DrawnFigure:
    """The basis is part of the picture, so that it goes wherever the picture is copied."""
    with style():
        try:
            drawing = draw()
        except Unavailable as error:
            return DrawnFigure(title, skip_reason=str(error))
        drawing.supxlabel(textwrap.fill(describe_conditions, int(15 * drawing.get_figwidth())), size=8, color="#9a3412")
        return DrawnFigure(title, png(drawing))
