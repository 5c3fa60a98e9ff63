"""Checking the arguments of `fakeline inspect`, and building its page."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import digest, refuse_inside
from fakeline.pipeline.datasets.layout import base_folder
from fakeline.pipeline.plan.params import load_settings
from fakeline.pipeline.plan.workspace import Workspace

from .finding import find_video
from .page import Page
from .request import ChosenVideo, Request
from .stored import WRITTEN_LAST, DatasetOutputs, StageOutputs
from .video_summary import summarise_video

WITH_RUNS = ("resample", "train", "evaluate")
WHOLE = ("plan", "report")  # stages that cannot be shown for one dataset or video


def parse_request(
    stored: StageOutputs, stage: str, dataset: str | None, video: str | None, run: str | None, folder: Path
) -> Request:
    """Check the arguments and find the video. `folder` is the user's working directory."""
    if run is not None and stage not in WITH_RUNS:
        raise InputError(f"--run goes with {', '.join(WITH_RUNS)}. The stage {stage} has no runs.")
    if stage in WHOLE and (dataset or video is not None):
        raise InputError(f"The stage {stage} takes no --dataset or --video. For those, try `inspect align`.")
    settings = stored.workspace.settings
    dataset = dataset and settings.listed_as(dataset)
    if dataset is not None and dataset not in stored.datasets:
        cause = (
            f"datasets.{dataset} is not set"
            if dataset in settings.datasets
            else f"There is no dataset {dataset}"
        )
        raise InputError(f"{cause}. This workspace has {', '.join(stored.datasets)}.")
    if video is None:
        return Request(stored, dataset, None, run)
    subject = ChosenVideo(*find_video(video, _datasets(stored, dataset), folder))
    return Request(stored, subject.data.name, subject, run)


def build_page(stage: str, request: Request) -> Page:
    stored, video = request.stored, request.video
    page = Page(_names(stage, request), stored.caveats)
    if not stored.plan("settings"):
        page.warn("There is no plan: `dvc repro` has not run here, or stopped at the stage `plan`.")
    if video:
        page.heading(f"{video.data.title}: {video.id}", 2)
        summarise_video(page, *video)
    if stage not in WRITTEN_LAST:
        _module(stage).show(page, request)
        return page
    if request.run:
        request.runs("train")  # raises InputError for an unknown run
    for data in _datasets(stored, request.dataset):
        if not video:
            page.heading(data.title, 2)
        try:
            _show_dataset(page, stage, data, request)
        except InputError as error:  # the other datasets may be intact
            page.warn(str(error))
    return page


def page_path(stage: str, request: Request, out: Path | None) -> Path:
    """Return where to write the page. `out` is an HTML file or a folder."""
    stored, names = request.stored, _names(stage, request)
    whole = "-".join(names)
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", whole)[:100]
    name += ".html" if name == whole else f"-{digest(names)[:6]}.html"
    usual = stored.cache / "inspect"
    if out is None:
        return usual / name
    path = out if out.suffix.lower() in (".html", ".htm") and not out.is_dir() else out / name
    if path.resolve().is_relative_to(usual.resolve()):
        return path
    current = Workspace(load_settings(stored.home / "params.yaml"), stored.home)
    for root in (*stored.workspace.roots.values(), *current.roots.values()):
        refuse_inside(path, base_folder(root))
    for folder in (stored.cache, stored.home / "results"):
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{path} lies inside {folder}, which holds the stages' outputs. Choose another place."
            )
    return path


def _show_dataset(page: Page, stage: str, data: DatasetOutputs, request: Request) -> None:
    """Show the stage's output for a dataset or, if it has none, that of the last stage before it."""
    shown: str | None = stage
    if data.idle(stage) or not data.has(stage):
        if data.idle(stage):
            page.say(f"The stage {stage} has nothing to do for {data.name}: no chosen table needs it.")
            if not request.video:
                return
        else:
            page.warn(f"The stage {stage} has not finished for {data.name}. `dvc repro` runs it.")
        order = list(WRITTEN_LAST)
        shown = next(
            (s for s in reversed(order[: order.index(stage)]) if data.has(s) and not data.idle(s)), None
        )
        if shown:
            page.say(f"What follows is from the stage {shown}.")
    if shown is None:
        return
    data.stored.mark_if_outdated(page, "catalog" if shown == "catalog" else f"{shown}@{data.name}")
    if not request.video:
        _module(shown).overview(page, data, request)
    elif not _module(shown).one_video(page, data, request.video.id, request):
        page.say(f"The stage {shown} holds nothing of this video.")
        _module("catalog").one_video(page, data, request.video.id, request)


def _datasets(stored: StageOutputs, dataset: str | None) -> list[DatasetOutputs]:
    return [data for name, data in stored.datasets.items() if dataset in (None, name)]


def _names(stage: str, request: Request) -> list[str]:
    return list(filter(None, (stage, request.dataset, request.video and request.video.id, request.run)))


def _module(stage: str) -> Any:
    return import_module(f".stages.{stage}", __package__)
