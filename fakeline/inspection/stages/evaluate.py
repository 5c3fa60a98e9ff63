"""The stored scores: their distribution by class, the worst mistakes, and one video's scores."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.core.text import counted
from fakeline.pipeline.metrics.ranking import auc
from fakeline.pipeline.metrics.verdict import THRESHOLD
from fakeline.pipeline.protocols.papers import PAPERS
from fakeline.pipeline.report.pages.charts import CLASSES
from fakeline.pipeline.sampling.examples import worst_of
from fakeline.pipeline.store.parquet import read_table

from ..cases import faces_of
from ..page import Page, Thumbnail, interleave
from ..pictures import spread_rows, thumbnails
from ..plots import along_frames, by_class, panels
from ..request import Request
from ..tables import rows_of_videos

COLUMNS = ["dataset", "variant", "id", "group", "label", "frame", "track", "subject", "score"]
FACE = ["variant", "id", "frame", "track"]
MOST_PANELS = 8
MOST_DETAILED = 5  # runs
MISTAKES = 9  # of each class


def show(page: Page, request: Request) -> None:
    runs = request.runs("evaluate")
    files = {run: found for run, detector in runs.items() if (found := _files(request, run, detector))}
    wanted = [run for run in runs if run not in request.planned or _tests(request, run)]
    if not wanted:
        page.say(f"No run is scored{f' on {request.dataset}' if request.dataset else ''}.")
    elif len(files) < len(wanted):
        page.warn(
            f"{len(files)} of {counted(len(wanted), 'run')} scored. `dvc repro` scores those that can be "
            "trained, and `fakeline inspect train` shows how far they are."
        )
    if not files:
        return
    for detector in dict.fromkeys(runs[run] for run in files):
        request.stored.mark_if_outdated(page, f"evaluate@{detector}")
    if request.video:
        _show_video(page, request, files)
        return

    firsts = {runs[run]: run for run in reversed(files)}.values()
    detailed = [run for run in files if request.run or run in firsts][:MOST_DETAILED]
    # Of the other runs, validation and one test are enough to tell whether they work.
    measured = pd.DataFrame(
        {"run": run, "test": file.stem} | _summarise(_frames(request, file, ["label", "score"]))
        for run, found in files.items()
        for file in (found if run in detailed else found[:2])
    )
    page.heading("Suspicious scores", 2)
    suspicious = measured[measured["finding"] != ""]
    page.say(f"{len(suspicious):,} of {counted(len(measured), 'set')} of scores on this page.")
    page.table(interleave(suspicious, "run")[["run", "test", "finding"]], most=10)
    for run in detailed:
        page.heading(f"{PAPERS[runs[run]].title if runs[run] in PAPERS else 'Another detector'}: {run}", 2)
        _plot_scores(page, request, files[run])
        _show_mistakes(
            page, request, next((file for file in files[run] if file.stem != "val"), files[run][0])
        )
        page.heading("By test set, in frames")
        page.table(measured[measured["run"] == run].drop(columns=["run", "finding"]))
    if len(others := measured[~measured["run"].isin(detailed)]):
        page.heading("Other runs", 2)
        page.say("Name one with --run for its histograms and all its tests.")
        page.table(others.drop(columns="finding"), most=len(others))


def _summarise(frames: pd.DataFrame) -> dict[str, Any]:
    labels, flagged = frames["label"], frames["score"] > THRESHOLD
    area = auc(labels, frames["score"])
    if labels.nunique() < 2:
        finding = "it lacks real or fake frames"
    elif flagged.nunique() == 1:
        finding = f"every frame is taken for {CLASSES[int(flagged.iloc[0])]}; AUC {area:.3f}"
    else:
        finding = "" if area > 0.5 else f"no better than chance: AUC {area:.3f}"
    return {name: (labels == label).sum() for label, name in enumerate(CLASSES)} | {
        "AUC": area,
        "real right": 1 - flagged[labels == 0].mean(),
        "fake right": flagged[labels == 1].mean(),
        "finding": finding,
    }


def _tests(request: Request, run: str) -> list[str]:
    planned = request.planned[run]
    samples = {"val": planned.run.val} | {name: test.sample for name, test in planned.tests.items()}
    return [name for name, sample in samples.items() if request.concerns(sample)]


def _files(request: Request, run: str, detector: str) -> list[Path]:
    folder = request.stored.cache / "evaluate" / detector / run
    if run in request.planned:
        return [file for name in _tests(request, run) if (file := folder / f"{name}.parquet").exists()]
    return [file for file in sorted(folder.glob("*.parquet")) if not file.stem.endswith(".boxes")]


def _frames(request: Request, file: Path, columns: list[str]) -> pd.DataFrame:
    """Read the scores that tables count as frames: the subject's, unless the forged face is unclear."""
    rows = read_table(file, "scores", list(dict.fromkeys([*columns, "subject", "dataset", "variant", "id"])))
    keep = rows["subject"] & (rows["dataset"] == request.dataset if request.dataset else True)
    for name in rows["dataset"].unique():
        about = request.stored.cache / "shard" / name / "dataset.json"
        for variant, fakes in read_json(about).get("unclear", {}).items() if about.exists() else ():
            keep &= ~((rows["dataset"] == name) & (rows["variant"] == variant) & rows["id"].isin(fakes))
    return rows[keep]


def _plot_scores(page: Page, request: Request, files: list[Path]) -> None:
    shown = files[:MOST_PANELS]
    caption = f"Each class's frames by probability of fake, in {len(shown)} of {counted(len(files), 'set')}."
    with panels(page, len(shown), caption) as axes:
        for axis, file in zip(axes, shown, strict=True):
            frames = _frames(request, file, ["label", "score"])
            by_class(axis, frames, "score", np.linspace(0, 1, 41))
            axis.axvline(THRESHOLD, color="0.6", linewidth=1)
            axis.set(title=file.stem, xlim=(0, 1))
            if file == shown[0] and len(frames):
                axis.legend()


def _show_mistakes(page: Page, request: Request, file: Path) -> None:
    frames = _frames(request, file, COLUMNS)
    wrong = frames[(frames["score"] > THRESHOLD) != frames["label"]]
    for label, own in worst_of(wrong, MISTAKES).groupby("label"):
        total = f"{(wrong['label'] == label).sum():,} of {counted((frames['label'] == label).sum(), 'frame')}"
        shots = _faces(page, request, own, "frame {row.frame}: {row.score:.2f}\n{row.id}")
        page.gallery(
            f"{CLASSES[label].title()} taken for {CLASSES[1 - label]}",
            shots,
            f"{total} in {file.stem}; the worst",
        )


def _faces(page: Page, request: Request, scored: pd.DataFrame, caption: str) -> list[Thumbnail]:
    shots = []
    for name, own in scored.groupby("dataset"):
        if (data := request.stored.datasets.get(name)) and data.has("shard"):
            rows = own.merge(faces_of(data, "shard", own["id"])[[*FACE, "shard", "row"]], on=FACE)
            shots += thumbnails(page, data.folder("shard"), rows, caption, 128)
    return shots


def _show_video(page: Page, request: Request, files: dict[str, list[Path]]) -> None:
    from fakeline.pipeline.report.measure import video_scores  # slow to import

    assert request.video
    scored = {}
    for run, found in files.items():
        for file in found:
            rows = rows_of_videos(file, "scores", [request.video.id], COLUMNS)
            if len(rows := rows[rows["dataset"] == request.dataset]):
                scored[run, file.stem] = rows
    page.heading("Scores")
    if not scored:
        page.say("No run has scored this video. Only faces drawn from the val and test splits are scored.")
        return
    table = pd.DataFrame(
        {
            "run": run,
            "test": test,
            "frames": rows["frame"].nunique(),
            "score": video_scores(rows)["score"].item(),
        }
        for (run, test), rows in scored.items()
    )
    (run, test), first = next(iter(scored.items()))
    fake = table["score"] > THRESHOLD
    right = fake == bool(first["label"].iloc[0])
    page.say(
        f"Classified correctly in {right.sum():,} of {counted(len(table), 'test')}. A score of 1 means fake."
    )
    table["verdict"] = fake.map({False: "real", True: "fake"}) + right.map({True: "", False: " (wrong)"})
    shots = _faces(page, request, spread_rows(first, 9), "frame {row.frame}: {row.score:.2f}")
    page.gallery(run, shots, test)

    table = interleave(table, "run")
    shown = table.head(MOST_PANELS)
    with panels(
        page, len(shown), f"By frame and track, in {len(shown)} of {counted(len(table), 'test')}."
    ) as axes:
        for axis, row in zip(axes, shown.itertuples(), strict=True):
            rows = scored[row.run, row.test]
            axis.axhline(THRESHOLD, color="0.8", linewidth=1)
            for _, track in rows.groupby("track"):
                axis.plot(track["frame"], track["score"], ".-", linewidth=1)
            axis.set_title(f"{row.run}\n{row.test}", size=8)
            axis.set_ylim(-0.03, 1.03)
            along_frames(axis, rows["frame"].max() + 1)
    page.table(table)
