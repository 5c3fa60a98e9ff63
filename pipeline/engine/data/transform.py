"""Applying a method's `transform` to training samples, in the loader's threads."""

from collections.abc import Callable
from numbers import Real

import numpy as np

from ...core.errors import InputError
from ...shards.columns import LANDMARKS, TRANSFORMS
from ...shards.packing import read_contents
from ..methods import Face
from .samples import Samples


class SampleTransform:
    def __init__(
        self,
        transform: Callable[[Face, np.random.Generator], tuple[np.ndarray, float]],
        samples: Samples,
        seed: int,
    ) -> None:
        self.transform, self.seed, self.landmarks = transform, seed, landmarks_in_crops(samples)

    def apply(self, step: int, rows: np.ndarray, labels: np.ndarray, i: int, image: np.ndarray) -> np.ndarray:
        """Transform the `i`th image of a step, and write its new label into `labels`."""
        face = Face(image, float(labels[i]), self.landmarks[rows[i]].copy())
        match self.transform(face, np.random.default_rng([self.seed, step, i, 2])):
            case (np.ndarray() as result, label) if result.shape == image.shape and result.dtype == np.uint8:
                if isinstance(label, Real | np.bool_) and 0 <= float(label) <= 1:
                    labels[i] = label
                    return np.ascontiguousarray(result)
        raise InputError(
            f"A method's `transform` must return a uint8 {image.shape} image and a label from 0 to 1."
        )


def landmarks_in_crops(samples: Samples) -> np.ndarray:
    """Return each row's landmarks in the pixels of its crop, as N×5×2 float32."""
    landmarks = np.empty((len(samples), 5, 2), np.float32)
    rows = samples.rows["row"].to_numpy()
    for shard, positions in samples.rows.groupby("shard").indices.items():
        crops = read_contents(samples.folder / shard, ["crops"])["crops"].combine_chunks().flatten()
        points, matrix = (
            np.column_stack([crops.field(name).to_numpy()[rows[positions]] for name in names])
            for names in (LANDMARKS, TRANSFORMS[int(samples.view)])
        )
        matrix = matrix.reshape(-1, 2, 3)
        landmarks[positions] = points.reshape(-1, 5, 2) @ matrix[..., :2].mT + matrix[:, None, :, 2]
    return landmarks
