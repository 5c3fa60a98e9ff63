"""A user's CSV file of videos, in the forms that datasets and people write it."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.notes import first_few, listed, suggest
from ..video.suffixes import kind_of
from .labelfiles import LABELS, column_positions, find_header, no_header, select_cells
from .layout import plain
from .naming import MEDIA, SPLIT_NAMES
from .path_labels import CLASSES, contradictions
from .record import FAKE, REAL, Kind, Video
from .walk import is_folder, visible_entries

LABEL_WORDS = ("labelstr", "labelname", "labeltext", "class", "classname", "groundtruth", "videogroundtruth")
COLUMNS = {
    "path": ("path", "filepath", "file", "filename", "videopath", "imagepath"),
    "label": ("label", *LABEL_WORDS, "isfake", "isreal"),
    "split": ("split",),
    "group": ("group",),
    "method": ("method",),
    "original": ("original", "originalvideo", "originalfile", "sourcevideo"),
}
OTHER_SPLIT_HEADINGS = ("set", "subset", "partition", "finetuningset")  # only where their cells are splits
FLAGS = {
    "1": True,
    "1.0": True,
    "true": True,
    "yes": True,
    "0": False,
    "0.0": False,
    "false": False,
    "no": False,
}
BLANKS = {
    "",
    "nan",
    "none",
    "null",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "-",
}  # as pandas and spreadsheets write none
TRIED = 50  # files looked for in each folder that the paths might start from


class Rows(NamedTuple):
    videos: list[Video]
    notes: list[str]
    originals: dict[str, str]  # by a fake's id, its original as the file writes it


class Sheet(NamedTuple):
    file: Path
    header: list[str]
    places: list[str]  # each row's location, for messages
    rows: list[list[str]]

    def column(self, position: int) -> list[str]:
        return [row[position] if position < len(row) else "" for row in self.rows]

    def setting(self, text: str) -> str:
        """Show how an option is written."""
        return f"beside the path in params.yaml, as in `{{path: {self.file}, {text}}}`"


def read_list(
    file: Path, columns: Mapping[str, Any] | None, real_label: object, folder: str | None, trust_labels: bool
) -> Rows:
    named = _named_columns(file, columns)
    sheet, positions = _read_sheet(file, named)
    if "split" not in named and positions["split"] is None:
        positions["split"] = _split_column(sheet, positions)
    cells = [select_cells(where, row, positions) for where, row in zip(sheet.places, sheet.rows, strict=True)]
    labels, notes = _labels(sheet, positions["label"] or 0, "label" in named, real_label)
    bases = file.parent.absolute(), file.parent.resolve()
    for where, row in zip(sheet.places, cells, strict=True):
        if not row["path"]:
            raise InputError(f"{where} has no path.")
        if row["split"] and plain(row["split"]) not in SPLIT_NAMES:
            raise InputError(f"{where}: the split is {row['split']!r}. Write train, val, test or nothing.")
    ids = [_portable(row["path"], bases) for row in cells]
    start = _start(sheet, ids) if folder is None else _portable(str(folder), bases)
    paths = [PurePosixPath(start, key).as_posix() for key in ids] if start else ids
    if start and folder is None:
        notes.append(f"The paths are taken to start from {start}/, where the files are.")

    videos: dict[str, Video] = {}
    originals: dict[str, str] = {}
    repeats = []
    for where, row, key, path, label in zip(sheet.places, cells, ids, paths, labels, strict=True):
        method, split = row["method"] if label == FAKE else "", SPLIT_NAMES.get(plain(row["split"]))
        video = Video(key, path, label, row["group"], method, split=split, kind=_kind(file.parent, path))
        if key in videos:
            repeats.append(key)
        if videos.setdefault(key, video) != video:
            raise InputError(f"{where} lists {key} again, with another label, split, group or method.")
        if label == FAKE and row["original"].lower() not in BLANKS:
            originals[key] = _portable(row["original"], bases)
    if not trust_labels:
        _check_against_paths(sheet, paths, labels, [row["label"] for row in cells])
    if all(row["original"].lower() in (*FLAGS, *BLANKS) for row in cells):
        originals = {}  # the column says whether a video is an original, and not which one it was made from
    return Rows(
        list(videos.values()), notes + listed("Listed more than once, and used once", repeats), originals
    )


def _named_columns(file: Path, columns: Mapping[str, Any] | None) -> dict[str, str]:
    """Return the headings that the settings give, by column. An empty one means that there is none."""
    if not isinstance(columns, Mapping | None):
        raise InputError(f"params.yaml: `columns` of {file} must have the form {{label: HEADING}}.")
    for column in sorted((columns or {}).keys() - COLUMNS.keys(), key=str):
        raise InputError(
            f"params.yaml: {file} has no setting columns.{column}. {suggest(str(column), COLUMNS)}"
        )
    return {column: "" if name is None else str(name) for column, name in (columns or {}).items()}


def _read_sheet(file: Path, named: dict[str, str]) -> tuple[Sheet, dict[str, int | None]]:
    taken = set(map(plain, named.values()))
    headings = {column: [name for name in usual if name not in taken] for column, usual in COLUMNS.items()}
    headings |= {column: [plain(name)] if name else [] for column, name in named.items()}
    searches = [headings["path"], headings["label"]], [headings["path"]], [headings["label"]]
    found = next(filter(None, (find_header(file, required) for required in searches)), None)
    if found is None:
        example = Sheet(file, [], [], []).setting("columns: {path: HEADING, label: HEADING}")
        raise InputError(f"{no_header(file, ['path', 'label'])} Name other headings {example}.")
    header, numbered = found[0], list(found[1])
    sheet = Sheet(file, header, [where for where, _ in numbered], [row for _, row in numbered])
    positions = column_positions(file, header, headings)
    for column, position in positions.items():
        if position is None and named.get(column):
            raise InputError(f"{file} has no column {named[column]}. {suggest(named[column], header)}")
        if position is None and column in ("path", "label"):
            example = sheet.setting(f"columns: {{{column}: {_likely_heading(sheet, column)}}}")
            raise InputError(
                f"{file} has no {column} column among {first_few(list(filter(None, header)), 20)}. "
                f"Name it {example}."
            )
    if not sheet.rows:
        raise InputError(f"{file} has a header but no rows.")
    return sheet, positions


def _likely_heading(sheet: Sheet, column: str) -> str:
    for position, heading in enumerate(sheet.header):
        values = {cell.lower() for cell in sheet.column(position)}
        is_path = any(value.endswith(MEDIA) for value in values)
        if heading and values and (is_path if column == "path" else values <= {*CLASSES, *FLAGS}):
            return heading
    return "HEADING"


def _split_column(sheet: Sheet, positions: dict[str, int | None]) -> int | None:
    """Find splits under another heading. Drawing them anew would put the user's test videos into training."""
    found = {}
    for position in set(range(len(sheet.header))).difference(positions.values()):
        splits = [SPLIT_NAMES.get(plain(cell)) for cell in sheet.column(position) if cell]
        if 2 * splits.count(None) < len(splits) and {"val", "test"} & set(splits):
            found[position] = sheet.header[position]
    if not found:
        return None
    position, heading = min(found.items())
    if len(found) == 1 and plain(heading) in OTHER_SPLIT_HEADINGS:
        return position
    raise InputError(
        f"{sheet.file} has no split column, but its column {heading!r} holds splits. To use them, name it "
        f"{sheet.setting(f'columns: {{split: {heading}}}')}. To draw splits, write `split: null`."
    )


def _labels(sheet: Sheet, position: int, named: bool, real_label: object) -> tuple[list[int], list[str]]:
    heading, cells = sheet.header[position], [cell.lower() for cell in sheet.column(position)]
    meaning, notes = dict(LABELS), []
    if real_label is not None:
        meaning = _given_meaning(sheet, cells, real_label)
        fakes = {cell for cell in cells if meaning.get(cell) == FAKE}
        notes = [f"Labels read as fake: {first_few(fakes, 20)}."] if fakes else []
    elif (flagged := _flagged_class(heading)) is not None:
        meaning |= {cell: flagged if flag else 1 - flagged for cell, flag in FLAGS.items()}
    elif not set(cells) <= CLASSES.keys():
        notes = ["Numeric labels are read as 0 for real and 1 for fake."]
    assumed = not named and real_label is None and not set(cells) <= CLASSES.keys()
    if assumed and (other := _inverse_words(sheet, heading, [meaning.get(cell) for cell in cells])):
        meaning = {cell: 1 - label for cell, label in meaning.items()} | CLASSES
        notes = [f"The column {other} says what the labels' numbers mean."]
    for where, cell, written in zip(sheet.places, cells, sheet.column(position), strict=True):
        if cell not in meaning:
            raise InputError(
                f"{where}: the label is {written!r}. Write real or fake (or 0 for real, 1 for fake), or give "
                f"the label of real videos {sheet.setting('real_label: VALUE')}."
            )
    return [meaning[cell] for cell in cells], notes


def _given_meaning(sheet: Sheet, cells: list[str], real_label: object) -> dict[str, int]:
    """Return each label's class, where the settings name the real ones and all others are fake."""
    reals = {str(value).lower() for value in (real_label if isinstance(real_label, list) else [real_label])}
    reals |= {cell for cell, flag in FLAGS.items() for real in reals if FLAGS.get(real) == flag}
    if reals.isdisjoint(cells) and len(set(cells)) > 1:
        raise InputError(
            f"params.yaml: real_label is {real_label}, but the labels of {sheet.file} are "
            f"{first_few(set(cells))}."
        )
    return {cell: REAL if cell in reals else FAKE for cell in set(cells) - (BLANKS - reals)} | CLASSES


def _flagged_class(heading: str) -> int | None:
    """The class that 1 or true means under a heading such as is_real."""
    name = plain(heading).removeprefix("is").removesuffix("?")
    if name in ("real", "authentic", "genuine", "original", "pristine", "bonafide"):
        return REAL
    return FAKE if name in ("fake", "deepfake", "manipulated", "forged") else None


def _inverse_words(sheet: Sheet, heading: str, labels: list[int | None]) -> str:
    """Return the heading of a column whose words show that `labels` are the wrong way round, or "".

    Raises InputError if words disagree with them and it is unclear which to believe.
    """
    for position, other in enumerate(sheet.header):
        words = (CLASSES.get(cell.lower()) for cell in sheet.column(position))
        pairs = {pair for pair in zip(labels, words, strict=True) if None not in pair}
        wrong = {(label, word) for label, word in pairs if label != word}
        if wrong and wrong == pairs and plain(other) in LABEL_WORDS:
            return other
        if wrong and (plain(other) in LABEL_WORDS or len(wrong) == len(pairs) == 2):
            raise InputError(
                f"{sheet.file}: the columns {heading} and {other} disagree, if 1 means fake. Name the "
                f"right one {sheet.setting(f'columns: {{label: {other}}}')}."
            )
    return ""


def _check_against_paths(sheet: Sheet, paths: list[str], labels: list[int], written: list[str]) -> None:
    if not (wrong := list(contradictions(paths, labels))):
        return
    position, evidence = wrong[0]
    cell, meant = written[position], "fake" if labels[position] == FAKE else "real"
    label = f"is {meant}" if cell.lower() == meant else f"{cell} means {meant} here"
    convention = ""
    if cell.lower() in FLAGS and FLAGS[cell.lower()] == (meant == "fake"):
        convention = f" If 1 means real in this file, say so {sheet.setting('real_label: 1')}."
    raise InputError(
        f"{sheet.places[position]}: the label {label}, but {paths[position]} {evidence}. "
        f"Labels that contradict their paths: {len(wrong):,} of {len(paths):,}.{convention} "
        f"If the paths mislead, say so {sheet.setting('trust_labels: true')}."
    )


def _portable(text: str, bases: tuple[Path, ...]) -> str:
    """Return a path with forward slashes, relative to the CSV's folder if it lies inside.

    `..` is kept, since removing it changes the meaning of a path through a symbolic link.
    """
    path = PurePosixPath(os.path.expanduser(text.replace("\\", "/")))  # noqa: PTH111, since it never raises
    if path.is_absolute():
        path = next((path.relative_to(base) for base in bases if path.is_relative_to(base)), path)
    return path.as_posix()


def _start(sheet: Sheet, paths: Sequence[str]) -> str:
    """Return the folder that the paths start from, relative to the CSV's: "" unless only another has them."""
    base = sheet.file.parent
    if any_exists(base, paths):
        return ""
    below = _subfolders(base, "")
    near = ["..", "../..", *below, *(deeper for folder in below for deeper in _subfolders(base, folder))]
    tried = paths[:: max(len(paths) // TRIED, 1)]
    found = {os.path.realpath(base / start): start for start in near[::-1] if any_exists(base / start, tried)}
    if len(found) > 1:
        raise InputError(
            f"The paths in {sheet.file} could start from {first_few(list(found.values()))}. "
            f"Name the folder {sheet.setting(f'folder: {min(found.values())}')}."
        )
    return next(iter(found.values()), "")


def any_exists(base: Path, paths: Sequence[str]) -> bool:
    return any(os.path.exists(base / path) for path in paths)  # noqa: PTH110 (never raises)


def _subfolders(base: Path, folder: str) -> list[str]:
    with suppress(InputError):  # such as other users' folders
        return [posixpath.join(folder, e.name) for e in visible_entries(base / folder) if is_folder(e)]
    return []


def _kind(base: Path, path: str) -> Kind:
    return "sequence" if os.path.isdir(base / path) else kind_of(path)  # noqa: PTH112 (never raises)
