"""The lines of `fakeline status`."""

import shutil
from contextlib import suppress
from pathlib import Path

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.text import columns, counted, duration, size
from fakeline.pipeline.engine.runs.specs import NOT_TRAINED
from fakeline.pipeline.store.disk import disk_usage
from fakeline.pipeline.store.dvc_config import dvc_cache
from fakeline.pipeline.store.locks import in_use
from fakeline.pipeline.store.parquet import read_table
from fakeline.stages.forecast.forecast import Forecast
from fakeline.stages.forecast.rates import Rates
from fakeline.stages.forecast.states import State
from fakeline.stages.forecast.work import WorkLeft, work_left

from .reasons import retraining_lines


def status_lines(forecast: Forecast) -> list[str]:
    workspace, states, rates = forecast.workspace, forecast.states, Rates(forecast.workspace.store)
    busy = [stage for stage, plan in forecast.plans.items() if plan]
    works = {stage: work_left(forecast, rates, stage) for stage in busy if states[stage] != State.DONE}
    rows = [["Stage", "State", "Holds", "On disk", "To do", "Time", "Disk"]]
    for stage in busy:
        out = workspace.home / "results" if stage == "report" else forecast.cache / stage
        work, stored = works.get(stage, WorkLeft()), disk_usage(out)
        held = [_contents(stage, out), size(stored)] if stored else ["", ""]
        needed = size(work.bytes) if work.bytes else ""
        rows.append([stage.replace("/", "@"), states[stage], *held, work.what, _time([work]), needed])
    if not works:
        rows = [row[:4] for row in rows]

    data = "SYNTHETIC DATA" if workspace.synthetic else ", ".join(workspace.roots)
    lines = [
        f"Profile {workspace.profile}, on {data}." + " A stage is running." * in_use(workspace.store),
        *filter(None, [workspace.shards_notice]),
        "",
    ]
    lines += [*columns(rows, "<<<><>>"[: len(rows[0])]), *_idle(forecast), ""]
    lines += [*retraining_lines(forecast), *_exclusions(forecast), *_totals(forecast, list(works.values()))]
    return lines + [f"  {note}" for note in dict.fromkeys(n for work in works.values() for n in work.notes)]


def _contents(stage: str, out: Path) -> str:
    name = stage.partition("/")[0]
    with suppress(InputError):  # the stage is running, or was stopped
        if name == "catalog":
            tables = (read_table(file, "catalog", ["id"]) for file in out.glob("*/videos.parquet"))
            return counted(sum(table["id"].nunique() for table in tables), "video")
        if name == "frames":
            return counted(read_table(out / "frames.parquet", "frames")["proposed"].map(len).sum(), "frame")
        if name in ("align", "degrade", "shard"):
            videos = read_table(out / "videos.parquet", "videos", ["status", "crops"])
            usable = (videos["status"] == "ok").sum()
            return f"{counted(videos['crops'].sum(), 'crop')}, {usable:,}/{len(videos):,} videos"
        pattern, noun = {"resample": ("*.parquet", "sample"), "report": ("tables/*.csv", "table")}.get(
            name, ("*/provenance.json", "run")
        )
        return counted(len(list(out.glob(pattern))), noun)
    return ""


def _idle(forecast: Forecast) -> list[str]:
    idle = [stage for stage, plan in forecast.plans.items() if not plan]
    needed = {stage.partition("/")[2] for stage, plan in forecast.plans.items() if plan}
    names = dict.fromkeys(
        stage.replace("/", "@") if (item := stage.partition("/")[2]) in needed else f"*@{item}"
        for stage in idle
    )
    return [f"Nothing to do in {counted(len(idle), 'stage')}: {', '.join(names)}."] if idle else []


def _exclusions(forecast: Forecast) -> list[str]:
    """Describe the excluded videos and the untrained runs in the current outputs."""
    lines = []
    for name in forecast.inventories:
        files = [Path("cache", stage, name, "videos.parquet") for stage in ("shard", "align")]
        if file := next((file for file in files if (forecast.workspace.home / file).exists()), None):
            videos = read_table(forecast.workspace.home / file, "videos", ["variant", "status"])
            counts = videos[videos["status"] != "ok"].value_counts().sort_index()
            if causes := [f"{count:,} {status} ({variant})" for (variant, status), count in counts.items()]:
                lines.append(f"Excluded from {name}: {', '.join(causes)}. The reasons are in {file}.")
    for marker in sorted(forecast.cache.glob(f"train/*/*/{NOT_TRAINED}")):
        lines.append(f"Not trained: {marker.parent.name}, as {marker.read_text()}.")
    return lines


def _totals(forecast: Forecast, works: list[WorkLeft]) -> list[str]:
    home, store = forecast.workspace.home, forecast.workspace.store
    free, needed = shutil.disk_usage(store).free, sum(work.bytes for work in works)
    whole = disk_usage(forecast.cache, store, home / "results", dvc_cache(home))
    stored = disk_usage(store)
    lines = [f"On disk: {size(whole)} with DVC's cache, {size(stored)} in the store. Free: {size(free)}."]
    if not works:
        return [*lines, "Everything is up to date."]
    lines.append(f"To do: {counted(len(works), 'stage')}.")
    if any(work.seconds for work in works):
        lines[-1] += f" Estimated: {_time(works)} and {size(needed)}, without start-up."
    return lines + ["THAT MAY NOT FIT. See `fakeline prune`, or take fewer frames."] * (needed > free)


def _time(works: list[WorkLeft]) -> str:
    seconds, untimed = sum(work.seconds for work in works), any(work.untimed for work in works)
    return "over " * untimed + duration(seconds) if seconds else "?" * untimed
