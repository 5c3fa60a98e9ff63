"""Write the tables, the figures, the metrics and the report, from the stored scores."""

import shutil
from pathlib import Path

from pipeline.console import say
from pipeline.files import atomic, write_json, write_text
from pipeline.papers.declaration import DETECTORS
from pipeline.report import summary
from pipeline.report.export import write_sheet
from pipeline.report.figures import curves
from pipeline.report.figures.draw import DRAWINGS, Plate, draw_figure, plate
from pipeline.report.layout import Layout
from pipeline.report.page import write_report
from pipeline.report.results import Results
from pipeline.report.sheet import Sheet
from pipeline.report.shortcuts import shortcut_sheet

from .stage import CACHE, Stage, run

RESULTS = Path("results")


def report(stage: Stage) -> None:
    results = Results(Layout.model_validate(stage.plan), CACHE, CACHE)
    layout, basis = results.layout, summary.overall_basis(results)
    sheets = {name: Sheet.of(results, table) for name, table in layout.tables.items()}
    if "shortcuts" in layout.figures:
        sheets["shortcuts"] = shortcut_sheet(results, layout.figures["shortcuts"])
    plates = {name: draw_figure(results, name) for name in layout.figures if name in DRAWINGS}
    plates["roc"] = plate("ROC curves by frame, with their AUC", basis, lambda: curves.roc(results))
    if "robustness" in sheets:
        sheet = sheets["robustness"]
        plates["robustness"] = plate(sheet.title, sheet.basis, lambda: curves.robustness(results, sheet))

    for folder in ("tables", "figures"):
        shutil.rmtree(RESULTS / folder, ignore_errors=True)  # as DVC does, for when the stage runs without it
        (RESULTS / folder).mkdir(parents=True)
    for name, sheet in sheets.items():
        write_sheet(sheet, RESULTS / "tables", name)
    for name, drawn in plates.items():
        _write_plate(drawn, RESULTS / "figures" / f"{name}.png")
    for detector in DETECTORS:
        write_text(RESULTS / "curves" / f"{detector}.csv", summary.curves(results, detector))
    write_text(RESULTS / "measurements.csv", summary.measurements(results))
    write_json(RESULTS / "metrics.json", summary.metrics(results))
    write_report(RESULTS / "report.html", results, sheets, plates)
    pictures = sum(not drawn.obstacle for drawn in plates.values())
    say(f"{basis}\nTables: {len(sheets)}. Figures: {pictures}. See {RESULTS / 'report.html'}.")


def _write_plate(drawn: Plate, path: Path) -> None:
    if drawn.obstacle:
        write_text(path.with_suffix(".txt"), f"{drawn.title}\nNot drawn: {drawn.obstacle}.\n")
    else:
        with atomic(path) as temporary:
            temporary.write_bytes(drawn.png)


if __name__ == "__main__":
    run("report", report)
