"""Check params.yaml, the datasets' folders and the machine, and write each stage's plan."""

from pathlib import Path

from pipeline.console import exit_on_input_error, say
from pipeline.datasets import check_root
from pipeline.files import write_json
from pipeline.plan.params import load_settings
from pipeline.plan.workspace import Workspace
from pipeline.shards.verify import check_store
from pipeline.upkeep.doctor import preflight
from pipeline.upkeep.lock import check_locks

from .forecast import forecast_of
from .stage import CACHE, SETTINGS


def plan() -> None:
    workspace = Workspace(load_settings(Path("params.yaml")))
    if not workspace.synthetic:
        for name, root in workspace.roots.items():
            check_root(name, root)  # here, before DVC clears any other stage's output
    check_locks(workspace.store)
    for problem in check_store(workspace.store, repair=True, quick=True):  # so that the plans mend it
        say(problem)
    with forecast_of(workspace) as forecast:
        if workspace.settings.hardware.preflight:
            preflight(forecast)
        for name, content in forecast.plans.items():
            write_json(CACHE / "plan" / f"{name}.json", content)
    write_json(SETTINGS, workspace.settings.model_dump())
    data = "synthetic data" if workspace.synthetic else ", ".join(workspace.roots)
    say(f"Profile {workspace.profile}, on {data}.")


if __name__ == "__main__":
    with exit_on_input_error():
        plan()
