"""Reading label files as spreadsheets, Windows and people save them."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .layout import plain
from .record import FAKE, REAL

LABELS = {"real": REAL, "0": REAL, "0.0": REAL, "fake": FAKE, "1": FAKE, "1.0": FAKE}
DELIMITERS = ",;\t|"
TITLE_ROWS = 50  # how far down the header may be
LARGEST = 256 * 2**20  # bytes


def read_text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device might never end
            raise InputError(f"{path} is not a file.")
        if path.stat().st_size > LARGEST:
            raise InputError(f"{path} is larger than the limit for label files, {LARGEST:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8).") from error


def read_json_file(path: Path) -> Any:
    def without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in pairs:
            if values.setdefault(key, value) != value:
                raise InputError(f"{path} gives {key!r} twice, with different values.")
        return values

    try:
        return json.loads(read_text(path), object_pairs_hook=without_conflicts)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. Is it complete?") from error


def parse_label(value: object, where: str) -> int:
    label = LABELS.get(str(value).strip().lower())
    if label is None:
        raise InputError(f"{where}: the label is {value!r}. Write real or fake (or 0 for real, 1 for fake).")
    return label


def read_rows(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each CSV row's location, for messages, and its stripped cells by column ("" if absent).

    `columns` gives each column's accepted headings, normalised by `plain`, the preferred one first.
    """
    if (found := find_header(path, [columns[column] for column in required])) is None:
        raise InputError(no_header(path, required))
    header, rows = found
    positions = column_positions(path, header, columns)
    for where, row in rows:
        yield where, select_cells(where, row, positions)


def find_header(
    path: Path, required: Sequence[Sequence[str]]
) -> tuple[list[str], Iterator[tuple[str, list[str]]]] | None:
    """Return the first row with a heading from each of `required`, and the located rows below it."""
    text = read_text(path)
    for delimiter in DELIMITERS:
        rows = _rows(path, text, delimiter)
        for _, header in islice(rows, TITLE_ROWS):
            names = set(map(plain, header))
            if all(names.intersection(headings) for headings in required):
                return header, _below(header, rows)
    return None


def no_header(path: Path, required: Sequence[str]) -> str:
    first = read_text(path).strip().partition("\n")[0][:100]
    return f"{path} has no header row with the columns {' and '.join(required)}. Its first line is {first!r}."


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield f"{path}, line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Is a quotation mark unclosed?") from error


def column_positions(
    path: Path, header: list[str], columns: Mapping[str, Sequence[str]]
) -> dict[str, int | None]:
    names = [plain(cell) for cell in header]
    positions: dict[str, int | None] = {}
    for column, headings in columns.items():
        heading = next((heading for heading in headings if heading in names), None)
        if heading and names.count(heading) > 1:
            raise InputError(f"{path} has more than one {heading} column. Keep one.")
        positions[column] = names.index(heading) if heading else None
    return positions


def _below(header: list[str], rows: Iterator[tuple[str, list[str]]]) -> Iterator[tuple[str, list[str]]]:
    for where, row in rows:
        if row == header:  # two lists were joined
            continue
        if any(row[len(header) :]):
            raise InputError(f"{where} has more cells than the header. Quote cells that hold the separator.")
        yield where, row


def select_cells(where: str, row: list[str], positions: Mapping[str, int | None]) -> dict[str, str]:
    cells = {column: row[i] if i is not None and i < len(row) else "" for column, i in positions.items()}
    if any("\n" in cell or "\0" in cell for cell in cells.values()):
        raise InputError(f"{where}: a cell holds a line break or a null. Is a quotation mark unclosed?")
    return cells
