"""The demo, killed thirty times, ends as if it never had been."""

import random
import signal
from collections import Counter

import pytest

from tests.e2e.kills import Kill, interrupt, outcome
from tests.e2e.workspace import Workspace

pytestmark = pytest.mark.stress

KILLS = 30
DETECTORS = ("famdnet", "fmsi", "yolov9_arc", "spectranet")
# In DVC's order, each with about the longest that a kill may wait and still find it running.
STAGES = {
    "plan": 1,
    "catalog": 6,
    "frames@ffpp": 1,
    "align@ffpp": 6,
    "align@dfdc": 4,
    "degrade@ffpp": 6,
    "shard@ffpp": 1,
    "resample@ffpp": 1,
    **{f"train@{name}": 10 if name == "spectranet" else 14 for name in DETECTORS},
    **{f"evaluate@{name}": 8 for name in DETECTORS},
    "report": 5,
}


def test_thirty_kills_change_no_table(finished_demo, tmp_path):
    workspace = Workspace(tmp_path / "killed", {"hardware.checkpoint_seconds": 2})
    draw, order, struck = random.Random(0), list(STAGES), Counter()
    targets = order + draw.choices(order[:-1], list(STAGES.values())[:-1], k=KILLS - len(order))
    for stage in sorted(targets, key=order.index):
        number = draw.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
        whole_group = number == signal.SIGINT or draw.random() < 0.5
        command = draw.choice([("dvc", "repro"), ("dvc", "exp", "run")])
        later = tuple(order[order.index(stage) :])
        kill = Kill(later, draw.uniform(0, STAGES[stage]), number, whole_group, command)
        struck[interrupt(workspace, kill)] += 1
    print(dict(struck))
    assert None not in struck
    workspace.run("dvc", "repro")
    assert outcome(workspace) == outcome(finished_demo)
    workspace.run("fakeline", "verify")
