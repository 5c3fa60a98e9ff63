"""Tables for the terminal, from the runs that have finished so far."""

from collections.abc import Collection

from ..errors import InputError
from ..plan.section import suggest
from ..report.export import blocks
from ..report.layout import Layout, Table
from ..report.sheet import Sheet
from ..runs.work import Evaluation
from .text import columns


def choose_tables(layout: Layout, names: Collection[str]) -> dict[str, Table]:
    for name in names:
        if name not in layout.tables:
            raise InputError(f"params.yaml plans no table {name}. {suggest(name, list(layout.tables))}")
    return {name: layout.tables[name] for name in names or layout.tables}


def evaluations_for(layout: Layout, tables: Collection[Table]) -> list[Evaluation]:
    """With only the tests that these tables show."""
    shown = {(s.run, s.test) for table in tables for cell in table.cells for s in cell.sources}
    runs = {run for run, _ in shown}
    return [
        wanted.model_copy(
            update={"tests": {n: test for n, test in wanted.tests.items() if (run, n) in shown}, "probes": {}}
        )
        for run, wanted in layout.evaluations.items()
        if run in runs
    ]


def sheet_lines(sheet: Sheet) -> list[str]:
    header, parts = blocks(sheet)
    rows = [header, *(line for part in parts for line in part)]
    title, *lines = columns(rows, "<<<" + ">" * len(sheet.columns))
    return [sheet.title, sheet.basis, "", title, "-" * max(map(len, [title, *lines])), *lines, ""]
