"""Check params.yaml, the datasets' folders and the machine, and write each stage's plan."""

import shutil
from pathlib import Path

from fakeline.pipeline.core.console import exit_on_input_error, say
from fakeline.pipeline.core.files import write_json
from fakeline.pipeline.plan.params import load_settings
from fakeline.pipeline.plan.stages import DATASET_STAGES
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.shards.verify import check_store
from fakeline.pipeline.store.dvc_lock import drop_altered_copies

from .common.stage import CACHE, SETTINGS
from .forecast.checks import preflight
from .forecast.forecast import forecast_of


def run() -> None:
    workspace = Workspace(load_settings(Path("params.yaml")))
    with forecast_of(workspace) as forecast:
        # A clone without the videos checks only the datasets that tables use: it has no record of others.
        for name in (
            forecast.plan("catalog")["datasets"] if workspace.from_shards else workspace.settings.roots
        ):
            workspace.sources[name].check()  # here, before DVC clears any other stage's output
        # Damaged files are set aside first, so that the plans have them made again.
        for problem in (
            *check_store(workspace.store, repair=True, quick=True),
            *drop_altered_copies(Path(), workspace.store),
        ):
            say(problem)
        if workspace.settings.hardware.preflight:
            preflight(forecast)
        for name, content in forecast.plans.items():
            write_json(CACHE / "plan" / f"{name}.json", content)
    write_json(SETTINGS, workspace.settings.model_dump())
    _clear_unlisted_datasets(workspace)
    data = "synthetic data" if workspace.synthetic else ", ".join(workspace.roots)
    say(f"Profile {workspace.profile}, on {data}. {workspace.shards_notice}".rstrip())


def _clear_unlisted_datasets(workspace: Workspace) -> None:
    """Delete the outputs of datasets that were removed from params.yaml. The store keeps their crops.

    They have no stages any more, so DVC would leave their outputs.
    """
    for output in (output for stage in DATASET_STAGES for output in CACHE.glob(f"{stage}/*/")):
        if output.name not in workspace.settings.datasets:
            shutil.rmtree(output)


if __name__ == "__main__":
    with exit_on_input_error():
        run()
