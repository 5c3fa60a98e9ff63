"""Running the detector on a small window around a known face, or on the whole picture."""

from itertools import product

import numpy as np

from ..core.guard import reset_stall_timer
from ..video.picture import Picture, letterbox, scaling, shift
from .detection import Detector, Face

WINDOW = 160  # pixels across a window, of which the face takes half
SEARCH = 640  # a whole picture is shrunk to this long side for the search,
MOST_SHRINK = 3  # but by no more than this factor, so that faces of 70 px are still found
EASY = 30  # pixels, after shrinking: a search finds a face of this size
ZOOM = 1.5  # of a close search
TILE, SEAM = 1920, 160  # pixels across its tiles, and across their overlap


def look_near(detector: Detector, picture: Picture, known: Face) -> Face | None:
    """Find the face at about the place and size of `known`. All stored landmarks come from this search."""
    scale = WINDOW / (2 * known.size)
    matrix = shift(WINDOW / 2, WINDOW / 2) @ np.diag([scale, scale, 1]) @ shift(*-known.centre)
    faces = _look(detector, picture, matrix, (WINDOW, WINDOW), smallest=WINDOW // 4)
    near = [face for face in faces if face.overlap(known) > 0.3 and 0.5 < face.size / known.size < 2]
    return min(near, key=lambda face: np.hypot(*(face.centre - known.centre)), default=None)


def search(detector: Detector, picture: Picture, side: int = SEARCH) -> list[Face]:
    scale = _scale(picture, side)
    size = (max(round(picture.width * scale), 1), max(round(picture.height * scale), 1))
    return _look(detector, picture, scaling(scale, scale), size)


def _scale(picture: Picture, side: int) -> float:
    return min(1, max(side / max(picture.width, picture.height), 1 / MOST_SHRINK))


def search_harder(detector: Detector, picture: Picture) -> list[Face]:
    """Look for what `search` misses: a face that fills the picture, or one too small to survive shrinking."""
    faces = search_filling(detector, picture)
    if max(picture.width, picture.height) > 1.5 * SEARCH:
        faces += search(detector, picture, 3 * SEARCH)
    return faces


def search_filling(detector: Detector, picture: Picture) -> list[Face]:
    """Look for a face that fills much of the picture."""
    framed = shift(WINDOW / 4, WINDOW / 4) @ letterbox(
        picture.width, picture.height, (WINDOW // 2, WINDOW // 2)
    )
    return _look(detector, picture, framed, (WINDOW, WINDOW), smallest=WINDOW // 4)


def search_closely(detector: Detector, picture: Picture) -> list[Face]:
    """Look for faces too small for the other searches, tile by tile. It is slow: the picture is enlarged."""
    width, height = (round(side * ZOOM) for side in (picture.width, picture.height))
    faces = []
    for top, left in product(*(range(0, max(side - SEAM, 1), TILE - SEAM) for side in (height, width))):
        reset_stall_timer()
        size = min(TILE, width - left), min(TILE, height - top)
        faces += _look(detector, picture, shift(-left, -top) @ scaling(ZOOM, ZOOM), size)
    long = max(picture.width, picture.height)
    largest = EASY / _scale(picture, 3 * SEARCH if long > 1.5 * SEARCH else SEARCH)
    return sorted((face for face in faces if face.size < largest), key=lambda face: -face.score)


def _look(
    detector: Detector, picture: Picture, matrix: np.ndarray, size: tuple[int, int], smallest: int = 20
) -> list[Face]:
    back = np.linalg.inv(matrix)
    return [face.moved(back) for face in detector.detect(picture.glance(matrix, size), smallest)]
