"""The stage `plan`, and what the stages would do, for the commands that ask ahead."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fakeline import models
from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.files import write_json
from fakeline.pipeline.plan.params import load_settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.shards.verify import check_store
from .common.adoption import adopt_outputs
from .forecast.checks import preflight
from .forecast.forecast import Forecast
from fakeline.upkeep.verify import drop_altered_copies

from .align import crop_settings
from .common.stage import CACHE, SETTINGS, Stage


def plan() -> None:
    workspace = Workspace(load_settings(Path("params.yaml")))
    with forecast_of(workspace) as forecast:
        # A clone without the videos knows nothing of a dataset that is set and that no table uses.
        for name in (
            forecast.plan("catalog")["datasets"] if workspace.from_shards else workspace.settings.roots
        ):
            workspace.sources[name].check()  # here, before DVC clears any other stage's output
        for problem in (  # so that the plans mend it
            *check_store(workspace.store, repair=True, quick=True),
            *drop_altered_copies(Path(), workspace.store),
        ):
            say(problem)
        if workspace.settings.hardware.preflight:
            preflight(forecast)
        for name, content in forecast.plans.items():
            write_json(CACHE / "plan" / f"{name}.json", content)
    write_json(SETTINGS, workspace.settings.model_dump())
    data = "synthetic data" if workspace.synthetic else ", ".join(workspace.roots)
    say(f"Profile {workspace.profile}, on {data}. {workspace.shards_notice}".rstrip())


@contextmanager
def forecast_of(workspace: Workspace) -> Iterator[Forecast]:
    """The current folder's outputs first go into the store, if it lacks them."""
    adopt_outputs(Path(), workspace.store)
    with TemporaryDirectory() as scratch:
        yield Forecast(
            workspace,
            models,
            lambda plan: crop_settings(Stage.of(workspace, "align", "", plan)),
            Path(scratch),
        )
