"""Real shards of small drawn images, and a network that can learn them in a second."""

import numpy as np
import pandas as pd
import torch
from torch import nn

from fakeline.pipeline.engine.data.samples import SCENE_BOX, Samples
from fakeline.pipeline.engine.devices.hardware import AUTOMATIC, Hardware
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.inference.predictor import Predictor
from fakeline.pipeline.plan.recipes import recipe_of
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.shards.part import encode_image, write_part
from fakeline.pipeline.shards.reader import ShardReader

CPU = Hardware(device="cpu")


def shipped_recipe(protocol, profile, model=None, pretrained=False):
    """What a plan gives the run when params.yaml changes nothing."""
    workspace = Workspace(Settings(profile=profile, datasets={"ffpp": "unread"}))
    return recipe_of(workspace, {"protocol": protocol, "model": model or protocol}, pretrained)


def store(folder, view, images, labels, **columns):
    """Two shards, so that rows must be looked up in the right one."""
    rows = pd.DataFrame({"label": labels, "frame": 0, **columns})
    rows["id"] = rows["group"] = [f"{folder.name}{i}" for i in rows.index]
    rows["shard"], rows["row"] = [f"{i % 2}.h5" for i in rows.index], rows.index // 2
    for shard, members in rows.groupby("shard"):
        files = [encode_image(images[i]) for i in members.index]
        write_part(folder / shard, {view: [len(file) for file in files]}, {view: files}, b"{}")
    return Samples(folder, view, rows)


def crops(folder, count, seed=0, side=24):
    """Noise, a little redder in the fakes."""
    labels = np.arange(count) % 3 == 0
    images = np.random.default_rng(seed).integers(0, 200, (count, side, side, 3), np.uint8)
    images[labels, ..., 0] += 40
    return store(folder, "224", images, labels.astype(int))


def scenes(folder, count, seed=0):
    """One rectangle on black: red if fake, green if real."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    corners = random.integers(20, 340, (count, 2))
    boxes = np.hstack([corners, corners + random.integers(160, 280, (count, 2))])
    images = np.zeros((count, 640, 640, 3), np.uint8)
    for image, label, (x0, y0, x1, y1) in zip(images, labels, boxes, strict=True):
        image[y0:y1, x0:x1, 1 - label] = 255
    return store(folder, "scene", images, labels, **dict(zip(SCENE_BOX, boxes.T, strict=True)))


class Tiny(nn.Module):
    def __init__(self, batch_norm=True, dropout=0.2):
        super().__init__()
        norm = nn.BatchNorm2d(8) if batch_norm else nn.Identity()
        self.features = nn.Sequential(nn.Conv2d(3, 8, 3, 2), norm, nn.ReLU())
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(8, 1))

    def forward(self, images):
        return self.head(self.features(images).mean((2, 3))).squeeze(1)

    def pretrained_parameters(self):
        return self.features.parameters()

    def compile_targets(self):
        yield self.head


class Cramped(Tiny):
    """Asks the allocator for more than any machine has, once it is given over five images."""

    def forward(self, images):
        logits = super().forward(images)
        torch.empty(2**60 if len(images) > 5 else 0, dtype=torch.uint8)
        return logits


def floats_of(samples, side=None):
    reader = ShardReader(samples.folder, samples.view)
    images = np.stack([reader.read(row.shard, row.row) for row in samples.rows.itertuples()])
    planes = torch.from_numpy(images).permute(0, 3, 1, 2)
    return (
        nn.functional.interpolate(planes, side, mode="bilinear", antialias=True) if side else planes
    ) / 255


def detect_boxes(network, samples, hardware=AUTOMATIC):
    return Predictor(network, Runtime(hardware, len(samples))).detections(samples)
