from pathlib import Path

from fakeline.pipeline.plan.params import load_settings
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.stages import plan_stages
from fakeline.pipeline.plan.workspace import Workspace
from tests.support import CHECKOUT

ALL = {name: name for name in ("ffpp", "celebdf", "dfdc", "wilddeepfake")}
VARIANTS = load_settings(CHECKOUT / "params.yaml").variants


def plans(home=Path("nowhere"), **settings):
    """With the four published datasets, unless told otherwise."""
    return plan_stages(Workspace(Settings(**{"datasets": ALL, "variants": VARIANTS} | settings), home))


def runs_of(planned):
    stages = (plan for name, plan in planned.items() if name.startswith("train/") and plan)
    return {run["name"]: run for plan in stages for run in plan["runs"]}


def cells_of(planned, table):
    return [cell for row in planned["report"]["tables"][table]["rows"] for cell in row["cells"]]
