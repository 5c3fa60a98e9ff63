"""A finished table: our numbers, the paper's beside them, and other methods' as quoted."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from ..plan.layout import Cell, TableLayout
from . import quoted
from .cells import Value, fill, formatter
from .conditions import describe_conditions, samples_behind
from .notes import data_notes, notes_for
from .quoted import QuotedNumber, QuotedRow
from .results import Results


class SheetCell(NamedTuple):
    """One measured cell, formatted as text. Missing parts are empty strings."""

    cell: Cell
    value: Value
    paper: QuotedNumber | None

    def write(self, number: float | None, sign: str = "") -> str:
        return "" if number is None else formatter(self.cell)(number, sign)

    @property
    def number(self) -> str:
        return self.value.skip_reason or self.write(self.value.number)

    @property
    def measured(self) -> str:
        deviation = self.write(self.value.deviation)
        remarks = ", ".join(filter(None, (self.value.unfinished, self.value.at_chance)))
        return self.number + (deviation and f" ± {deviation}") + (remarks and f" ({remarks})")

    @property
    def bounds(self) -> list[str]:
        return [self.write(bound) for bound in self.value.interval or (None, None)]

    @property
    def interval(self) -> str:
        return " to ".join(filter(None, self.bounds))

    @property
    def coverage(self) -> str:
        return "{:,} of {:,}".format(*self.value.coverage) if self.value.coverage else ""

    @property
    def difference(self) -> str:
        """Ours minus the paper's."""
        if not self.paper or self.value.skip_reason:
            return ""
        return self.write(self.value.number - float(self.paper.value), "+")


class MeasuredRow(NamedTuple):
    label: str
    trained_on: str
    entries: list[SheetCell]


@dataclass(frozen=True)
class Sheet:
    title: str
    conditions: str  # the data and profile behind our numbers, shown wherever they are
    columns: list[str]
    quoted: list[QuotedRow]
    measured: list[MeasuredRow]
    notes: list[str]
    data_notes: list[str]
    corner: str  # the heading of the row labels

    @classmethod
    def of(cls, results: Results, table: TableLayout) -> Self:
        rows = [
            MeasuredRow(
                row.label,
                row.trained_on,
                [
                    SheetCell(c, value, quoted.papers_own(table, c))
                    for c, value in zip(row.cells, values, strict=True)
                ],
            )
            for row, values in zip(table.rows, fill(results, table), strict=True)
        ]
        return cls(
            table.title,
            describe_conditions(results, samples_behind(results, table.cells), table.changed),
            table.columns,
            quoted.other_methods(table),
            rows,
            notes_for(results, table),
            data_notes(results, table),
            table.corner,
        )

    @property
    def shared_coverage(self) -> list[str]:
        """Each column's coverage, if all our rows agree on it. Otherwise empty."""
        columns = zip(*(row.entries for row in self.measured), strict=True)
        found = [{entry.coverage for entry in column} - {""} for column in columns]
        return ["".join(texts) for texts in found] if max(map(len, found), default=0) == 1 else []


def marked(printed: QuotedNumber | None) -> str:
    """Format a quoted number, with a star if reported.csv marks it as suspect."""
    return printed.text + "*" * printed.suspect if printed else ""
