"""Four classical forgeries, each with its own artefact. Strengths are fixed relative to the face."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from ..faces.alignment import ARCFACE
from ..video.picture import shift
from .geometry import blend, face_to_image, oval, pixel_grid, pushes, sample, to_bytes, transform
from .portraits import Portrait

REACH = np.array([(0, 0.2), (1, 0.2), (0, 1.2), (1, 1.2)])  # no forgery goes beyond these face coordinates
GENERATED = 64  # pixels across a resampled face, as from the first face-swapping autoencoders
TEXTURE = 96


@dataclass(frozen=True)
class Region:
    """The part of a frame around one face."""

    pixels: np.ndarray  # H×W×3 float32 RGB in 0..255
    points: np.ndarray  # H×W×2: each pixel in face coordinates
    from_face: np.ndarray  # 3×3: face coordinates to pixels

    @property
    def face_size(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.from_face))))

    @property
    def inner_face(self) -> np.ndarray:
        return oval(self.points, (0.5, 0.66), (0.39, 0.44))

    @property
    def mouth(self) -> np.ndarray:
        return oval(self.points, (0.5, 0.85), (0.26, 0.17))


class Forger:
    """Forges the frames of one video, with the same donor, rhythm and texture throughout."""

    def __init__(self, donor: Portrait, rng: np.random.Generator) -> None:
        self.donor = donor
        self.phases = rng.uniform(0, 2 * np.pi, 3)
        self.texture = rng.standard_normal((TEXTURE, TEXTURE), np.float32)

    def forge(
        self, method: str, image: np.ndarray, landmarks: np.ndarray, seconds: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A forged copy of an H×W×3 uint8 RGB frame, and an H×W boolean mask of the forged region."""
        forged, mask = image.copy(), np.zeros(image.shape[:2], bool)
        from_face = face_to_image(landmarks)
        corners = transform(REACH, from_face)
        left, top = corners.min(0).clip(0).astype(int)
        right, bottom = np.ceil(corners.max(0)).clip(0, image.shape[1::-1]).astype(int)
        if min(right - left, bottom - top) < 4:
            return forged, mask
        window, from_face = np.s_[top:bottom, left:right], shift(-left, -top) @ from_face
        points = transform(pixel_grid(right - left, bottom - top), np.linalg.pinv(from_face))
        region = Region(image[window].astype(np.float32), points, from_face)
        pixels, weight = METHODS[method](self, region, seconds)
        forged[window], mask[window] = to_bytes(blend(region.pixels, pixels, weight)), weight > 0
        return forged, mask


def swap(forger: Forger, region: Region, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Blend in the donor's eyes, nose and cheeks, relit. Leaves a seam and mismatched noise."""
    # Narrower than the inner face, to keep the donor's ears out. The target's mouth goes on talking.
    weight = oval(region.points, (0.5, 0.56), (0.34, 0.3)) * (1 - region.mouth)
    donor = sample(forger.donor.image, transform(region.points, face_to_image(forger.donor.landmarks)))

    def local_mean(pixels: np.ndarray) -> np.ndarray:
        blur = partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=0.07 * region.face_size + 1)
        return blur(pixels * weight[..., None]) / (blur(weight)[..., None] + 1e-6) + 1

    def contrast(detail: np.ndarray) -> float:
        return float((np.abs(detail).mean(-1) * weight).sum()) + 1e-6

    light = local_mean(region.pixels)
    detail = donor / local_mean(donor.clip(0)) - 1
    return light * (1 + detail * (contrast(region.pixels / light - 1) / contrast(detail))), weight


def expression(forger: Forger, region: Region, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Warp the brows, smile and jaw. The interpolation stretches and smooths the noise."""
    brows, smile, jaw = np.sin(2 * np.pi * np.array([0.7, 0.9, 2.1]) * seconds + forger.phases)
    centres = np.array([(0.34, 0.36), (0.66, 0.36), ARCFACE[3], ARCFACE[4], (0.5, 0.93)])
    moves = 0.03 * np.array([(0, brows), (0, brows), (-smile, -smile), (smile, -smile), (0, jaw)])
    extent = region.inner_face
    source = region.points - extent[..., None] * pushes(region.points, centres, moves, 0.09)
    return sample(region.pixels, transform(source, region.from_face)), (extent > 0).astype(np.float32)


def resample(forger: Forger, region: Region, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Shrink the inner face to a generator's resolution (at most half) and back, losing high frequencies."""
    scale = min(GENERATED / max(region.face_size, 1), 0.5)
    height, width = region.pixels.shape[:2]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = cv2.resize(region.pixels, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_CUBIC), region.inner_face


def mouth(forger: Forger, region: Region, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Replace the mouth's fine detail with a texture that moves with the face, keeping its shape."""
    smooth = cv2.GaussianBlur(region.pixels, (0, 0), 0.01 * region.face_size + 0.1)
    grain = sample(forger.texture, region.points * TEXTURE)
    return smooth * (1 + 0.04 * grain[..., None]), region.mouth


# Each returns the region's new pixels, and the H×W weight in 0..1 with which they are blended in.
METHODS: dict[str, Callable[[Forger, Region, float], tuple[np.ndarray, np.ndarray]]] = {
    "swap": swap,
    "expression": expression,
    "resample": resample,
    "mouth": mouth,
}
