"""A page's headings, notes and tables, on standard output."""

from itertools import zip_longest

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid

from fakeline.pipeline.core.console import printable

from .page import Heading, Note, Page, TableBlock

MOST_ROWS = 15


def print_page(page: Page) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000  # a line per row, for grep

    def line(text: str, style: str = "") -> None:
        console.print(printable(text), style=style, soft_wrap=True)

    for caveat in page.caveats:
        line(caveat, "bold yellow")
    blocks = [
        b
        for b in page.blocks
        if isinstance(b, Heading | TableBlock) or (isinstance(b, Note) and b.style != "faint")
    ]
    for block, following in zip_longest(blocks, blocks[1:]):
        if isinstance(block, Note):
            line(block.text, "yellow" if block.style else "")
        elif isinstance(block, TableBlock):
            console.print(_grid(block))
            if (left := block.total - min(len(block.rows), MOST_ROWS)) > 0:
                line(f"and {left:,} more", "dim")
            if isinstance(following, Note | TableBlock):
                console.print()
        elif block.level == 2 or isinstance(following, Note | TableBlock):  # skip headings of pictures
            console.print()
            line(block.text, "bold underline" if block.level == 2 else "bold")


def _grid(table: TableBlock) -> Grid:
    columns = (
        Column(printable(name), justify="right" if numeric else "left", overflow="fold")
        for name, numeric in zip(table.header, table.numeric, strict=True)
    )
    grid = Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in table.rows[:MOST_ROWS]:
        grid.add_row(*map(printable, row))
    return grid
