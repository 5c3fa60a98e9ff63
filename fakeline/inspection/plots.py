"""The charts that several stages share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from fakeline.pipeline.report.pages import charts
from fakeline.pipeline.report.pages.page import embed

from .page import Page

COLUMNS = 4


@contextmanager
def panels(
    page: Page, count: int, caption: str, width: float = 2.8, height: float = 2.0, columns: int = COLUMNS
) -> Iterator[Sequence[Axes]]:
    """Yield `count` axes to draw on, and then add their figure to the page."""
    with charts.style():
        figure, axes = charts.grid(-(-count // columns), min(count, columns), width, height)
        for unused in axes.flat[count:]:
            unused.set_visible(False)
        yield list(axes.flat[:count])
        page.chart(embed(charts.png(figure)), caption)


def histograms(page: Page, videos: pd.DataFrame, titles: Mapping[str, str]) -> None:
    """Add a histogram by class for each column that `titles` names."""
    if videos.empty:
        return
    caption = "Shares of each class's videos. Where the classes differ, a detector may learn the difference."
    with panels(page, len(titles), caption) as axes:
        for axis, (column, title) in zip(axes, titles.items(), strict=True):
            known = videos.dropna(subset=column)  # face crops have no detector's score
            by_class(axis, known, column, np.histogram_bin_edges(known[column], 25))
            axis.set_xlabel(title)
        axes[0].legend()


def by_class(axis: Axes, rows: pd.DataFrame, column: str, edges: np.ndarray) -> None:
    for label, own in rows.groupby("label"):
        shares = np.histogram(own[column], edges)[0] / len(own)
        axis.stairs(
            shares, edges, fill=True, alpha=0.55, color=charts.COLOURS[label], label=charts.CLASSES[label]
        )
    axis.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axis.xaxis.set_major_locator(MaxNLocator(5))


def frame_lines(page: Page, lines: Mapping[str, Sequence[int]], caption: str, length: int = 0) -> None:
    """Add a chart with a row for each name in `lines`, and a tick at each of its frames."""
    with panels(page, 1, caption, width=11, height=0.3 + 0.2 * len(lines)) as [axis]:
        axis.eventplot(list(lines.values()), lineoffsets=range(len(lines)), linelengths=0.7)
        axis.set_yticks(range(len(lines)), list(lines))
        axis.set(ylim=(len(lines) - 0.5, -0.5))
        along_frames(axis, max(length, *(max(frames, default=0) + 1 for frames in lines.values())))


def along_frames(axis: Axes, length: int) -> None:
    last = max(length - 1, 1)
    axis.set(xlabel="frame", xlim=(-0.02 * last, 1.02 * last))
    axis.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
