"""RetinaFace's anchors and box decoding, for either of its networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from .detection import Face

ANCHOR_SIDES = {8: (16, 32), 16: (64, 128), 32: (256, 512)}  # by stride
MEAN_RGB = (123, 117, 104)
MIN_SCORE = 0.5
NMS_IOU = 0.4


@dataclass(frozen=True)
class RetinaFace:
    # Maps an H×W×3 uint8 RGB image, whose sides are multiples of 32, to per-anchor boxes, logits and
    # landmarks.
    network: Callable[[np.ndarray], Sequence[np.ndarray]]

    def detect(self, image: np.ndarray, smallest: int = 20) -> list[Face]:
        below, beside = -image.shape[0] % 32, -image.shape[1] % 32
        image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=MEAN_RGB)
        boxes, logits, landmarks = self.network(image)
        margins = logits[:, 1] - logits[:, 0]
        found = np.flatnonzero(margins > np.log(MIN_SCORE / (1 - MIN_SCORE)))
        scores = 1 / (1 + np.exp(-margins[found]))
        anchors = _anchors(*image.shape[:2])[found]
        centres, sides = anchors[:, :2], anchors[:, 2:]
        sizes = sides * np.exp(0.2 * boxes[found, 2:])
        corners = centres + 0.1 * sides * boxes[found, :2] - sizes / 2
        points = centres[:, None] + 0.1 * sides[:, None] * landmarks[found].reshape(-1, 5, 2)
        best = cv2.dnn.NMSBoxes(np.hstack([corners, sizes]).tolist(), scores.tolist(), 0, NMS_IOU)
        return [Face(float(scores[i]), np.append(corners[i], corners[i] + sizes[i]), points[i]) for i in best]


@lru_cache(maxsize=8)
def _anchors(height: int, width: int) -> np.ndarray:
    """Centre x, centre y and side of each anchor, in the order of the network's outputs."""
    levels = []
    for stride, sides in ANCHOR_SIDES.items():
        rows, columns = (np.arange(stride / 2, length, stride) for length in (height, width))
        y, x, side = np.meshgrid(rows, columns, sides, indexing="ij")
        levels.append(np.column_stack([x.ravel(), y.ravel(), side.ravel()]))
    return np.concatenate(levels)
