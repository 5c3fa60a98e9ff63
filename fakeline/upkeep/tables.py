"""Tables for the terminal, from the runs that have finished so far."""

from collections.abc import Collection
from pathlib import Path

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.notes import suggest
from fakeline.pipeline.core.section import is_score_file
from fakeline.pipeline.core.text import columns
from fakeline.pipeline.engine.runs.specs import EvaluationSpec
from fakeline.pipeline.plan.layout import ReportLayout, TableLayout
from fakeline.pipeline.report.export import blocks
from fakeline.pipeline.report.sheet import Sheet
from fakeline.stages import evaluate, train
from fakeline.stages.forecast.forecast import Forecast


def choose_tables(layout: ReportLayout, names: Collection[str]) -> dict[str, TableLayout]:
    for name in names:
        if name not in layout.tables:
            raise InputError(f"params.yaml plans no table {name}. {suggest(name, list(layout.tables))}")
    return {name: layout.tables[name] for name in names or layout.tables}


def evaluations_for(layout: ReportLayout, tables: Collection[TableLayout]) -> list[EvaluationSpec]:
    """Return the evaluations that these tables need, without the tests that they do not show."""
    shown = {(s.run, s.test) for table in tables for cell in table.cells for s in cell.sources}
    runs = {run for run, _ in shown}
    return [
        evaluation.model_copy(
            update={
                "tests": {n: test for n, test in evaluation.tests.items() if (run, n) in shown},
                "probes": {},
            }
        )
        for run, evaluation in layout.evaluations.items()
        if run in runs
    ]


def score_so_far(forecast: Forecast, evaluations: list[EvaluationSpec], root: Path) -> None:
    """Write the outputs of `train` and `evaluate` under `root`, for the runs that have finished."""
    for detector in dict.fromkeys(evaluation.run.stage for evaluation in evaluations):
        own = [evaluation for evaluation in evaluations if evaluation.run.stage == detector]
        runs = [evaluation.run for evaluation in own if not is_score_file(evaluation.run.model)]
        for training in train.jobs(forecast.stage("train", detector, runs=runs)):
            training.publish(root / "train" / detector)
        stage = forecast.stage("evaluate", detector, runs=own)
        stage.watch_code()
        evaluate.run(stage, root)


def sheet_lines(sheet: Sheet) -> list[str]:
    header, parts = blocks(sheet)
    rows = [header, *(line for part in parts for line in part)]
    title, *lines = columns(rows, "<<<" + ">" * len(sheet.columns))
    return [sheet.title, sheet.conditions, "", title, "-" * max(map(len, [title, *lines])), *lines, ""]
