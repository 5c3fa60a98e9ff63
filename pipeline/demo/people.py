"""Many people from two portraits: each is mirrored or not, reshaped, recoloured and dressed differently."""

import cv2
import numpy as np

from ..faces.alignment import ARCFACE, fit_similarity
from ..video.picture import Picture, shift
from .geometry import blend, face_to_image, oval, pixel_grid, pushes, sample, to_bytes, transform
from .portraits import Portrait, load_portrait

FACE = 144  # pixels across the unit square of face coordinates
CANVAS = (4 * FACE, 4 * FACE)
# Where a face is reshaped, in face coordinates: the landmarks, cheeks, jaw, chin and hair.
HANDLES = np.vstack(
    [ARCFACE, [(0.15, 0.65), (0.85, 0.65), (0.25, 1.0), (0.75, 1.0), (0.5, 1.15), (0.15, 0), (0.85, 0)]]
)
TWINS = [1, 0, 2, 4, 3, 6, 5, 8, 7, 9, 11, 10]  # each handle's mirror image


def invent_person(which: int, rng: np.random.Generator) -> Portrait:
    """A new person on a canvas of the size `CANVAS`, made from the portrait `which`."""
    portrait = load_portrait(which)
    image, alpha, landmarks = to_bytes(portrait.image), portrait.alpha, portrait.landmarks
    if rng.random() < 0.5:
        image, alpha = cv2.flip(image, 1), cv2.flip(alpha, 1)
        landmarks = (landmarks * [-1, 1] + [image.shape[1] - 1, 0])[TWINS[:5]]
    stretch = np.diag([*rng.uniform(0.92, 1.08, 2), 1])
    matrix = shift(1.5 * FACE, FACE) @ stretch @ fit_similarity(landmarks, ARCFACE * FACE)
    image = Picture.from_rgb(image).warp(matrix, CANVAS).astype(np.float32)
    alpha, landmarks = cv2.warpAffine(alpha, matrix[:2], CANVAS), transform(landmarks, matrix)

    grid, to_canvas = pixel_grid(*CANVAS), face_to_image(landmarks)
    image = _recolour(image, transform(grid, np.linalg.inv(to_canvas)), rng)
    moves = rng.uniform(-0.025, 0.025, HANDLES.shape) * FACE
    moves[5:] *= 2
    moves = 0.6 * moves + 0.5 * moves[TWINS] * [-1, 1]  # faces are nearly symmetric
    shape = transform(HANDLES, to_canvas), moves, 0.15 * FACE
    moved = landmarks
    for _ in range(5):  # the warp is a backward map, so iterate to find where the landmarks go
        moved = landmarks + pushes(moved, *shape)
    source = grid - pushes(grid, *shape)
    return Portrait(sample(image, source), sample(alpha, source), moved)


def _recolour(image: np.ndarray, face_points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    gamma = rng.uniform(0.85, 1.6)
    image = 255 * rng.uniform(0.75, 1) * (image / 255) ** rng.normal(gamma, 0.04, 3).astype(np.float32)
    grey = image.mean(-1, keepdims=True)
    image = grey + (image - grey) * (
        rng.uniform(0.8, 1.1) / gamma**0.7
    )  # darkening has raised the saturation
    hair = image * (rng.uniform(0.35, 1.2) * rng.uniform(0.9, 1.1, 3)).astype(np.float32)
    clothes = image[..., rng.permutation(3)] * rng.uniform(0.4, 1) + rng.uniform(0, 45, 3).astype(np.float32)
    outside = blend(hair, clothes, (4 * (face_points[..., 1] - 1)).clip(0, 1))
    return blend(outside, image, oval(face_points, (0.5, 0.8), (0.72, 0.85)))
