"""Deciding which tracks are real faces, and which of them are the video's subject."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from .alignment import tilt

CONFIDENT = 0.85  # the mean score that a persistent track needs
CERTAIN = 0.98  # the mean score that a brief track needs, as in one shot of a video with many cuts
PERSISTENT = 3  # sampled frames that a persistent track needs, or a quarter of them in a very short video
SURE = 0.99  # an upright face in fair light scores above this, and a turned one below
MOST_TILT = 25  # degrees


@dataclass(frozen=True)
class Track:
    number: int
    frames: list[int]
    scores: list[float]
    size: float

    @cached_property
    def weight(self) -> float:
        """The frame count with low scores discounted steeply, so that a face outweighs a poster's face."""
        return sum(score**8 for score in self.scores)

    def is_persistent(self, chosen_frames: int) -> bool:
        long_enough = len(self.frames) >= min(PERSISTENT, math.ceil(chosen_frames / 4))
        return long_enough and fmean(self.scores) >= CONFIDENT

    def coincides(self, other: "Track") -> bool:
        return self.frames[0] <= other.frames[-1] and other.frames[0] <= self.frames[-1]


def find_subject(tracks: Iterable[Track], chosen_frames: int) -> set[int]:
    """Return the numbers of the tracks that show the video's subject.

    A cut ends a track, so the subject is a chain of tracks with at most one face in any frame. The most
    persistent confident track is taken first (of equals, the largest), then the same before and after it.
    """
    candidates = [t for t in tracks if t.is_persistent(chosen_frames) or fmean(t.scores) >= CERTAIN]
    subject = set()
    while candidates:
        heaviest = max(track.weight for track in candidates)
        best = max((track for track in candidates if track.weight >= 0.95 * heaviest), key=lambda t: t.size)
        subject.add(best.number)
        candidates = [track for track in candidates if not track.coincides(best)]
    return subject


def is_doubtful(scores: np.ndarray, landmarks: np.ndarray) -> bool:
    """Return whether a subject's N scores and N×5×2 landmarks may be those of a turned or very dark face."""
    return bool(np.median(scores) < SURE or np.median(np.abs(tilt(landmarks))) > MOST_TILT)
