"""Which edits change which keys."""

import ast
import random
import subprocess
import sys
from pathlib import Path

import pytest

from fakeline.pipeline.store.code import PACKAGE, code_files, entry_of, read_module
from fakeline.pipeline.store.steps import NETWORKS, PLANNING, STEPS
from tests.golden.refresh import record_in
from tests.plugins import with_plugins
from tests.store.edited import copy_code, replace_in, steps_changed_by
from tests.support import CHECKOUT

STAGES = (
    "plan",
    "catalog",
    "frames",
    "align",
    "degrade",
    "shard",
    "resample",
    "train",
    "evaluate",
    "report",
)


@pytest.mark.parametrize("stage", STAGES)
def test_a_stages_hash_covers_what_it_imports_and_it_starts_without_torch(stage):
    script = (
        f"import sys, fakeline.stages.{stage}\n"
        "for m in [*sys.modules.values()]: print(getattr(m, '__file__', ''))"
    )
    output = subprocess.run(
        [sys.executable, "-c", script], cwd=CHECKOUT, capture_output=True, text=True, check=True
    )
    loaded = {Path(line) for line in output.stdout.splitlines()}
    ours = {path for path in loaded if path.is_relative_to(CHECKOUT) and ".venv" not in path.parts}
    assert ours - code_files(f"stages/{stage}.py") == {PACKAGE / "__init__.py"}  # only the public names
    assert not any("torch" in path.parts or "dvc" in path.parts for path in loaded)


def test_an_edit_changes_the_keys_of_its_own_steps_alone(tmp_path):
    expected = {
        "models/famdnet/fusion.py": {"famdnet"},
        "models/common/backbones.py": set(NETWORKS),
        "pipeline/engine/training/schedule.py": {"train"},
        "pipeline/engine/runs/training.py": {"train"},
        "stages/train.py": {"train"},
        "pipeline/engine/runs/scoring.py": {"score"},
        "pipeline/engine/devices/scheduling.py": {"train", "score"},
        "pipeline/faces/tracking.py": {"crop", "degrade"},
        "pipeline/preprocess/degradations/kinds.py": {"degrade", "score"},
        "pipeline/sampling/masks.py": {"sample", "masks"},
        "pipeline/sampling/draw.py": {"sample", "train", "score"},
        # The list of networks, and what only decides values that the keys hold.
        "models/__init__.py": set(),
        "pipeline/datasets/dfdc.py": set(),
        "pipeline/protocols/famdnet.py": set(),
        "pipeline/report/notes.py": set(),
    }
    edits = [(file, (PACKAGE / file).read_text() + "LIMIT = 1\n") for file in expected]
    assert dict(zip(expected, steps_changed_by(edits, tmp_path), strict=True)) == expected


def test_comments_docstrings_and_layout_change_no_key(tmp_path):
    files = sorted({entry_of(path) for step in STEPS.values() for path in step.files})
    edits = []
    for file in random.Random(0).sample(files, 12):
        tree = ast.parse((PACKAGE / file).read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                node.body[0].value.value = "Other words."
        edits.append((file, f"# A comment.\n{ast.unparse(tree)}"))
    assert not any(steps_changed_by(edits, tmp_path))


def test_code_has_the_hash_that_it_had_under_python_3_11(tmp_path):
    """`make keys` would hide a change for the built-in code, but not for users' own."""
    (tmp_path / "sample.py").write_text(
        '"""A docstring."""\n'
        "import os\n"
        "from math import pi as half_turn\n"
        "async def describe(names: list[str], *, width: int = 8) -> dict[str, str]:\n"
        '    return {name: f"{name!r:>{width}} {half_turn=:.2f} {os.sep}" for name in names if name != "é"}',
        encoding="utf-8",
    )
    assert read_module(tmp_path / "sample.py").hash == "b7734002f8e088df251e2441"


KEYS = """
from fakeline.pipeline.preprocess.degradations.kinds import code_of
from fakeline.pipeline.store.steps import STEPS, network_keys, step_key
keys = {f"mine: {name}": key for name, key in network_keys("plugins/mine.py").items()}
print(keys | {kind: code_of(kind) for kind in ("fog", "jpeg")} | {name: step_key(name) for name in STEPS})
"""
MINE = """
import fakeline
import helper
from fakeline.models.fmsi.spectral import HighPass
from fakeline.pipeline.engine.training.schedule import learning_rate
DEPTH = 1  # a comment
"""


def test_a_plugin_is_keyed_on_its_code_and_on_what_it_builds_on(tmp_path):
    def keys():
        command = [sys.executable, "-B", "-c", KEYS]
        return ast.literal_eval(subprocess.check_output(command, cwd=tmp_path, text=True))

    def changed_by(file, old, new):
        text = replace_in(tmp_path / file, old, new)
        after = keys()
        (tmp_path / file).write_text(text)
        return {name for name in before if before[name] != after[name]}

    with_plugins(copy_code(tmp_path), mine=MINE, fog="DENSITY = 1\n", other="SIZE = 1\n")
    (tmp_path / "helper.py").write_text("WIDTH = 1\n")
    before = keys()
    assert {name for name in before if "mine" in name} == {"mine: fmsi", "mine: baselines", "mine: own"}
    assert changed_by("plugins/mine.py", "= 1", "= 2") == {"mine: own"}
    assert changed_by("helper.py", "1", "2") == {"mine: own"}
    assert changed_by("plugins/fog.py", "1", "2") == {"fog"}
    assert changed_by("plugins/mine.py", "a comment", "other words") == set()
    assert changed_by("plugins/other.py", "1", "2") == set()
    assert changed_by("fakeline/models/fmsi/attention.py", "1 / 8", "1 / 4") == {"mine: fmsi", "fmsi"}
    schedule = "fakeline/pipeline/engine/training/schedule.py"
    assert changed_by(schedule, "import math", "import math, os") == {"train"}


def mutate(text, lines, draw):
    """Alter a statement on one of these lines."""
    tree = ast.parse(text)
    nodes = [node for node in ast.walk(tree) if getattr(node, "lineno", 0) in lines]
    alterations = {
        ast.Compare: lambda node: setattr(
            node, "ops", [ast.NotEq() if isinstance(op, ast.Eq) else ast.Eq() for op in node.ops]
        ),
        ast.If: lambda node: setattr(node, "test", ast.UnaryOp(ast.Not(), node.test)),
        ast.BinOp: lambda node: setattr(node, "op", ast.Sub() if isinstance(node.op, ast.Add) else ast.Add()),
        ast.Call: lambda node: node.args.insert(0, ast.Constant(0)),
        ast.Return: lambda node: setattr(node, "value", ast.Constant("other")),
    }
    if not (candidates := [node for node in nodes if type(node) in alterations]):
        return None
    node = draw.choice(candidates)
    alterations[type(node)](node)
    return ast.unparse(tree)


@pytest.mark.slow
def test_altering_any_line_that_a_step_executes_changes_its_key(shared, tmp_path):
    """The lines come from watching the stages run, not from reading their imports."""
    executed, draw = record_in(CHECKOUT, "tests.golden.trace"), random.Random(0)
    keys_of = {
        "frames": {"crop"},
        "align": {"crop"},
        "degrade": {"degrade"},
        "shard": {"sample"},
        "resample": {"sample"},
        "train": {"train", *NETWORKS},
        "evaluate": {"score", *NETWORKS},
    }
    assert {"stages/train.py", "pipeline/engine/runs/training.py", "models/__init__.py"} <= executed[
        "train"
    ].keys()
    assert {"pipeline/faces/tracking.py", "pipeline/video/decode.py"} <= executed["align"].keys()
    cases = [
        (stage, file, text)
        for stage in keys_of
        for file, lines in executed[stage].items()
        for _ in range(2)
        if not file.startswith(PLANNING) and (text := mutate((PACKAGE / file).read_text(), lines, draw))
    ]
    changed = steps_changed_by([(file, text) for _, file, text in cases], tmp_path)
    assert len(cases) > 400
    assert [
        case[:2] for case, steps in zip(cases, changed, strict=True) if not steps & keys_of[case[0]]
    ] == []
