import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pipeline.code import code_digest, code_files

import models
from pipeline.files import digest
from tests.plan.planning import plans
from tests.support import CHECKOUT

STAGES = ("plan", "catalog", "frames", "align", "degrade", "shard", "resample", "train", "evaluate", "report")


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
    assert {path for path in ours if path.name != "__init__.py"} <= code_files(f"stages/{stage}.py")
    assert not any("torch" in path.parts or "dvc" in path.parts for path in loaded)


@pytest.mark.parametrize(
    ("file", "addition", "retrains"),
    [
        ("models/famdnet/fusion.py", "LIMIT = 1", True),
        ("pipeline/training/schedule.py", "LIMIT = 1", True),
        ("models/famdnet/fusion.py", "# a comment", False),
        ("models/fmsi/network.py", "LIMIT = 1", False),
        ("pipeline/degradation/kinds.py", "LIMIT = 1", False),
        ("pipeline/datasets/dfdc.py", "LIMIT = 1", False),
        ("models/__init__.py", "LIMIT = 1", False),
        ("pipeline/papers/famdnet.py", "LIMIT = 1", False),
    ],
)
def test_only_a_runs_own_code_retrains_it(tmp_path, file, addition, retrains):
    for folder in ("models", "pipeline"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    with (tmp_path / file).open("a") as edited:
        print(addition, file=edited)
    code = ["pipeline/training/trainer.py", *models.code_folders("famdnet")]
    script = f"from pipeline.code import code_digest; print(code_digest(*{code}))"
    after = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert (after.stdout.strip() != code_digest(*code)) == retrains
    assert plans()["train/famdnet"]["runs"][0]["code"] == digest(
        models.builder("famdnet"), code_digest(*code)
    )
