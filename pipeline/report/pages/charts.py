"""Matplotlib figures in one style, made without pyplot and so without a display."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
CLASSES = ("real", "fake")  # by label, in the first two colours


@contextmanager
def style() -> Iterator[None]:
    """Apply the report's Matplotlib style. Create and save figures inside this context."""
    settings = {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "font.size": 9,
        "legend.frameon": False,
        "text.parse_math": False,  # so that $ in users' names is not parsed as maths
    }
    with matplotlib.rc_context(settings):  # type: ignore[arg-type]
        yield


def grid(rows: int, columns: int, width: float = 2.9, height: float = 2.5) -> tuple[Figure, np.ndarray]:
    """A figure and its rows × columns axes, each of about this many inches."""
    figure = Figure((max(columns * width, 7), rows * height + 0.4), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=110, metadata={"Software": None})
    return file.getvalue()
