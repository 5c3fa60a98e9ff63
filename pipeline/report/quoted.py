"""The numbers that the papers print, from reported.csv."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..plan.layout import Cell, TableLayout

ROUTINE = {"quoted", "ours", "ablation", "baseline", "printed as a dash", "equals Table 2"}


class QuotedNumber(NamedTuple):
    method: str
    train: str
    test: str
    metric: str
    value: str  # as printed; empty for a dash
    std: str
    remarks: tuple[str, ...]

    @property
    def text(self) -> str:
        return f"{self.value} ± {self.std}" if self.std else self.value or "–"

    @property
    def noteworthy(self) -> list[str]:
        return [remark for remark in self.remarks if remark not in ROUTINE]

    @property
    def suspect(self) -> bool:
        return any(remark.startswith("SUSPECT") for remark in self.remarks)


class QuotedRow(NamedTuple):
    method: str
    train: str
    cells: list[QuotedNumber | None]


def papers_own(table: TableLayout, cell: Cell) -> QuotedNumber | None:
    """Return the number that the paper prints for one of our cells, or None."""
    if not cell.printed:
        return None
    method, train, *column = cell.printed
    matching = (p for p in _printed(table) if [p.method, p.test, p.metric] == [method, *column])
    return next((printed for printed in matching if train in ("", printed.train)), None)


def other_methods(table: TableLayout) -> list[QuotedRow]:
    """Return a row per quoted method, or per method and training set if the paper gives several."""
    quoted = [printed for printed in _printed(table) if printed.remarks[0] == "quoted"]
    by_training = len({(p.method, p.test, p.metric) for p in quoted}) < len(quoted)
    rows: dict[tuple[str, str], list[QuotedNumber]] = defaultdict(list)
    for printed in quoted:
        rows[printed.method, printed.train if by_training else ""].append(printed)
    return [
        QuotedRow(
            method,
            " or ".join(dict.fromkeys(p.train for p in cells)),
            [next((p for p in cells if (p.test, p.metric) == column), None) for column in table.printed],
        )
        for (method, _), cells in rows.items()
    ]


def remarks(table: TableLayout) -> list[str]:
    """Return reported.csv's notes on this table, each with the methods that it concerns."""
    concerned: dict[str, dict[str, None]] = defaultdict(dict)
    for printed in _printed(table):
        for remark in printed.noteworthy:
            concerned[remark][printed.method] = None
    everyone = len({printed.method for printed in _printed(table)})
    return [
        f"{'* ' if remark.startswith('SUSPECT') else ''}In the paper"
        f"{'' if len(methods) == everyone else ', for ' + ', '.join(methods)}: "
        f"{remark.replace('SUSPECT', 'suspect')}."
        for remark, methods in concerned.items()
    ]


def _printed(table: TableLayout) -> list[QuotedNumber]:
    return _read()[table.paper, str(table.number)] if any(table.printed) else []


@cache
def _read() -> dict[tuple[str, str], list[QuotedNumber]]:
    tables = defaultdict(list)
    with Path(__file__).with_name("reported.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            fields = (row[name] for name in QuotedNumber._fields[:-1])
            tables[row["paper"], row["table"]].append(
                QuotedNumber._make([*fields, tuple(row["note"].split("; "))])
            )
    return tables
