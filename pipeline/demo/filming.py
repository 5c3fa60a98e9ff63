"""Filming a synthetic person: a background, lighting, movement and sensor noise."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..faces.alignment import ARCFACE
from ..video.picture import shift
from .geometry import blend, face_to_image, pixel_grid, pushes, sample, to_bytes, transform
from .people import FACE
from .portraits import Portrait

RATE = 25


@dataclass(frozen=True)
class Set:
    size: tuple[int, int] = (320, 240)  # width and height
    exposure: float = 1.0


@dataclass(frozen=True)
class Frame:
    image: np.ndarray  # H×W×3 uint8 RGB
    landmarks: np.ndarray  # 5×2, of the first person


def film(people: list[Portrait], frames: int, place: Set, rng: np.random.Generator) -> list[Frame]:
    """Render a clip of the people side by side, swaying and talking."""
    width, height = place.size
    grid = pixel_grid(width, height)
    background = _background(place.size, rng)
    light = 1 + ((grid / place.size - 0.5) @ rng.uniform(-0.6, 0.6, 2))[..., None]
    light = (light * rng.uniform(0.94, 1.06, 3) * place.exposure).astype(np.float32)
    noise = rng.uniform(1.5, 4)
    acts = [_act(person, (n + 0.5) / len(people), place.size, frames, rng) for n, person in enumerate(people)]
    shot = []
    for number in range(frames):
        image = background
        for person, act in zip(people[::-1], acts[::-1], strict=True):
            matrix, jaw = act[number]
            points = transform(grid, np.linalg.inv(matrix))
            chin = transform(np.array([[0.5, 1.0]]), face_to_image(person.landmarks))
            points -= pushes(points, chin, np.array([[0, jaw]]), 0.14 * FACE)
            image = blend(
                image, sample(person.image, points), sample(person.alpha, points, cv2.BORDER_CONSTANT)
            )
        image = image * light + noise * rng.standard_normal(image.shape, np.float32)
        shot.append(Frame(to_bytes(image), transform(people[0].landmarks, acts[0][number][0])))
    return shot


def _act(
    person: Portrait, across: float, size: tuple[int, int], frames: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, float]]:
    """For each frame, the matrix from the person's canvas to the frame, and how far the jaw drops."""
    # x, y, tilt, zoom, turn and jaw each swing about a resting value at a pace of their own.
    rest = rng.uniform(-1, 1, 6) * [0.03, 0.03, 6, 0.1, 0.03, 0]
    reach = rng.uniform(0.4, 1, 6) * [0.035, 0.02, 5, 0.04, 0.05, 0.03 * FACE]
    hertz = rng.uniform(0.5, 1.2, 6) * [1, 1, 1, 1, 1, 3]
    swings = rest + reach * np.sin(2 * np.pi * (hertz * np.arange(frames)[:, None] / RATE + rng.random(6)))
    centre = transform(ARCFACE[2], face_to_image(person.landmarks))
    poses = []
    for x, y, tilt, zoom, turn, jaw in swings.tolist():
        turned = np.vstack([cv2.getRotationMatrix2D((0, 0), tilt, 0.85 + zoom), [0, 0, 1]]) @ np.diag(
            [1 + turn, 1, 1]
        )
        position = shift((across + x) * size[0], size[1] - 115 + y * size[1])
        poses.append((position @ turned @ shift(*-centre), jaw))
    return poses


def _background(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Draw a blurred wall with furniture."""
    wall = rng.uniform(60, 200) + rng.normal(0, 20, 3) + rng.normal(0, 20, (3, 3, 1))
    image = cv2.resize(wall.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    for _ in range(rng.integers(3, 9)):
        x, y, width, height = (rng.random(4) * [*size, size[0] / 3, size[1] / 2]).astype(int)
        image[y : y + height, x : x + width] = rng.uniform(30, 220) + rng.normal(0, 25, 3)
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(1, 3))
