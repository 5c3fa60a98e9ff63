"""The summary of what happened to one video, shown at the top of every page about it."""

from fakeline.pipeline.core.text import counted

from .cases import faces_of
from .page import Page
from .pictures import describe
from .stored import DatasetOutputs
from .suspects import measure_tracks, suspicions
from .tables import rows_of_videos


def summarise_video(page: Page, data: DatasetOutputs, video: str) -> None:
    files = data.catalog[data.catalog["id"] == video]
    first = next(files.itertuples())
    origin = f", made from {first.original}" if first.original else ""
    page.say(f"Listed as {describe(first)}{origin}, in the group {first.group}.")
    for file in files.itertuples():
        page.say(f"File: {file.path}{file.member and ', ' + file.member} ({counted(file.bytes, 'byte')})")
    gathered = data.has("shard") and f"shard@{data.name}" not in data.stored.outdated
    stages = ["shard"] if gathered else [stage for stage in ("align", "degrade") if data.has(stage)]
    outcomes = [_outcome(page, data, stage, video) for stage in stages]
    plan = data.stored.plan(f"frames/{data.name}")
    if any(outcomes):
        if gathered and first.split == "train":
            _training(page, data, video)
    elif plan and first.split not in plan["splits"]:
        page.warn(
            f"Not cropped: no chosen table uses the {first.split} split of {data.name}. "
            "`degrade.store: [hq]` in params.yaml crops every split."
        )
    else:
        page.say("Not cropped yet.")


def _outcome(page: Page, data: DatasetOutputs, stage: str, video: str) -> bool:
    videos = data.videos(stage)
    videos = videos[videos["id"] == video]
    if videos.empty:
        return False
    data.stored.mark_if_outdated(page, f"{stage}@{data.name}")
    for row in videos.itertuples():
        if row.status == "ok":
            searched = f"{row.chosen:,} of its {counted(row.frames, 'frame')}"
            page.say(f"Kept in {row.variant}: {counted(row.crops, 'crop')}, from a search of {searched}.")
        else:
            page.warn(f"Excluded from {row.variant}, as {row.status}: {row.reason}.")
    usable = videos[videos["status"] == "ok"]
    for kind in suspicions(usable, measure_tracks(faces_of(data, stage, [video]))):
        for finding, same in kind.videos.groupby("finding"):
            page.warn(f"{kind.title} ({', '.join(same['variant'])}): {finding}.")
    return True


def _training(page: Page, data: DatasetOutputs, video: str) -> None:
    crops = rows_of_videos(data.folder("shard") / "index.parquet", "index", [video], ["trainable"])
    if len(crops) and not crops["trainable"].any():
        page.warn("Not trained on: it is unclear which face belongs to the forged person.")
