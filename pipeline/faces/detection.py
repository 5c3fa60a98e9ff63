"""What every face detector returns."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Face:
    score: float
    box: np.ndarray  # x0, y0, x1, y1
    landmarks: np.ndarray  # 5×2: eyes, nose tip, mouth corners; left before right as seen in the image

    @property
    def centre(self) -> np.ndarray:
        return (self.box[:2] + self.box[2:]) / 2

    @property
    def size(self) -> float:
        return float(max(self.box[2:] - self.box[:2]))

    def moved(self, matrix: np.ndarray) -> "Face":
        """Return the face transformed by a 3×3 matrix that only scales and shifts."""
        scale, offset = matrix.diagonal()[:2], matrix[:2, 2]
        return Face(
            self.score, (self.box.reshape(2, 2) * scale + offset).ravel(), self.landmarks * scale + offset
        )

    def turned(self, matrix: np.ndarray) -> "Face":
        """Return the face transformed by a 3×3 matrix that only rotates and shifts. Its box stays level."""
        rotation, offset = matrix[:2, :2], matrix[:2, 2]
        centre, half = rotation @ self.centre + offset, rotation**2 @ (self.box[2:] - self.box[:2]) / 2
        return Face(self.score, np.append(centre - half, centre + half), self.landmarks @ rotation.T + offset)

    def overlap(self, other: "Face") -> float:
        """Return the boxes' intersection as a share of the smaller box."""
        sides = np.minimum(self.box[2:], other.box[2:]) - np.maximum(self.box[:2], other.box[:2])
        smaller = min((face.box[2:] - face.box[:2]).prod() for face in (self, other))
        return float(sides.clip(0).prod() / max(smaller, 1e-6))


class Detector(Protocol):
    def detect(self, image: np.ndarray, smallest: int = 20) -> list[Face]:
        """The faces in an H×W×3 uint8 RGB image, best first. Any under `smallest` px may be left out."""
