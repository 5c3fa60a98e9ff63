import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest
import torch

from fakeline import models
from tests.models.support import EVERY_NETWORK, count, shapes_only, small

ROOT = Path(models.__file__).parents[2]


def test_planning_a_run_does_not_import_torch():
    script = """
import sys
from fakeline import models
for name in [*models.names(), "resnet18"]:
    models.code_entry(name), models.view(name), models.miniature(name)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@pytest.mark.parametrize("name", EVERY_NETWORK)
def test_a_network_builds_on_its_own_folder_and_the_common_one(name):
    folders = "models/common", models.code_entry(name)
    packages = tuple(f"fakeline.{folder.replace('/', '.')}." for folder in folders)
    assert type(small(name)).__module__.startswith(packages)
    for package in packages:
        for file in ROOT.joinpath(*package.split(".")).glob("*.py"):
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.level:
                    imported = resolve_name("." * node.level + (node.module or ""), package[:-1])
                    assert f"{imported}.".startswith(packages), file


def test_views_follow_the_papers():
    names = ["famdnet", "fmsi", "spectranet", "yolov9_arc", "legacy_xception"]
    assert [models.view(name) for name in names] == ["320", "224", "224", "scene", "224"]
    assert [shapes_only(name).input_size for name in names] == [320, 224, 224, 640, 224]


def test_changing_a_miniatures_options_does_not_change_the_next():
    models.miniature("fmsi")["sfa_blocks"].append(99)
    assert 99 not in models.miniature("fmsi")["sfa_blocks"]


@pytest.mark.parametrize(("typo", "meant"), [("FAMDNet", "famdnet"), ("resnet_18", "resnet18")])
def test_an_unknown_name_suggests_close_ones(typo, meant):
    with pytest.raises(ValueError, match=f"Did you mean.* {meant}[,?]"):
        small(typo)


@pytest.mark.parametrize(
    ("name", "option", "value", "message"),
    [
        ("famdnet", "n_filters", 0, "n_filters=0"),
        ("famdnet", "n_filters", 2.5, "n_filters=2.5"),
        ("famdnet", "n_filter", 4, "n_filter=4"),
        ("famdnet", "simam", "false", "simam='false'"),
        ("famdnet", "streams", "colour", "'rgb'"),
        ("famdnet", "input_size", 100, "multiple of 32"),
        ("famdnet", "backbone", "legacy_xception", "efficientnet family"),
        ("famdnet", "backbone", "efficientnet_b44", "efficientnet_b4"),
        ("famdnet", "backbone", "efficientnet_b4.wrong", "efficientnet_b4.ra2_in1k"),
        ("fmsi", "mask_ratio", 30, "mask_ratio=30"),
        ("fmsi", "sfa_blocks", [3], "from 1 to 2"),
        ("fmsi", "sfa_blocks", [], "from 1 to 2"),
        ("fmsi", "backbone", "resnet18", "vision_transformer family"),
        ("spectranet", "dropout", float("nan"), "dropout=nan"),
        ("yolov8", "width", -1, "width=-1"),
        ("yolov3", "backbone", "test_vit", "strides"),
    ],
)
def test_a_bad_option_is_named(name, option, value, message):
    with pytest.raises(ValueError, match=message):
        small(name, **{option: value})


@pytest.mark.parametrize("name", ["resnet18", "mobilenetv3_small_050", "test_vit", "test_convnext.r160_in1k"])
def test_timm_classifiers_of_different_families_give_one_logit(name):
    assert models.create(name, input_size=64)(torch.rand(2, 3, 80, 80)).shape == (2,)


def test_a_timm_name_builds_that_network():
    assert count(shapes_only("resnet18")) == 11_689_512 - 999 * 513  # torchvision's count, less 999 classes
