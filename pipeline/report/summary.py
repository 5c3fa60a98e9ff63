"""The results as data: for `dvc metrics`, for `dvc plots`, and every measurement in one table."""

from collections.abc import Iterator
from typing import Any

from ..core.spreadsheet import to_csv
from ..plan.layout import Cell, ScoreRef
from ..protocols.papers import PAPERS
from .conditions import describe_conditions, samples_behind
from .measure import COMMON, LEVELS, lacks_frames, measure, measure_boxes
from .results import Results

HEADER = (
    *("run", "test", "method", "level", "metric", "value", "95% from", "95% to"),
    *("frames", "videos scored", "videos listed", "basis"),
)


def overall_conditions(results: Results) -> str:
    layout = results.layout
    cells = [cell for item in (*layout.tables.values(), *layout.figures.values()) for cell in item.cells]
    samples = [sample for figure in layout.figures.values() for sample in figure.samples.values()]
    return describe_conditions(results, [*samples_behind(results, cells), *samples], layout.changed)


def own_tests(results: Results, run: str) -> dict[str, ScoreRef]:
    """Return a run's tests on the datasets that it was trained on, by variant."""
    evaluation = results.layout.evaluations[run]
    return {
        test.sample.rule.variant: ScoreRef(run, name)
        for name, test in sorted(evaluation.tests.items())
        if test.main
    }


def metrics(results: Results) -> dict[str, Any]:
    """Return the headline runs' metrics. Validation comes first, since settings are compared on it."""
    found: dict[str, dict[str, float]] = {name: {} for name in PAPERS}
    for detector, run in results.layout.headline.items():
        if results.skip_reason(run):
            continue
        record, values = results.record(run), found[detector]
        values |= {
            f"val_{name}": record["validation"][name]
            for name in ("map", "map50")
            if name in record["validation"]
        }
        tests = {f"test_{variant}": source for variant, source in own_tests(results, run).items()}
        for prefix, source in {"val": ScoreRef(run, "val"), **tests}.items():
            if measured := measure(results, source).metrics:
                if "val_map" in values and prefix != "val" and not lacks_frames(results, source):
                    values |= {
                        f"{prefix}_{name}": measure_boxes(results, source)[name] for name in ("map", "map50")
                    }
                values[f"{prefix}_auc"] = measured["auc"].value
                values[f"{prefix}_accuracy"] = measured["balanced_accuracy"].value
        found[detector] = {name: round(value, 4) for name, value in values.items()}
        found[detector]["parameters"] = record["parameters"]
    return {**found, "basis": overall_conditions(results)}


def curves(results: Results, detector: str) -> str:
    run = results.layout.headline.get(detector)
    if run is None or results.skip_reason(run):
        chosen_by = "val_map" if PAPERS[detector].finds_boxes else "val_auc"
        return to_csv([["epoch", "train_loss", "val_loss", chosen_by, "basis"]])
    return results.curves(run).assign(basis=overall_conditions(results)).to_csv(index=False)


def tested_sources(cells: list[Cell]) -> list[ScoreRef]:
    return list(dict.fromkeys(source for cell in cells for source in cell.sources if source.test))


def measurements(results: Results) -> str:
    """A row for each run, test set, level and metric."""

    def rows() -> Iterator[list[object]]:
        yield [*HEADER]
        shown = overall_conditions(results)
        cells = [cell for table in results.layout.tables.values() for cell in table.cells]
        validation = [ScoreRef(run, "val") for run in results.layout.evaluations if not results.outside(run)]
        for source in [*validation, *tested_sources(cells)]:
            found = measure(results, source)
            for prefix, level in LEVELS.items() if found.metrics else ():
                for metric, title in COMMON.items():
                    value = found.metrics[prefix + metric]
                    numbers = [round(number, 6) for number in (value.value, *(value.interval() or ()))]
                    counts = found.frames, found.scored, found.listed
                    yield [*source, level, title, *[*numbers, "", ""][:3], *counts, shown]

    return to_csv(rows())
