"""`fakeline upgrade`, on workspaces of the earlier releases."""

import re
import shutil

import pytest
import torch
from ruamel.yaml import YAML
from safetensors.torch import load_file

from fakeline.pipeline.store.locks import shared_lock
from tests.e2e.workspace import TINY, Workspace, work_done
from tests.support import CHECKOUT
from tests.upkeep.old_workspace import (
    RELEASES,
    SITECUSTOMIZE,
    follow_old_guide,
    old_workspace,
    replace,
    write,
)

PATCH = "edits-before-upgrade.patch"
OLD_CODE = {"models", "pipeline", "stages", ".fakeline-version"}
both_releases = pytest.mark.parametrize("version", RELEASES)


@pytest.fixture
def version():
    return "0.3.0"


@pytest.fixture
def old(tmp_path, version):
    return old_workspace(tmp_path / "old study", version)


def upgrade(workspace, fails=False):
    return workspace.run("fakeline", "upgrade", fails=fails)


def files(workspace):
    """The content of every file but git's own and the store's lock."""
    paths = (path for path in workspace.folder.rglob("*") if path.is_file() and path.name != ".lock")
    found = {path.relative_to(workspace.folder).as_posix(): path.read_bytes() for path in paths}
    return {name: content for name, content in found.items() if not name.startswith(".git/")}


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def loaded(workspace, name):
    return YAML(typ="safe").load(workspace.text(name))


def register(workspace, **builders):
    lines = "".join(f'    "{name}": _Entry({entry}),\n' for name, entry in builders.items())
    replace(workspace, "models/__init__.py", "_REGISTRY = {\n", "_REGISTRY = {\n" + lines)


USE_THE_EXAMPLES = """
from pathlib import Path
import numpy as np
from plugins import posterise, residual, studio

method, degradation, dataset = residual.METHOD, posterise.DEGRADATION, studio.DATASET
assert (method.network.__name__, method.view) == ("Residual", None)
assert method.miniature == {"width": 8, "input_size": 96}
assert (degradation.unit, degradation.lowest, degradation.highest) == ("bits lost from each channel", 0, 7)
assert degradation.degrade(np.uint8([255]), 5, None) == 224
assert (dataset.title, dataset.suffixes) == ("Studio", {".mp4"})
assert not dataset.recognise(Path())
Path("a-forged.mp4").touch()
listing = dataset.read(Path(), Path())
assert [(video.label, video.group, video.split) for video in listing.videos] == [(1, "a", "test")]
assert listing.drawable == ()
"""


@both_releases
def test_the_old_guides_examples_become_plugins_and_leave_no_patch(old, version):
    follow_old_guide(old, version)
    write(old, "cache/store/runs/one/seal.json", "{}")
    write(old, "models/__pycache__/residual.cpython-312.pyc", "")
    old.commit()
    settings, head = old.text("params.yaml"), old.run("git", "rev-parse", "HEAD")

    output = upgrade(old)
    assert "Every plug-in loads" in output and "detectors will be trained again" in output
    assert not names_in(old.folder) & {*OLD_CODE, PATCH}
    assert names_in(old.folder / "plugins") == {"README.md", "posterise.py", "residual.py", "studio.py"}
    assert "# the loader shrinks larger crops to this" in old.text("plugins/residual.py")
    assert (old.text("params.yaml"), old.text("cache/store/runs/one/seal.json")) == (settings, "{}")
    assert old.text("dvc.yaml") == (CHECKOUT / "dvc.yaml").read_text()
    assert old.run("git", "rev-parse", "HEAD") == head

    old.run("bash", "-c", re.search(r"git add .*", output)[0])
    assert all(line[1] == " " for line in old.run("git", "status", "--porcelain").splitlines())
    after = files(old)
    assert "nothing was changed" in upgrade(old) and files(old) == after
    old.run("python", "-c", USE_THE_EXAMPLES)


@both_releases
def test_other_edits_go_to_a_patch_that_restores_them_and_uncommitted_files_stay(old, version, tmp_path):
    released = old.copy(tmp_path / "released")
    follow_old_guide(old, version, table=True)
    replace(old, "pipeline/datasets/__init__.py", '"DFDC"', '"The challenge"')
    (old.folder / "pipeline/demo/takes.py").unlink()
    (old.folder / "stages/logo.bin").write_bytes(bytes(range(256)))
    (old.folder / "models/large.bin").write_bytes(bytes(2_000_000))
    old.commit()
    uncommitted = {"stages/train.py": "# mine\n", "pipeline/my notes é.txt": "no newline"}
    for name, text in (uncommitted | {"pipeline/.mypy_cache/ignored": "x"}).items():
        write(old, name, text)
    old.run("git", "add", "stages/train.py")  # the index alone does not keep a file
    before = files(old)

    output = upgrade(old)
    assert PATCH in output and "move it from the patch to a TABLE" in output
    kept = {name: content for name, content in files(old).items() if name.split("/")[0] in OLD_CODE}
    expected = [*uncommitted, "pipeline/.mypy_cache/ignored", "models/large.bin"]
    assert kept == {name: before[name] for name in expected} and all(name in output for name in expected)

    unedited = files(released)
    released.run("git", "apply", old.folder / PATCH)
    patched = files(released)
    whole = {*uncommitted, "pipeline/demo/takes.py", "stages/logo.bin", "pipeline/papers/spectranet.py"}
    changed = {name for name in {*unedited, *patched} if unedited.get(name) != patched.get(name)}
    assert changed == {*whole, "pipeline/datasets/__init__.py"}
    assert all(patched.get(name) == before.get(name) for name in whole)
    titles = released.text("pipeline/datasets/__init__.py")
    assert "The challenge" in titles and "Studio" not in titles


NETWORK = """
from torch import nn

import models.common.inputs
from models import layers
from pipeline.errors import InputError

from ..common.errors import WeightsError
from .sizes import WIDTH


def build(pretrained=False, depth=1):
    from ..layers import block

    assert block is layers.block and models.common.inputs
    return block(WIDTH, depth)
"""
TWINS = """
from .layers import block

def small(pretrained=False): return block(2, 1)
def large(pretrained=False): return block(9, 1)
"""


@pytest.mark.slow
def test_folders_helpers_and_shared_modules_move_with_their_detectors(old):
    write(old, "models/deep_net/network.py", NETWORK)
    write(old, "models/deep_net/sizes.py", "WIDTH = 5\n")
    write(old, "models/deep_net/table.csv", "1,2\n")
    write(old, "models/layers.py", "from torch.nn import Linear as block\n")
    write(old, "models/twins.py", TWINS)
    register(
        old,
        deep='"deep_net.network:build", "320", {"depth": 3}',
        small='"twins:small", "224", {}',
        large='"twins:large", "224", {}',
        thin_yolo='"yolov9_arc.baselines:yolov8n", "scene", {**_SMALL_BOXES, "width": 0.06}',
    )
    assert "Every plug-in loads" in upgrade(old)
    assert names_in(old.folder / "plugins") == {
        *("README.md", "deep", "small.py", "large.py", "thin_yolo.py", "_layers.py", "_twins.py")
    }
    assert old.text("plugins/deep/table.csv") == "1,2\n"
    assert old.text("models/twins.py") == TWINS and not (old.folder / PATCH).exists()
    show = (
        "from plugins import deep, small, large, thin_yolo\n"
        "print([m.METHOD.network(**m.METHOD.miniature).weight.numel() for m in (deep, small, large)])\n"
        "print(thin_yolo.METHOD.view, thin_yolo.METHOD.miniature)"
    )
    assert "[15, 2, 9]\nscene {'input_size': 160, 'width': 0.06}" in old.run("python", "-c", show)


def test_plugins_that_need_the_users_hand_are_moved_and_named(old):
    source = "from .strengths import Scale\n{}\nSCALE = Scale('x', 0, 1)\ndef degrade(*_):\n    {}\n"
    write(old, "pipeline/degradation/eager.py", source.format("from .strengths import KINDS", "pass"))
    write(old, "pipeline/degradation/lazy.py", source.format("", "from .images import degrade_one"))
    replace(old, "pipeline/degradation/kinds.py", "OWN: list[str] = []", 'OWN = ["eager"]\nOWN += ["lazy"]')
    old.commit()
    problems = upgrade(old).partition("These need your hand:")[2]
    assert "plugins/eager.py does not load" in problems
    assert re.search(r"plugins/lazy.py, line \d+ imports \S+\.degrade_one", problems)


@pytest.mark.slow
def test_an_addition_that_was_committed_with_an_upgrade_by_hand_is_moved_too(old, version):
    follow_old_guide(old, version)
    old.run("git", "add", "--all")
    old.run("git", "commit", "--amend", "--no-edit")
    assert "Every plug-in loads" in upgrade(old)
    assert "class Residual" in old.text("plugins/residual.py") and not (old.folder / PATCH).exists()


OWN_STAGES = """
  notes:  # for the thesis
    foreach: ${per_dataset}
    do:
      cmd: echo ${item} ${greeting}
  mine:
    cmd: python -m stages.mine

plots:
  - mine.csv
"""


@both_releases
def test_settings_own_stages_ignored_files_and_remotes_are_kept(old):
    replace(old, "params.yaml", "datasets: ", "Datasets: ")
    replace(old, "params.yaml", "  ffpp:\n  celebdf:\n", "  FFPP: /data/ff  # the big disk\n")
    replace(old, "params.yaml", "  learning_rate:\n", "  learning_rate: 1e-4\n")
    replace(old, "dvc.yaml", "\nplots:\n", OWN_STAGES)
    replace(old, "dvc.yaml", "vars:\n", "vars:\n  - greeting: hello\n")
    write(old, ".gitignore", old.text(".gitignore") + "/drafts")
    write(old, ".dvc/config", old.text(".dvc/config") + "['remote \"lab\"']\n    url = /mnt/lab\n")
    expected, comments = loaded(old, "params.yaml"), re.findall("#.*", old.text("params.yaml"))
    del expected["Datasets"]
    expected["datasets"] = {"ffpp": "/data/ff"} | dict.fromkeys(["celebdf", "dfdc", "wilddeepfake", "own"])

    assert re.findall(r"your stage (\w+)", upgrade(old)) == ["mine"]
    assert loaded(old, "params.yaml") == expected
    assert re.findall("#.*", old.text("params.yaml")) == comments
    stages, ours = loaded(old, "dvc.yaml"), YAML(typ="safe").load(CHECKOUT / "dvc.yaml")
    assert stages["plots"] == [*ours["plots"], "mine.csv"]
    assert stages["stages"].items() >= ours["stages"].items() and "# for the thesis" in old.text("dvc.yaml")
    assert {"mine", "notes@own", "frames@ffpp"} <= set(old.run("dvc", "stage", "list", "--name-only").split())
    assert not (old.folder / PATCH).exists()
    ignored = ["drafts", "cache/store", "results/report.html"]
    shown = ["results/tables/a.md", "results/metrics.json"]
    assert old.run("git", "check-ignore", *ignored, *shown).split() == ignored
    assert "/mnt/lab" in old.text(".dvc/config") and "hardlink,symlink,copy" in old.text(".dvc/config")


def test_an_uncommitted_edit_of_a_built_in_stage_is_saved_and_missing_datasets_are_listed(old):
    replace(old, "dvc.yaml", "python -m stages.train", "srun python -m stages.train")
    write(old, "params.yaml", "seed: 3\n")
    upgrade(old)
    assert "+      cmd: srun python -m stages.train" in old.text(PATCH)
    datasets = dict.fromkeys(["ffpp", "celebdf", "dfdc", "wilddeepfake", "own"])
    assert loaded(old, "params.yaml") == {"seed": 3, "datasets": datasets}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("plugins/studio.py", "mine", "plugins/studio.py is in the way"),
        ("plugins/studio/__init__.py", "mine", "plugins/studio is in the way"),
        ("plugins", "mine", "plugins is in the way"),
        ("models/residual.py", "def (", "models/residual.py, line 1"),
        ("models/__init__.py", "_REGISTRY = from_elsewhere()", "_REGISTRY cannot be read"),
        ("params.yaml", "datasets: [", "params.yaml cannot be read"),
    ],
)
def test_an_obstacle_is_named_before_anything_changes(old, version, name, text, message):
    follow_old_guide(old, version)
    write(old, name, text)
    before = files(old)
    assert message in upgrade(old, fails=True) and files(old) == before


def test_nothing_changes_while_a_stage_runs_or_without_the_history(old, tmp_path):
    before = files(old)
    with shared_lock(old.folder / "cache/store"):
        assert "A running stage" in upgrade(old, fails=True)
    old.run("git", "clone", "--depth=1", old.folder.as_uri(), tmp_path / "shallow")
    assert "git fetch --unshallow" in upgrade(Workspace(tmp_path / "shallow"), fails=True)
    shutil.rmtree(old.folder / ".git")
    assert "git" in upgrade(old, fails=True) and files(old) == before


def test_a_clone_of_fakeline_is_left_alone(old):
    write(old, "fakeline/__init__.py", "")
    before = files(old)
    assert "git pull" in upgrade(old) and files(old) == before


KILLED = """
import os, sys
from fakeline.cli import main
event, path = sys.argv.pop(1), sys.argv.pop(1)
def kill(name, arguments):
    if name == event and any(str(argument).endswith(path) for argument in arguments):
        os._exit(9)
sys.addaudithook(kill)
main()
"""


@pytest.mark.parametrize("moment", ["os.rename dvc.yaml", "os.remove pipeline/errors.py"])
def test_an_upgrade_that_was_killed_is_finished_by_the_next(old, version, tmp_path, moment):
    follow_old_guide(old, version, table=True)
    replace(old, "models/__init__.py", '"residual": _Entry', "# _Entry")  # so that no run needs torch
    old.commit()
    whole = old.copy(tmp_path / "whole")
    old.run("python", "-c", KILLED, *moment.split(), "upgrade", fails=True)
    output = upgrade(old)
    assert PATCH in output and "plugins/studio.py" in output
    upgrade(whole)
    assert files(old) == files(whole)


def weights(workspace):
    found = workspace.folder.glob("cache/train/*/*/weights.safetensors")
    return {file.parent.name: load_file(file) for file in found}


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.slow
@both_releases
def test_crops_are_kept_and_only_runs_that_change_are_trained_again(old, version, tmp_path, monkeypatch):
    settings = TINY | {
        # Since 0.2.0, FMSI has changed and SpectraNet has not.
        "tables": ["spectranet_t1", "fmsi_t4"] if version == "0.2.0" else ["fmsi_t4"],
        "compare": ["test_resnet"],
        "degrade.store": ["noise_2"],
    }
    old.set(settings)
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    with monkeypatch.context() as patched:
        patched.setenv("PYTHONPATH", str(tmp_path))
        assert all(work_done(old.run("dvc", "repro")))
    old.commit()
    before = weights(old)

    upgrade(old)
    assert "No problems" in old.run("fakeline", "verify")
    status = old.run("fakeline", "status")
    # WildDeepfake's faces are no longer aligned again, so its 12 videos are stored anew in both variants.
    redone = re.findall(r"^(\S+) .* crop ([1-9]\d*) of", status, re.MULTILINE)
    assert redone == [("align@wilddeepfake", "12"), ("degrade@wilddeepfake", "12")]
    assert work_done(old.run("dvc", "repro", "resample"))[0] == 24
    status = old.run("fakeline", "status")
    named = set(re.findall(r"^  (\S+-seed0)$", status, re.MULTILINE))
    assert work_done(old.run("dvc", "repro")) == (0, len(named))
    old.run("git", "add", "results/tables")
    if version == "0.3.0":
        assert not named and weights(old).keys() == before.keys()
        assert all(same(state, before[name]) for name, state in weights(old).items())
        return

    assert "fmsi went from version 1 to 2 (its attention is scaled" in status
    (fresh := Workspace(tmp_path / "fresh", settings)).run("dvc", "repro")
    expected = weights(fresh)
    assert {name for name in expected if not same(before[name], expected[name])} == named
    assert all(same(state, expected[name]) for name, state in weights(old).items())
    assert old.text("results/tables/fmsi_t4.md") == fresh.text("results/tables/fmsi_t4.md")
    # A part's file name holds the version of the exclusions under which it was written.
    kept, made = (each.table("shard/ffpp/index.parquet").drop(columns="shard") for each in (old, fresh))
    assert kept.equals(made)
