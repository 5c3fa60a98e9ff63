"""The work that a stage has left, with estimates of its time and disk space."""

from dataclasses import dataclass, field

from joblib import cpu_count

from fakeline.pipeline.core.section import is_score_file
from fakeline.pipeline.core.text import counted
from fakeline.pipeline.engine.runs.specs import RunSpec
from fakeline.pipeline.engine.weights_header import about_or_empty

from .crops import SAMPLED
from .forecast import Forecast
from .rates import CHOSEN_SECONDS, DECODED_SECONDS, SCORING_SPEEDUP, Rate, Rates

UNMADE = "The synthetic videos are not made yet, so nothing is estimated. `dvc repro catalog` makes them."


@dataclass
class WorkLeft:
    what: str = ""
    seconds: float = 0
    bytes: int = 0
    untimed: bool = False  # some of it has no estimate
    notes: list[str] = field(default_factory=list)  # the estimates' assumptions


def work_left(forecast: Forecast, rates: Rates, stage: str) -> WorkLeft:
    name, _, item = stage.partition("/")
    if name == "catalog":
        return _hashing(forecast)
    if name in ("align", "degrade"):
        return _cropping(forecast, item, is_align=name == "align")
    if name == "train":
        return _training(forecast, rates, item)
    return _scoring(forecast, rates, item) if name == "evaluate" else WorkLeft()


def _hashing(forecast: Forecast) -> WorkLeft:
    found = {name: inventory for name, inventory in forecast.inventories.items() if inventory}
    if len(found) < len(forecast.inventories):
        return WorkLeft("make the synthetic videos", untimed=True, notes=[UNMADE])
    notes = [
        f"{forecast.workspace.title(name)} is assumed to have its published size "
        "until `catalog` has read its archives."
        for name, inventory in found.items()
        if inventory.assumed_frames
    ]
    if unhashed := sum(inventory.unhashed for inventory in found.values()):
        notes.append(
            "Files that are not hashed yet count as new, even if they were only moved. Hashing is not timed."
        )
    return WorkLeft(f"hash {counted(unhashed, 'video')}" if unhashed else "", notes=notes)


def _cropping(forecast: Forecast, dataset: str, is_align: bool) -> WorkLeft:
    if dataset not in forecast.videos:
        return WorkLeft(untimed=True)
    videos = forecast.videos[dataset]
    aligned = videos["variant"] == forecast.plan(f"align/{dataset}").get("variant", "hq")
    videos = videos[(aligned == is_align) & (videos["bytes"] > 0)]
    todo = videos[videos["todo"]]
    work = WorkLeft(
        f"crop {len(todo):,} of {counted(len(videos), 'video')}", bytes=int(todo["expected"].sum())
    )
    if len(todo):
        cores = forecast.workspace.settings.hardware.jobs or cpu_count()
        work.seconds = (
            DECODED_SECONDS * todo["decoded"].sum() + CHOSEN_SECONDS * todo["chosen"].sum()
        ) / cores
        work.notes.append(
            f"Cropping is estimated from the rates in docs/datasets.md, for RetinaFace, on "
            f"{counted(cores, 'core')}, with one face a frame and the mean length of {SAMPLED} videos."
        )
    if encoded := int((todo["crf"].notna() & (todo["decoded"] > 0)).sum()):
        work.what += f", re-encoding {encoded:,}"
        work.untimed = True
        work.notes.append("Re-encoding is not estimated, and takes far longer than cropping.")
    return work


def _training(forecast: Forecast, rates: Rates, detector: str) -> WorkLeft:
    work, runs, todo, begun, unsure = WorkLeft(), forecast.runs(detector), 0, 0, False
    for run in runs:
        training = forecast.training(run)
        if training and (training.skip_reason or training.entry.sealed):
            continue
        todo += 1
        unsure |= training is None
        work.bytes += rates.weight_bytes(run)
        rows, recipe = forecast.rows(run.train), run.recipe
        position = about_or_empty(training.entry.folder / "checkpoint.safetensors") if training else {}
        if rows is None:
            work.untimed = True
            continue
        rate, done = rates.rate(run), position.get("step", 0) * recipe.images_per_step
        if done:
            begun += 1
            rate = Rate(done / position["seconds"], "each started run's own speed so far")
        _add(work, run, rate, recipe.epochs * recipe.steps_per_epoch(rows) * recipe.images_per_step - done)
    work.what = f"train {'up to ' * unsure}{todo} of {counted(len(runs), 'run')}" + f", {begun} begun" * bool(
        begun
    )
    if unsure:
        work.notes.append(
            '"Up to": whether the store holds a run or its scores is known once its crops are in shards.'
        )
    return work


def _scoring(forecast: Forecast, rates: Rates, detector: str) -> WorkLeft:
    work, todo, unsure = WorkLeft(), 0, False
    evaluations = [e for e in forecast.evaluations(detector) if not is_score_file(e.run.model)]
    for evaluation in evaluations:
        training, scoring = forecast.training(evaluation.run), forecast.scoring(evaluation)
        if training and training.skip_reason:
            continue
        counts: list[int | None]
        if scoring:
            counts = [task.rows for task in scoring.tasks.values() if not task.entry.sealed]
        else:
            unsure |= training is None or training.entry.sealed
            counts = [
                forecast.rows(s) for s in (evaluation.run.val, *(t.sample for t in evaluation.tests.values()))
            ]
        todo += bool(counts)
        if None in counts:
            work.untimed = True
        elif counts:
            _add(
                work, evaluation.run, rates.rate(evaluation.run), sum(filter(None, counts)) / SCORING_SPEEDUP
            )
    work.what = f"score {'up to ' * unsure}{todo} of {counted(len(evaluations), 'run')}"
    if work.seconds:
        work.notes.append(f"Scoring is assumed to be {SCORING_SPEEDUP} times as fast as training.")
    return work


def _add(work: WorkLeft, run: RunSpec, rate: Rate | None, images: float) -> None:
    if rate:
        work.seconds += images / rate.images_per_second
        work.notes.append(f"Training is estimated for one run at a time, at {rate.source}.")
    else:
        work.untimed = True
        work.notes.append("Box detectors and other networks of unknown speed get an estimate after one run.")
