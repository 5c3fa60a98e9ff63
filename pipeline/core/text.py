"""Counts, sizes, times and columns for the terminal."""

from collections.abc import Sequence

from rich.filesize import decimal as size

from .console import printable

__all__ = ["columns", "counted", "duration", "show", "size"]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.{int(seconds < 10 * length)}f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def columns(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Align rows into columns. `sides` has < (left) or > (right) for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def show(lines: Sequence[str]) -> None:
    """Print to standard output, with escapes for control characters."""
    for line in lines:
        print(printable(line))
