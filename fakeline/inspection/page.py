"""What an inspection says, as blocks that both the terminal and the HTML page show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from fakeline.pipeline.report.pages.page import write_page

MOST_ROWS = 100


class Mark(NamedTuple):
    """A face on a picture, in the picture's pixels."""

    name: str
    colour: str
    box: Sequence[float]
    landmarks: Sequence[Sequence[float]] = ()
    trail: Sequence[Sequence[float]] = ()


class Thumbnail(NamedTuple):
    source: str  # the src of an <img>
    width: int
    height: int
    caption: str
    marks: Sequence[Mark] = ()


class Heading(NamedTuple):
    text: str
    level: int


class Note(NamedTuple):
    text: str
    style: str


class TableBlock(NamedTuple):
    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    total: int  # rows, of which only the first are kept
    bars: list[list[float]]  # each row's real and fake, as shares of the longest row; or none


class Gallery(NamedTuple):
    title: str
    note: str
    shots: Sequence[Thumbnail]


class Chart(NamedTuple):
    source: str
    caption: str


@dataclass
class Page:
    names: list[str]  # the stage, then any chosen dataset, video and run
    caveats: list[str]  # warnings for the top of the page, such as that the data is synthetic
    blocks: list[Heading | Note | TableBlock | Gallery | Chart] = field(default_factory=list)

    def heading(self, text: str, level: int = 3) -> None:
        self.blocks.append(Heading(text, level))

    def say(self, text: str) -> None:
        self.blocks.append(Note(text, ""))

    def explain(self, text: str) -> None:
        """Add a note about the pictures, which the terminal leaves out."""
        self.blocks.append(Note(text, "faint"))

    def warn(self, text: str) -> None:
        if Note(text, "warning") not in self.blocks:
            self.blocks.append(Note(text, "warning"))

    def caveat(self, text: str) -> None:
        if text not in self.caveats:
            self.caveats.append(text)

    def table(self, rows: pd.DataFrame, bars: bool = False, most: int = MOST_ROWS) -> None:
        """Add a table of the first `most` rows. `bars` also draws the columns `real` and `fake` as bars."""
        if rows.empty:
            return
        kept = rows.head(most)
        counts = kept[["real", "fake"]].to_numpy() if bars else None
        self.blocks.append(
            TableBlock(
                list(rows.columns),
                [kept[name].dropna().map(pd.api.types.is_number).all() for name in kept],
                [list(map(_written, row)) for row in kept.itertuples(index=False)],
                len(rows),
                [] if counts is None else (counts / max(counts.sum(1).max(), 1)).tolist(),
            )
        )

    def gallery(self, title: str, shots: Sequence[Thumbnail], note: str = "") -> None:
        if shots or note:
            self.blocks.append(Gallery(title, note, shots))

    def chart(self, source: str, caption: str) -> None:
        self.blocks.append(Chart(source, caption))

    def write(self, path: Path) -> None:
        write_page(
            path,
            Path(__file__).with_name("inspection.html"),
            names=self.names,
            banner=" ".join(self.caveats),
            blocks=[(type(block).__name__, block) for block in self.blocks],
        )


def interleave(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Order rows as one of each kind, then the next of each, so that a common kind hides no rare one."""
    return rows.iloc[rows.groupby(kind).cumcount().argsort(kind="stable")]


def _written(value: Any) -> str:
    if pd.isna(value):
        return ""
    if pd.api.types.is_integer(value):
        return f"{value:,}"
    return f"{value:,.3f}" if pd.api.types.is_float(value) else str(value)
