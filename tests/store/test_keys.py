"""Which edits change which keys."""

import ast
import random
import subprocess
import sys
from pathlib import Path

import pytest

from pipeline.store.code import code_files, read_module
from pipeline.store.steps import NETWORKS, PLANNING, STEPS
from tests.golden.refresh import record_in
from tests.store.edited import copy_code, replace_in, steps_changed_by
from tests.support import CHECKOUT

STAGES = (
    "planning",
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
        f"import sys, stages.{stage}\nfor m in [*sys.modules.values()]: print(getattr(m, '__file__', ''))"
    )
    output = subprocess.run(
        [sys.executable, "-c", script], cwd=CHECKOUT, capture_output=True, text=True, check=True
    )
    loaded = {Path(line) for line in output.stdout.splitlines()}
    ours = {path for path in loaded if path.is_relative_to(CHECKOUT) and ".venv" not in path.parts}
    assert ours <= code_files(f"stages/{stage}.py")
    assert not any("torch" in path.parts or "dvc" in path.parts for path in loaded)


def test_an_edit_changes_the_keys_of_its_own_steps_alone(tmp_path):
    expected = {
        "models/famdnet/fusion.py": {"famdnet"},
        "models/common/backbones.py": set(NETWORKS),
        "pipeline/training/schedule.py": {"train"},
        "pipeline/runs/training.py": {"train"},
        "stages/train.py": {"train"},
        "pipeline/runs/scoring.py": {"score"},
        "pipeline/runs/devices.py": {"train", "score"},
        "pipeline/faces/tracking.py": {"crop", "degrade"},
        "pipeline/degradation/images.py": {"degrade", "score"},
        "pipeline/sampling/masks.py": {"sample", "masks"},
        "pipeline/sampling/draw.py": {"sample", "train", "score"},
        # What users register their additions in, and what only decides values that the keys hold.
        "models/__init__.py": set(),
        "pipeline/degradation/kinds.py": set(),
        "pipeline/datasets/dfdc.py": set(),
        "pipeline/papers/famdnet.py": set(),
        "pipeline/report/notes.py": set(),
    }
    edits = [(file, (CHECKOUT / file).read_text() + "LIMIT = 1\n") for file in expected]
    assert dict(zip(expected, steps_changed_by(edits, tmp_path), strict=True)) == expected


def test_comments_docstrings_and_layout_change_no_key(tmp_path):
    files = sorted({path.relative_to(CHECKOUT) for step in STEPS.values() for path in step.files})
    edits = []
    for file in random.Random(0).sample(files, 12):
        tree = ast.parse((CHECKOUT / file).read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                node.body[0].value.value = "Other words."
        edits.append((str(file), f"# A comment.\n{ast.unparse(tree)}"))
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


def test_an_own_network_is_keyed_on_its_code_and_on_what_it_builds_on(tmp_path):
    def keys():
        script = "from pipeline.store.steps import network_keys; print(network_keys('models/mine.py'))"
        done = subprocess.run(
            [sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True
        )
        return ast.literal_eval(done.stdout)

    (copy_code(tmp_path) / "models/mine.py").write_text(
        "import helper\nfrom .fmsi.spectral import HighPass\n"
    )
    (tmp_path / "helper.py").write_text("WIDTH = 1\n")
    first = keys()
    assert first.keys() == {"fmsi", "baselines", "own"}
    replace_in(tmp_path / "helper.py", "1", "2")
    second = keys()
    replace_in(tmp_path / "models/fmsi/attention.py", "1 / 8", "1 / 4")
    third = keys()
    assert [name for name in first if first[name] != second[name]] == ["own"]
    assert [name for name in first if second[name] != third[name]] == ["fmsi"]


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
    assert {"stages/train.py", "pipeline/runs/training.py", "models/__init__.py"} <= executed["train"].keys()
    assert {"pipeline/faces/tracking.py", "pipeline/video/decode.py"} <= executed["align"].keys()
    # Checking the settings runs the last of these in every stage.
    exempt = dict.fromkeys(keys_of, (*PLANNING, "pipeline/degradation/kinds.py")) | dict.fromkeys(
        ("degrade", "evaluate"), PLANNING
    )
    cases = [
        (stage, file, text)
        for stage in keys_of
        for file, lines in executed[stage].items()
        for _ in range(2)
        if not file.startswith(exempt[stage]) and (text := mutate((CHECKOUT / file).read_text(), lines, draw))
    ]
    changed = steps_changed_by([(file, text) for _, file, text in cases], tmp_path)
    assert len(cases) > 400
    assert [
        case[:2] for case, steps in zip(cases, changed, strict=True) if not steps & keys_of[case[0]]
    ] == []
