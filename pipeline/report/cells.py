"""Computing a cell's value from stored measurements."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..metrics.blocks import compare_blocks, holm
from ..metrics.classification import Estimate
from ..metrics.names import BLOCK_METRICS, BOX_METRICS, COSTS, PAIRED_METRICS, WITHOUT_TEST_SET
from ..plan.layout import Cell, ScoreRef, TableLayout
from .measure import block_maps, lacks_frames, measure, measure_boxes
from .results import Results

NO_DRAWS = np.empty(0)


@dataclass(frozen=True)
class Value:
    skip_reason: str = ""  # why there is no number
    number: float = float("nan")
    deviation: float | None = None  # over seeds or draws
    interval: tuple[float, float] | None = None
    coverage: tuple[int, int] | None = None  # videos scored and listed
    unfinished: str = ""  # the seeds that the mean still lacks
    at_chance: str = ""  # a warning, if any of the cell's runs learned nothing


class Unavailable(Exception):
    pass


def fill(results: Results, table: TableLayout) -> list[list[Value]]:
    values = [[value_of(results, cell) for cell in row.cells] for row in table.rows]
    tests = [
        (row, column)
        for row, cells in enumerate(table.rows)
        for column, cell in enumerate(cells.cells)
        if cell.metric == "p_holm" and not values[row][column].skip_reason
    ]
    for (row, column), adjusted in zip(tests, holm([values[r][c].number for r, c in tests]), strict=True):
        values[row][column] = replace(values[row][column], number=adjusted)
    return values


def needs(results: Results, datasets: list[str]) -> str:
    return "needs " + " and ".join(results.layout.titles[name] for name in datasets)


def value_of(results: Results, cell: Cell) -> Value:
    if cell.needs:
        return Value(needs(results, cell.needs))
    repeats, skip_reasons = [], []
    for sources in cell.repeats:
        try:
            repeats.append(_mean([_estimate(results, cell, source) for source in sources]))
        except Unavailable as error:
            skip_reasons.append(str(error))
    if not repeats:
        return Value(skip_reasons[0])
    scale = 100 if is_percent(cell) else 1
    mean = _mean(repeats)
    return Value(
        number=scale * mean.value,
        deviation=scale * float(np.std([r.value for r in repeats], ddof=1)) if len(repeats) > 1 else None,
        interval=Estimate(mean.value, scale * mean.draws).interval(-scale if cell.against else 0, scale),
        coverage=_coverage(results, cell.repeats[0]),
        unfinished=f"{len(repeats)} of {len(cell.repeats)} runs" if skip_reasons else "",
        at_chance=_at_chance(results, cell),
    )


def _at_chance(results: Results, cell: Cell) -> str:
    runs = {source.run for source in cell.sources if source.test}  # costs and sizes are valid even at chance
    stuck = sum(bool(results.at_chance(run)) for run in runs)
    return (
        "" if not stuck else "at chance" if stuck == len(runs) else f"{stuck} of {len(runs)} runs at chance"
    )


def is_percent(cell: Cell) -> bool:
    return cell.percent and cell.metric not in ("p_gain", *WITHOUT_TEST_SET)


def formatter(cell: Cell) -> Callable[..., str]:
    """Return a function that formats this cell's numbers. A second argument of "+" keeps the sign."""
    spec = ".2f" if is_percent(cell) else ".3g" if cell.metric.startswith("p_") else ".4f"
    spec = (COSTS | {"parameters": ".0f"}).get(cell.metric, spec)
    return lambda number, sign="": format(number, f"{sign}z{spec}")


def _mean(estimates: list[Estimate]) -> Estimate:
    values, draws = zip(*estimates, strict=True)
    return Estimate(float(np.mean(values)), np.mean(draws, 0) if all(map(len, draws)) else NO_DRAWS)


def _estimate(results: Results, cell: Cell, source: ScoreRef) -> Estimate:
    metric = cell.metric
    if source.test and metric in measure(results, source).by_video:
        return measure(results, source).by_video[metric]
    for needed in (source, *cell.against):
        if (
            skip_reason := measure(results, needed).skip_reason
            if needed.test
            else results.skip_reason(needed.run)
        ):
            raise Unavailable(skip_reason)
    if metric in WITHOUT_TEST_SET:
        if results.outside(source.run):
            raise Unavailable("not known")
        known = results.cost(source.run) if metric in COSTS else results.record(source.run)
        if metric not in known:
            raise Unavailable("not timed yet")
        return Estimate(known[metric], NO_DRAWS)
    if metric in (*BOX_METRICS, *BLOCK_METRICS) and lacks_frames(results, source):
        raise Unavailable("needs whole frames")
    if metric in BLOCK_METRICS:
        tests = compare_blocks(block_maps(results, source), block_maps(results, cell.against[0]))
        return Estimate(tests["p_wilcoxon" if metric == "p_holm" else metric], NO_DRAWS)
    if metric in PAIRED_METRICS:
        ours, theirs = (measure(results, each).metrics["video_auc"] for each in (source, cell.against[0]))
        sources = measure(results, source).sources
        gain = Estimate(ours.value - theirs.value, ours.draws - theirs.draws)
        return gain if metric == "auc_gain" else Estimate(_two_sided(gain.draws, sources), NO_DRAWS)
    return measure(results, source).metrics.get(metric) or Estimate(
        measure_boxes(results, source)[metric], NO_DRAWS
    )


def _two_sided(gains: np.ndarray, sources: int) -> float:
    """Return the two-sided bootstrap p-value, but no smaller than a sign test on `sources` could give.

    With few sources, all draws can agree although the evidence is weak.
    """
    gains = gains[~np.isnan(gains)]
    if not len(gains):
        raise Unavailable("needs two source videos")
    rarer_side = min((gains <= 0).sum(), (gains >= 0).sum())
    return float(np.clip(2 * (rarer_side + 1) / (len(gains) + 1), 2.0 ** (1 - sources), 1))


def _coverage(results: Results, sources: list[ScoreRef]) -> tuple[int, int] | None:
    """Count the videos scored and listed. A mean over methods counts each real video once."""
    if not sources[0].test:
        return None
    if len(sources) == 1:
        scored, listed = measure(results, sources[0]).scored, measure(results, sources[0]).listed
    else:
        scored, listed = (
            len({video for source in sources for video in rows(source)["id"].unique()})
            for rows in (results.scores, results.listed_for)
        )
    return (scored, listed) if listed else None
