"""Each run's curves, also while it trains."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.ticker import MaxNLocator

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.core.section import is_score_file
from fakeline.pipeline.core.text import counted
from fakeline.pipeline.engine.runs.specs import NOT_TRAINED
from fakeline.pipeline.engine.runs.training import TrainingJob
from fakeline.pipeline.protocols.papers import PAPERS

from ..page import Page
from ..plots import panels
from ..request import Request
from .resample import show_draws

NEAR_CHANCE = 0.6  # AUC
MOST_PLOTTED = 6  # runs of a detector


class Progress(NamedTuple):
    run: str
    detector: str
    state: str
    curves: pd.DataFrame
    record: dict[str, Any]  # empty until it is finished


def show(page: Page, request: Request) -> None:
    runs = {
        name: detector
        for name, detector in request.runs("train").items()
        if (planned := request.planned.get(name)) is None
        or (request.concerns(planned.run.train) and not is_score_file(planned.run.model))
    }
    if request.video:
        used = _show_use(page, request, list(runs))
        runs = {name: runs[name] for name in used}
    elif not runs:
        page.say(f"No run is trained{f' on {request.dataset}' if request.dataset else ''}.")
    if not runs:
        return

    progress = [_progress(page, request, *run) for run in runs.items()]
    finished = sum(bool(each.record) for each in progress)
    if finished < len(progress):
        page.warn(f"{finished} of {counted(len(progress), 'run')} finished. `dvc repro` trains the rest.")
    suspicious = [(each.run, finding) for each in progress if (finding := _suspicious_finding(each))]
    if finished or suspicious:
        page.heading("Suspicious runs", 2)
        page.say(f"{len(suspicious):,} of {counted(len(progress), 'run')}." if suspicious else "None.")
    page.table(pd.DataFrame(suspicious, columns=["run", "finding"]), most=10)
    for detector in dict.fromkeys(runs.values()):
        own = [each for each in progress if each.detector == detector]
        page.heading(PAPERS[detector].title if detector in PAPERS else "Other detectors", 2)
        page.table(pd.DataFrame(map(_summary, own)).convert_dtypes(), most=len(own))
        begun = [each for each in own if len(each.curves)]
        if begun:
            _plot(page, begun[:MOST_PLOTTED], len(begun))


def _suspicious_finding(progress: Progress) -> str:
    if progress.state.startswith("not trained"):
        return progress.state
    if not progress.record:
        return ""
    if evidence := progress.record.get("at_chance"):
        return f"at chance: {evidence}"
    auc, best = progress.record["validation"].get("auc"), progress.record["best_epoch"]
    if auc is not None and not auc >= NEAR_CHANCE:
        return f"a validation AUC of {auc:.3f}, where chance gives 0.5"
    return (
        f"no better after the first of {len(progress.curves)} epochs"
        if best == 1 < len(progress.curves) - 1
        else ""
    )


def _locate(page: Page, request: Request, run: str, detector: str) -> tuple[Path | None, str]:
    """Return the run's folder, and why it cannot be trained if that is already known."""
    stored, planned = request.stored, request.planned.get(run)
    published = stored.cache / "train" / detector / run
    if not planned or (published.is_dir() and f"train@{detector}" not in stored.outdated):
        stored.mark_if_outdated(page, f"train@{detector}")
        return published, ""
    # The stage publishes nothing until all its runs end. Until then, read them from the store.
    for sample in (planned.run.train, planned.run.val):
        for dataset in sample.rules:
            drawn = stored.cache / "resample" / dataset / f"{sample.name}.parquet"
            if not drawn.exists() or f"resample@{dataset}" in stored.outdated:
                return None, ""
    training = TrainingJob.locate(planned.run, stored.cache, stored.workspace.store, build=object)
    return training.entry.folder, training.skip_reason


def _progress(page: Page, request: Request, run: str, detector: str) -> Progress:
    folder, skip_reason = _locate(page, request, run, detector)
    files = {file.name: file for file in folder.glob("*")} if folder else {}
    if NOT_TRAINED in files:
        skip_reason = files[NOT_TRAINED].read_text(encoding="utf-8")
    curves = pd.read_csv(files["curves.csv"]) if "curves.csv" in files else pd.DataFrame()
    record = read_json(files["run.json"]) if "run.json" in files else {}
    state = "finished" if record else "unfinished" if files else "not begun"
    return Progress(run, detector, f"not trained: {skip_reason}" if skip_reason else state, curves, record)


def _summary(progress: Progress) -> dict[str, Any]:
    row: dict[str, Any] = {
        "run": progress.run,
        "state": progress.state.partition(":")[0],
        "epochs": len(progress.curves),
    }
    if record := progress.record:
        metric = record["selected_by"]
        row |= {"best": record["best_epoch"], metric: record["validation"][metric.removeprefix("val_")]}
        row |= {"images/s": round(record["images_per_second"]), "on": record["device"]}
    return row


def _plot(page: Page, runs: list[Progress], total: int) -> None:
    columns = list(dict.fromkeys(name for each in runs for name in each.curves.columns.drop("epoch")))
    if total > 1:
        columns = [
            name
            for name in ("train_loss", "val_loss", "val_auc", "val_map", "learning_rate")
            if name in columns
        ]
    caption = "A ring marks the epoch whose weights were kept."
    if total > len(runs):
        caption += f" {len(runs)} of {total} runs are drawn: choose others with --run."
    with panels(
        page, len(columns), caption, height=2.6, columns=max(4, len(columns) if total > 1 else 0)
    ) as axes:
        for axis, column in zip(axes, columns, strict=True):
            for each in runs:
                values = each.curves.set_index("epoch").reindex(columns=[column])[column]
                [line] = axis.plot(values, ".-", linewidth=1.2, label=each.run)
                if best := each.record.get("best_epoch"):
                    axis.plot(best, values[best], "o", color=line.get_color(), fillstyle="none", markersize=8)
            axis.set(title=column, xlabel="epoch")
            axis.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _show_use(page: Page, request: Request, runs: list[str]) -> list[str]:
    """Show the runs that train or validate on the video, and return their names."""
    assert request.video
    data, video = request.video
    if not request.planned or not data.has("resample"):
        page.say("No sample has been drawn from this dataset for the present plan.")
        return []
    request.stored.mark_if_outdated(page, f"resample@{data.name}")
    uses = [
        (run, use, sample.name)
        for run in runs
        for use, sample in (
            ("training", request.planned[run].run.train),
            ("validation", request.planned[run].run.val),
        )
    ]
    files = {data.folder("resample") / f"{sample}.parquet" for *_, sample in uses}
    drawn = show_draws(page, data, video, sorted(filter(Path.exists, files)))
    rows = [(run, use, len(drawn[sample])) for run, use, sample in uses if sample in drawn]
    page.heading("Runs that use it")
    if not rows:
        page.say("None trains or validates on this video.")
    page.table(pd.DataFrame(rows, columns=["run", "for", "rows"]))
    return [run for run, *_ in rows]
