"""CSV that a spreadsheet opens as text and numbers, and never as formulas."""

import csv
import io
import re
from collections.abc import Iterable

NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_no_formula, row) for row in rows)
    return text.getvalue()


def _no_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = (
        isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) and not NUMBER.fullmatch(cell)
    )
    return f"'{cell}" if is_formula else cell
