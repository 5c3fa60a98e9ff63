"""The drawings that figures can name."""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import Figure as Drawing

from ...plan.layout import FigureLayout
from ..cells import Unavailable, needs
from ..conditions import describe_conditions, samples_behind
from ..pages.charts import png, style
from ..results import Results
from . import curves, faces, points

DRAWINGS: dict[str, Callable[[Results, FigureLayout], Drawing]] = {
    "feature_maps": faces.feature_maps,
    "samples": faces.samples,
    "grad_cam": faces.grad_cam,
    "augmented": faces.augmented,
    "embeddings": points.embeddings,
    "labels": points.labels,
    "box_losses": curves.box_losses,
    "box_metrics": curves.box_metrics,
}


class DrawnFigure(NamedTuple):
    title: str
    png: bytes = b""
    skip_reason: str = ""  # why there is no picture


def draw_figure(results: Results, name: str) -> DrawnFigure:
    figure = results.layout.figures[name]
    if figure.needs:
        return DrawnFigure(figure.title, skip_reason=needs(results, figure.needs))
    for cell in figure.cells:
        if skip_reason := results.skip_reason(cell.sources[0].run):
            return DrawnFigure(figure.title, skip_reason=skip_reason)
    samples = [*samples_behind(results, figure.cells), *figure.samples.values()]
    return render_figure(
        figure.title,
        describe_conditions(results, samples, figure.changed),
        lambda: DRAWINGS[figure.drawing](results, figure),
    )


def render_figure(title: str, conditions: str, draw: Callable[[], Drawing]) -> DrawnFigure:
    """Draw a figure as a PNG. The conditions are drawn into it, so that they stay with every copy."""
    with style():
        try:
            drawing = draw()
        except Unavailable as error:
            return DrawnFigure(title, skip_reason=str(error))
        drawing.supxlabel(
            textwrap.fill(conditions, int(15 * drawing.get_figwidth())), size=8, color="#9a3412"
        )
        return DrawnFigure(title, png(drawing))
