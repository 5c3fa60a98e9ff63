"""Drawn images for timing networks, which need no video."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from fakeline.pipeline.engine.data.samples import SCENE_BOX, Samples
from fakeline.pipeline.shards.columns import SCENE_SIZE
from fakeline.pipeline.shards.part import encode_image, write_part

from . import plain_loop


def draw_samples(folder: Path, view: str, count: int) -> Samples:
    """A red or green rectangle on smooth, grainy colour, as a shard and as PNG files."""
    side = SCENE_SIZE if view == "scene" else int(view)
    random = np.random.default_rng(0)
    corners = random.integers(side // 2, size=(count, 2))
    boxes = np.hstack([corners, corners + random.integers(side // 4, side // 2, (count, 2))])
    files = []
    for row, (x0, y0, x1, y1) in enumerate(boxes):
        image = cv2.resize(random.integers(60, 160, (8, 8, 3), np.uint8), (side, side))
        image += random.integers(6, size=image.shape, dtype=np.uint8)
        image[y0:y1, x0:x1, row % 2] += 80
        cv2.imwrite(str(plain_loop.png_path(folder, row)), image[..., ::-1])
        files.append(encode_image(image))
    write_part(folder / "0.h5", {view: [len(file) for file in files]}, {view: files}, b"{}")
    rows = pd.DataFrame(boxes, columns=SCENE_BOX).reset_index(names="row")
    return Samples(
        folder, view, rows.assign(id="drawn", frame=rows["row"], label=rows["row"] % 2, shard="0.h5")
    )


def repeated(samples: Samples, count: int) -> Samples:
    return replace(samples, rows=samples.rows.iloc[np.arange(count) % len(samples)])
