"""A second look at videos that gave no face or a doubtful one: it may be turned, very dark or very small."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import cv2
import numpy as np

from ..video.picture import Picture, shift
from .alignment import tilt
from .detection import Detector, Face
from .search import SEARCH, look_near, search, search_closely, search_filling, search_harder
from .subjects import MOST_TILT, SURE
from .tracking import TrackedFrame, track_faces

SHADOW = 48  # of 255: a face that is darker than this is brightened for the detector
ANGLES = range(0, 360, 45)
CONVINCING = 0.95  # the score that a face needs at a second look, since so many tries find false ones
QUICK = 384  # the longer side of a quick search
CANDIDATES = 3  # places in a frame that are tried at every angle


@dataclass(frozen=True)
class Aid:
    """How frames are shown to the detector. The crops are still cut from the frames as they are."""

    degrees: int = 0  # clockwise
    brighten: bool = False
    small: bool = False

    def track(self, pictures: Iterable[tuple[int, Picture]], detector: Detector) -> Iterator[TrackedFrame]:
        """Like `track_faces`, with all coordinates in the pictures as given."""
        given: dict[int, Picture] = {}

        def turned() -> Iterator[tuple[int, Picture]]:
            for number, picture in pictures:
                given[number] = picture
                yield number, picture.turned(self.degrees)

        detector = Brightened(detector) if self.brighten else detector
        for frame in track_faces(turned(), detector, _search_all_sizes if self.small else search_harder):
            picture = given.pop(frame.number)
            back = np.linalg.inv(picture.turning(self.degrees)[0])
            yield TrackedFrame(frame.number, picture, {n: f.turned(back) for n, f in frame.faces.items()})


@dataclass(frozen=True)
class Brightened:
    """A detector that also looks into the shadows, unless it is sure of a face without."""

    detector: Detector

    def detect(self, image: np.ndarray, smallest: int = 20) -> list[Face]:
        faces = self.detector.detect(image, smallest)
        levels = image[::4, ::4].max(2)
        shadows = levels[levels < SHADOW]
        if (faces and faces[0].score >= SURE) or not shadows.any():
            return faces
        bright = cv2.convertScaleAbs(image, alpha=200 / max(np.percentile(shadows, 95), 1))
        best: list[Face] = []
        for face in sorted(faces + self.detector.detect(bright, smallest), key=lambda face: -face.score):
            if all(face.overlap(other) < 0.5 for other in best):
                best.append(face)
        return best


def aid_for_doubtful(detector: Detector, seen: Sequence[tuple[Picture, Face]]) -> Aid | None:
    """Return what shows these sightings of a face clearly better, if anything does."""
    aid = Aid(brighten=all(_is_dark(picture, face) for picture, face in seen))
    degrees, _ = _best_angle(Brightened(detector) if aid.brighten else detector, seen)
    return replace(aid, degrees=degrees) if degrees or aid.brighten else None


def aid_for_faceless(detector: Detector, pictures: Sequence[Picture]) -> Aid | None:
    """Return what shows a face in one of these pictures, if anything does. The first gets most care."""
    for number, picture in enumerate(pictures):
        for face, small in _candidates(detector, picture, closely=not number):
            dark = _is_dark(picture, face)
            degrees, score = _best_angle(Brightened(detector) if dark else detector, [(picture, face)])
            if score >= CONVINCING and (degrees or dark or small):
                return Aid(degrees, dark, small)
    return None


def _candidates(detector: Detector, picture: Picture, closely: bool) -> Iterator[tuple[Face, bool]]:
    """Yield what may be faces, from the cheapest search on, and whether it took a close search."""
    bright = Brightened(detector)
    dark = _is_dark(picture, Face(0, np.array([0, 0, picture.width, picture.height]), np.empty(0)))
    for degrees in (0, 90, 180, 270) if closely or dark else (90, 180, 270):  # upright was tried already
        turned, back = picture.turned(degrees), np.linalg.inv(picture.turning(degrees)[0])
        looking = bright if dark or not degrees else detector
        for face in (
            search(looking, turned, SEARCH if closely else QUICK) or search_filling(looking, turned)
        )[:CANDIDATES]:
            yield face.turned(back), False
    if closely:
        for face in search_closely(bright if dark else detector, picture)[:CANDIDATES]:
            yield face, True


def _best_angle(detector: Detector, seen: Sequence[tuple[Picture, Face]]) -> tuple[int, float]:
    """Return the turn that makes the faces upright, and their mean score then. In doubt it is 0."""
    scores, tilts = {}, {}
    for degrees in ANGLES:
        found = [
            look_near(detector, picture.turned(degrees), face.turned(picture.turning(degrees)[0]))
            for picture, face in seen
        ]
        scores[degrees] = fmean(face.score if face else 0 for face in found)
        tilts[degrees] = fmean(abs(tilt(face.landmarks)) if face else 180 for face in found)
    upright = [d for d in ANGLES if scores[d] >= CONVINCING and tilts[d] <= MOST_TILT]
    # The detector is about as sure of a slightly tilted face, and most cameras are off by quarter turns.
    best = min(upright, key=lambda d: (1 - scores[d]) * (4 if d % 90 else 1), default=0)
    tilted = tilts[0] > MOST_TILT
    clearly = 1 - scores[best] < (1 - scores[0]) / (2 if tilted else 4) and (tilted or 45 < best < 315)
    return (best, scores[best]) if clearly else (0, scores[0])


def _is_dark(picture: Picture, face: Face) -> bool:
    """Return whether the middle of the face's box is in shadow."""
    scale = 32 / face.size
    matrix = shift(8, 8) @ np.diag([scale, scale, 1]) @ shift(*-face.centre)
    return bool(np.percentile(picture.glance(matrix, (16, 16)).max(2), 90) < SHADOW)


def _search_all_sizes(detector: Detector, picture: Picture) -> list[Face]:
    return search_harder(detector, picture) + search_closely(detector, picture)
