"""Write the tables, the figures, the metrics and the report, from the stored scores."""

import shutil
from pathlib import Path

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.files import atomic, write_json, write_text
from fakeline.pipeline.plan.layout import ReportLayout
from fakeline.pipeline.protocols.papers import PAPERS
from fakeline.pipeline.report import summary
from fakeline.pipeline.report.export import write_sheet
from fakeline.pipeline.report.figures import curves
from fakeline.pipeline.report.figures.draw import DrawnFigure, draw_figure, render_figure
from fakeline.pipeline.report.page import write_report
from fakeline.pipeline.report.results import Results
from fakeline.pipeline.report.sheet import Sheet
from fakeline.pipeline.report.shortcuts import shortcut_sheet

from .common.stage import CACHE, Stage, main

RESULTS = Path("results")


def run(stage: Stage) -> None:
    results = Results(ReportLayout.model_validate(stage.plan), CACHE, CACHE)
    layout, conditions = results.layout, summary.overall_conditions(results)
    sheets = {name: Sheet.of(results, table) for name, table in layout.tables.items()}
    if "shortcuts" in layout.figures:
        sheets["shortcuts"] = shortcut_sheet(results, layout.figures["shortcuts"])
    figures = {name: draw_figure(results, name) for name, figure in layout.figures.items() if figure.drawing}
    figures["roc"] = render_figure(
        "ROC curves by frame, with their AUC", conditions, lambda: curves.roc(results)
    )
    if "robustness" in sheets:
        sheet = sheets["robustness"]
        figures["robustness"] = render_figure(
            sheet.title, sheet.conditions, lambda: curves.robustness(results, sheet)
        )

    for folder in ("tables", "figures"):
        shutil.rmtree(RESULTS / folder, ignore_errors=True)  # as DVC does, for when the stage runs without it
        (RESULTS / folder).mkdir(parents=True)
    for name, sheet in sheets.items():
        write_sheet(sheet, RESULTS / "tables", name)
    for name, drawn in figures.items():
        _write_figure(drawn, RESULTS / "figures" / f"{name}.png")
    for detector in PAPERS:
        write_text(RESULTS / "curves" / f"{detector}.csv", summary.curves(results, detector))
    write_text(RESULTS / "measurements.csv", summary.measurements(results))
    write_json(RESULTS / "metrics.json", summary.metrics(results))
    write_report(RESULTS / "report.html", results, sheets, figures)
    pictures = sum(not drawn.skip_reason for drawn in figures.values())
    say(f"{conditions}\nTables: {len(sheets)}. Figures: {pictures}. See {RESULTS / 'report.html'}.")


def _write_figure(drawn: DrawnFigure, path: Path) -> None:
    if drawn.skip_reason:
        write_text(path.with_suffix(".txt"), f"{drawn.title}\nNot drawn: {drawn.skip_reason}.\n")
    else:
        with atomic(path) as temporary:
            temporary.write_bytes(drawn.png)


if __name__ == "__main__":
    main("report", run)
