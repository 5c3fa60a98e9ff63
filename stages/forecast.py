"""What the stages would do, for those who ask ahead."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import models
from pipeline.plan.workspace import Workspace
from pipeline.upkeep.forecast import Forecast

from .align import crop_settings
from .stage import Stage


@contextmanager
def forecast_of(workspace: Workspace) -> Iterator[Forecast]:
    with TemporaryDirectory() as scratch:
        yield Forecast(
            workspace,
            models,
            lambda plan: crop_settings(Stage.of(workspace, "align", "", plan)),
            Path(scratch),
        )
