from collections import Counter

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.plan.params import load_settings
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.protocols.papers import PAPERS
from tests.support import CHECKOUT

CLEAN = (
    "profile: demo\nfaces:\n  detector: retinaface\ntables: [famdnet_t5]\ntrain: {learning_rate: 0.0001}\n"
)


@pytest.fixture
def load(tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "params.yaml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "params.yaml")

    return run


def keys(value, prefix=""):
    if not isinstance(value, dict):
        return {prefix}
    return {key for name, item in value.items() for key in keys(item, f"{prefix}.{name}")}


def test_params_yaml_lists_every_setting_at_its_default():
    from ruamel.yaml import YAML

    shipped = load_settings(CHECKOUT / "params.yaml")
    named = {"frames": set(shipped.datasets), "train": set(PAPERS)}
    assert shipped.model_dump(exclude=named) == Settings(variants=shipped.variants).model_dump()
    assert not any(getattr(shipped, key).named(name) for key in named for name in named[key])
    written = keys(YAML().load(CHECKOUT / "params.yaml"))
    assert keys(shipped.model_dump(exclude=named | {"datasets": True})) <= written  # `-S` needs each listed
    kinds = Counter(variant.kind for variant in shipped.variants.values())
    assert kinds == {"x264": 1} | dict.fromkeys(("jpeg", "blur", "noise", "downscale", "exposure"), 5)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.upper(), "utf-8"),
        (CLEAN.replace("\n", "  \n\n"), "utf-8"),
        (CLEAN.replace("0.0001", "1e-4").replace("[famdnet_t5]", "famdnet_t5"), "utf-8"),
        (CLEAN + "datasets:\nmodel: {n_filters: '4'}\ntrain_on: ''\n", "utf-8"),
    ],
)
def test_ways_of_saving_give_the_same_settings(load, text, encoding):
    assert load(text, encoding) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: {n_filter: 6}", "model.n_filter is not a setting. Did you mean n_filters"),
        ("frames: {ffpp: {strid: 6}}", "Did you mean stride"),
        ("datasets: {my data: x}", "the name 'my data' may have only letters"),
        ("datasets: {Stride: x}", "has another meaning"),
        ("datasets: {mine: x, Mine: y}", "mine is set twice"),
        ("datasets: {}", "none is listed"),
        ("train: {epoch: 3}", "train.epoch is not a setting. Did you mean epochs"),
        ("train: {mine: {lr: 0.1}}", "Did you mean learning_rate"),
        ("train: {fmsi: 3}", "train.fmsi is 3: expected lines"),
        ("model: {n_filters: 0}", "model.n_filters is 0"),
        ("train: {batch_size: 1000000000}", "train.batch_size is 1000000000"),
        ("hardware: {jobs: 100000}", "hardware.jobs is 100000"),
        ("hardware: {stall_seconds: .inf}", "hardware.stall_seconds is inf"),
        ("frames: {stride: true}", "frames.stride is true or false"),
        ("fmsi: {sfa_blocks: [2, true]}", "fmsi.sfa_blocks is true or false"),
        ("variants: {lq: {kind: x264, amount: false}}", "variants.lq.amount is true or false"),
        ("tables: []", "tables is empty"),
        ("profile: fast", "'demo', 'quick' or 'paper'"),
        ("splits:\n  val: 0,15", "splits.val is '0,15'"),
        ("splits: {val: 0.5, test: 0.5}", "leave nothing to train on"),
        ("train: {fmsi: {weight_decy: 0}}", "Did you mean weight_decay"),
        ("train: {yolov9_arc: {momentum: 1.5}}", "train.yolov9_arc.momentum is 1.5"),
        ("degrade: {store: [jpg_3]}", "degrade.store names jpg_3"),
        ("seed: 1\nSeed: 2", "seed is set twice"),
        ("My settings\nseed: 1", "line 2"),
        ('datasets: {own: "D:\\my data"}', "line 1"),
    ],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_every_whole_number_has_an_upper_bound():
    def unbounded(schema, name=""):
        if isinstance(schema, dict) and schema.get("type") == "integer":
            return [name] * schema.keys().isdisjoint({"maximum", "exclusiveMaximum"})
        parts = (
            schema.items()
            if isinstance(schema, dict)
            else enumerate(schema)
            if isinstance(schema, list)
            else ()
        )
        return [found for key, part in parts for found in unbounded(part, f"{name}.{key}")]

    assert unbounded(Settings.model_json_schema()) == []
