"""Pictures that someone has already cropped to a face."""

import math
from collections.abc import Sequence

import numpy as np

from ..video.picture import Picture
from .alignment import template, tilt
from .detection import Detector, Face
from .search import search_filling
from .subjects import MOST_TILT
from .tracking import START_SCORE

USUAL_MARGIN = 1.3
MOST_OBLONG = 1.6  # a crop's longer side over its shorter
# The least share of the longer side that the face takes. Close-up photos are oblong, and most crops square.
IN_A_SQUARE, IN_AN_OBLONG = 0.48, 0.66


def assumed_face(picture: Picture) -> Face:
    """A face crop's box is the picture, its landmarks are the template's, and it has no detector's score."""
    size = np.array([picture.width, picture.height])
    return Face(math.nan, np.append([0.0, 0], size - 1), (template(1, USUAL_MARGIN) + 0.5) * size - 0.5)


def are_face_crops(detector: Detector, pictures: Sequence[Picture]) -> bool:
    """Return whether a face fills most of those pictures in which a large one is found."""
    votes = []
    for picture in pictures:
        short, long = sorted((picture.width, picture.height))
        if long > MOST_OBLONG * short:
            return False
        if (faces := search_filling(detector, picture)) and faces[0].score >= START_SCORE:
            least = IN_A_SQUARE if long < 1.1 * short else IN_AN_OBLONG
            votes.append(faces[0].size >= least * long and abs(tilt(faces[0].landmarks)) < 2 * MOST_TILT)
    return bool(2 * sum(votes) > len(votes))
