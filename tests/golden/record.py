"""Takes a few synthetic videos through the stages, and records what each step made of them.

Run as `python -m tests.golden.record FOLDER`, it writes `FOLDER/goldens.json`. A golden has an `exact` hash,
which holds on one kind of machine, and `values`, which hold roughly on all.
"""

import hashlib
import inspect
import os
import platform
import runpy
import sys
from collections import defaultdict
from contextlib import chdir
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from safetensors.torch import save_file

from fakeline import models
from fakeline.pipeline.core.files import digest, file_digest, read_json, write_json
from fakeline.pipeline.demo.generate import write_demo
from fakeline.pipeline.engine.weights import load_weights
from fakeline.pipeline.faces.choice import DetectorChoice
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.folder import extract
from fakeline.pipeline.sampling.masks import mask_centres
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.store import steps
from fakeline.pipeline.video.selection import Selection
from tests.support import SHARED

HERE = Path(__file__).parent
VIDEOS = HERE / "videos"
FACE_WEIGHTS = SHARED / "weights" / "mobilenet0.25_Final.pth"
DATASETS, KINDS = ["ffpp", "dfdc"], {"jpeg": 50, "blur": 2, "noise": 10, "downscale": 2, "exposure": -1}
SHORT = {"epochs": 2, "batch_size": 4, "images_per_epoch": 4, "learning_rate": 1e-4}
SETTINGS = {
    "profile": "demo",
    "tables": [
        *("famdnet_t4", "famdnet_f5", "famdnet_f6", "fmsi_t4", "fmsi_f3", "fmsi_f4"),
        *("yolov9_arc_t1", "yolov9_arc_t2", "spectranet_t1", "spectranet_f1", "robustness"),
    ],
    "compare": ["test_resnet"],
    "datasets": {name: str(VIDEOS / name) for name in DATASETS},
    "frames": {"stride": 3},
    "faces": {"detector": "retinaface", "weights": str(FACE_WEIGHTS) if FACE_WEIGHTS.exists() else None},
    "variants": {"lq": {"kind": "x264", "amount": 40}}
    | {k: {"kind": k, "amount": n} for k, n in KINDS.items()},
    "degrade": {"store": list(KINDS)},
    "model": {"drop_path": 0.2},
    "fmsi": {"mask_probability": 0.5},
    "spectranet": {"pretrained": "backbone"},
    "hardware": {"jobs": 1, "runs_per_device": 1, "device": "cpu", "preflight": False},
    # Between them, these use every schedule, optimiser and augmentation that a profile does.
    "train": {
        "famdnet": SHORT
        | {"schedule": "step", "rate_stages": 2, "rate_factor": 0.1, "jpeg_probability": 0.5},
        "fmsi": SHORT
        | {"degrade_probability": 0.5, "contrast": 0.2, "blur": 1, "exposure": 1, "downscale": 2, "noise": 5}
        | {"pretrained_rate_share": 0.1},
        "yolov9_arc": SHORT
        | {"optimiser": "sgd", "schedule": "linear", "accumulate": 2, "batch_size": 2, "ema_decay": 0.9}
        | {"mosaic_share": 0.5, "hue": 0.015, "saturation": 0.7, "value": 0.4, "scale": 0.5, "shift": 0.1},
        "spectranet": SHORT | {"epochs": 4, "schedule": "plateau", "rate_factor": 0.5},
    },
}
PLACE = ["key", "shard", "row"]  # where an image is stored, which is no result


class Goldens(defaultdict):
    def __init__(self):
        super().__init__(lambda: {"exact": "", "values": {}})

    def add(self, step, name, exact, *values):
        golden = self[step]
        golden["exact"] = digest(golden["exact"], name, exact)
        golden["values"][name] = " ".join(f"{value:.4g}" for value in values)


def machine():
    """What decides the last bits of a result, besides our code."""
    libraries = ("torch", "timm", "numpy", "av", "opencv-python-headless", "onnxruntime", "imagecodecs")
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = "model", "cache size", "flags", "Features", "CPU part"
    processor = sorted({line for line in lines if line.startswith(fields)})
    return digest(platform.machine(), os.cpu_count(), processor, [*map(version, libraries)])


def run_stages(folder, before_each=lambda stage: None):
    """In this process, and as if the code were as released: noise is seeded by a crop's key."""
    for name, step in steps.STEPS.items():
        steps.released()[name] = {"version": 1, "hash": step.hash}
    torch.manual_seed(0)
    (folder / "backbone").mkdir(parents=True)
    save_file(timm.create_model("test_efficientnet").state_dict(), folder / "backbone/model.safetensors")
    write_json(folder / "params.yaml", SETTINGS)
    commands = [["plan"], ["catalog"]]
    commands += [[s, name] for name in DATASETS for s in ("frames", "align", "degrade", "shard", "resample")]
    commands += [[s, name] for name in (*steps.NETWORKS[:-1], "extra") for s in ("train", "evaluate")]
    with chdir(folder):
        for sys.argv in commands:
            before_each(sys.argv[0])
            runpy.run_module(f"fakeline.stages.{sys.argv[0]}", run_name="__main__")


def add_crops(goldens, folder):
    for name in DATASETS:
        shards = folder / "cache/shard" / name
        index, reader = pd.read_parquet(shards / "index.parquet"), ShardReader(shards, "224")
        for variant, rows in index.groupby("variant"):
            first = reader.read(*rows.iloc[0][["shard", "row"]])
            exact = _hash(rows.drop(columns=[*PLACE, "trainable", "masked", "unclear"]))
            detail = np.abs(np.diff(first.astype(int), axis=0)).mean()
            values = len(rows), rows["nose_x"].mean(), rows["eye_l_y"].mean(), first.mean(), detail
            goldens.add("degrade" if variant in KINDS else "crop", f"{name} {variant}", exact, *values)
    settings = CropSettings(Selection(2, 2), DetectorChoice("mtcnn"))
    odd = extract(VIDEOS / "odd", folder / "odd", settings, 1).index
    goldens.add("crop", "extract", _hash(odd.drop(columns=PLACE)), len(odd), odd["nose_x"].mean())


def add_samples(goldens, folder):
    for file in sorted(folder.glob("cache/resample/*/*.parquet")):
        rows = pd.read_parquet(file, columns=["id", "variant", "frame", "track", "label"])
        goldens.add("sample", f"{file.parent.name} {file.stem}", _hash(rows), len(rows), rows["frame"].sum())
    centres = mask_centres(VIDEOS / "mask.mp4")
    goldens.add("masks", "centres", centres, *np.ravel(centres))


def add_runs(goldens, folder):
    for file in sorted(folder.glob("cache/train/*/*/weights.safetensors")):
        (state, about), curves = load_weights(file), pd.read_csv(file.with_name("curves.csv"))
        exact = _hash(curves), _hash(*(state[name].numpy() for name in sorted(state)))
        goldens.add(_family(about["model"]), about["name"], exact, *curves["train_loss"], *curves["val_loss"])
    for model in (*models.names(), "resnet18"):  # at full size, which no run above has
        with torch.device("meta"):
            shapes = [list(tensor.shape) for tensor in models.create(model).state_dict().values()]
        module, _, builder = models.builder(model).partition(":")
        options = inspect.signature(getattr(import_module(f"fakeline.models.{module}"), builder)).parameters
        defaults = {name: repr(option.default) for name, option in options.items()}
        goldens.add(_family(model), model, [shapes, defaults], sum(map(np.prod, shapes)))


def add_scores(goldens, folder):
    for run in sorted(folder.glob("cache/evaluate/*/*")):
        tables = [
            pd.read_parquet(f).drop(columns="key", errors="ignore") for f in sorted(run.glob("*.parquet"))
        ]
        arrays = [array for file in sorted(run.glob("*.npz")) for _, array in sorted(np.load(file).items())]
        costs = [read_json(file)["gflops"] for file in run.glob("cost.json")]
        scores = pd.concat(table["score"] for table in tables if "id" in table)
        step = f"score {'baselines' if run.parent.name == 'extra' else run.parent.name}"
        goldens.add(step, run.name, [_hash(*tables, *arrays), costs], len(scores), scores.mean(), *costs)


def add_demo(goldens, folder):
    write_demo(folder / "demo", people=6, frames=2)
    files = sorted(file for file in (folder / "demo").rglob("*") if file.is_file())
    goldens.add("demo", "files", [*map(file_digest, files)], len(files))


def _family(model):
    return models.code_entry(model).removeprefix("models/")


def _hash(*contents):
    parts = (c.to_csv(index=False).encode() if isinstance(c, pd.DataFrame) else c.tobytes() for c in contents)
    return hashlib.sha256(b"".join(parts)).hexdigest()


def record(folder, before_each=lambda stage: None):
    run_stages(folder, before_each)
    before_each("")
    goldens = Goldens()
    for add in (add_crops, add_samples, add_runs, add_scores, add_demo):
        add(goldens, folder)
    write_json(folder / "goldens.json", {"machine": machine(), "steps": goldens})


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute())
