"""Following faces through a video, with few searches of the whole frame."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..video.picture import Picture
from .detection import Detector, Face
from .search import look_near, search, search_harder
from .subjects import PERSISTENT

SEARCH_EVERY = 10  # sampled frames. A new face is tracked backwards, so none of its frames is missed
START_SCORE = 0.8  # the score needed to start a track; any detection continues one
SAME_FACE = 0.5  # the overlap above which two boxes are one face
Search = Callable[[Detector, Picture], list[Face]]


@dataclass
class TrackedFrame:
    number: int
    picture: Picture
    faces: dict[int, Face] = field(default_factory=dict)  # by track

    def shows(self, face: Face) -> bool:
        return any(face.overlap(other) > SAME_FACE for other in self.faces.values())


def track_faces(
    pictures: Iterable[tuple[int, Picture]], detector: Detector, harder: Search = search_harder
) -> Iterator[TrackedFrame]:
    """Yield every picture, in order, with its faces. `harder` searches where the usual search finds none."""
    tracker = Tracker(detector, harder)
    for step, (number, picture) in enumerate(pictures):
        tracker.add(TrackedFrame(number, picture), scheduled=step % SEARCH_EVERY == 0)
        if len(tracker.recent) == SEARCH_EVERY:
            yield tracker.recent.popleft()
    if tracker.recent and not tracker.recent[-1].faces and len(tracker.recent) > 1:
        tracker.start_tracks(harder(detector, tracker.recent[-1].picture))
    yield from tracker.recent


class Tracker:
    def __init__(self, detector: Detector, harder: Search) -> None:
        self.detector = detector
        self.harder = harder
        self.recent: deque[TrackedFrame] = deque()  # the frames that may still gain faces
        self.tracks = 0
        self.skipped = 0  # frames since the last search, while there are no faces

    def add(self, frame: TrackedFrame, scheduled: bool) -> None:
        known = self.recent[-1].faces if self.recent else {}
        self.recent.append(frame)
        followed = [self._follow(frame, track, face) for track, face in known.items()]
        # After a long stretch without faces, look only as often as it takes to find every persistent one.
        deserted = len(self.recent) == SEARCH_EVERY and not any(seen.faces for seen in self.recent)
        self.skipped = (self.skipped + 1) % PERSISTENT if deserted and not scheduled else 0
        if scheduled or not (self.skipped or (followed and all(followed))):
            self.start_tracks(search(self.detector, frame.picture))
        if (scheduled or known) and not frame.faces:
            self.start_tracks(self.harder(self.detector, frame.picture))

    def start_tracks(self, candidates: list[Face]) -> None:
        *earlier, frame = self.recent
        for candidate in candidates:
            face = None if frame.shows(candidate) else look_near(self.detector, frame.picture, candidate)
            if face is None or face.score < START_SCORE or frame.shows(face):
                continue
            track = self._track_for(face)
            frame.faces[track] = face
            for previous in reversed(earlier):
                if track in previous.faces or not self._follow(previous, track, face):
                    break
                face = previous.faces[track]

    def _follow(self, frame: TrackedFrame, track: int, known: Face) -> bool:
        face = look_near(self.detector, frame.picture, known)
        if face is None or frame.shows(face):
            return False
        frame.faces[track] = face
        return True

    def _track_for(self, face: Face) -> int:
        """Return the track that was recently lost near this face, or else a new one."""
        last_seen = {track: seen for frame in self.recent for track, seen in frame.faces.items()}
        distances = {
            track: np.hypot(*(seen.centre - face.centre)) / face.size
            for track, seen in last_seen.items()
            if track not in self.recent[-1].faces and 0.5 < seen.size / face.size < 2
        }
        if distances and min(distances.values()) < 1:
            return min(distances, key=lambda track: distances[track])
        self.tracks += 1
        return self.tracks - 1
