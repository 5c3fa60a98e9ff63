"""The images that a network trains on or scores."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...shards import columns

SCENE_BOX = list(columns.SCENE_BOX)  # pandas would read a tuple as one column's name


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows of the index of the shards in `folder`, in one view: "320", "224" or "scene".

    The rows need `id`, `frame`, `label` (fake = 1), `shard` and `row`, and for scenes the face's `SCENE_BOX`.
    """

    folder: Path
    view: str
    rows: pd.DataFrame
    change: Callable[[np.ndarray], np.ndarray] | None = None  # applied to each H×W×3 image as it is read

    def __len__(self) -> int:
        return len(self.rows)

    def fingerprint(self) -> int:
        """Return a hash of the frames and labels in order. It does not depend on where they are stored."""
        frames = self.rows[["id", "frame", "label"]].reset_index(drop=True)
        return int(pd.util.hash_pandas_object(frames).sum())

    @property
    def labels(self) -> np.ndarray:
        return self.rows["label"].to_numpy(np.int64)

    @property
    def boxes(self) -> np.ndarray:
        """N×4 float32 xyxy in the scene's pixels."""
        if self.view != columns.SCENE:
            raise InputError(f"A box detector needs the view scene, and was given the crops {self.view}.")
        return self.rows[SCENE_BOX].to_numpy(np.float32)
