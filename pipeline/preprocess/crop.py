"""Cropping one video in one pass as a rule: decode, detect, track and warp."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self

import numpy as np

from ..core.errors import InputError, VideoError
from ..core.guard import stall_timer_paused
from ..faces.alignment import fit_similarity, template
from ..faces.choice import DetectorChoice
from ..faces.detection import Detector, Face
from ..faces.face_crops import are_face_crops, assumed_face
from ..faces.second_look import Aid, aid_for_doubtful, aid_for_faceless
from ..faces.subjects import Track, find_subject, is_doubtful
from ..faces.tracking import TrackedFrame, track_faces
from ..shards.columns import BOX, LANDMARKS, SCENE, SCENE_BOX, SCENE_SIZE, SIZES, TRANSFORMS
from ..shards.spool import Spool, VideoResult
from ..video.ahead import ahead
from ..video.encode import write_like_ffpp
from ..video.picture import Picture, letterbox, scaling
from ..video.selection import Selection
from ..video.source import Reader, Source
from ..video.suffixes import kind_of

Row = dict[str, Any]
Pictures = Iterator[tuple[int, Picture]]
GLIMPSES = 3  # frames that are kept for a second look


@dataclass(frozen=True)
class CropSettings:
    selection: Selection = field(default_factory=Selection)
    detector: DetectorChoice = field(default_factory=DetectorChoice)
    decoder: str = "av"
    margin: float = 1.3
    all_faces: bool = False  # every persistent face, not the subject alone
    scenes: int = 0  # whole frames to keep per video, for detectors that find the face themselves
    # Whether the pictures are face crops already. With "auto", each image or folder of frames is judged.
    cropped: bool | Literal["auto"] = False

    @classmethod
    def from_plan(cls, crops: Mapping[str, Any], detector: DetectorChoice) -> Self:
        """Build from the `crops` of a plan or weights file. All faces are kept, so labels have no effect."""
        selection = Selection(crops["stride"], crops["budget"])
        cropped = crops.get("cropped", False)
        return cls(selection, detector, crops["decoder"], crops["margin"], True, crops["scenes"], cropped)

    def key_for(self, kind: str) -> list[str]:
        """Return what a source of this kind adds to its key. Videos are never judged, so they add nothing."""
        return ["auto"] if self.cropped == "auto" and kind != "video" else []

    def scene_frames(self, count: int) -> list[int]:
        """Return the numbers of the frames that are also stored whole, in a video of `count` frames."""
        chosen = self.selection.frames(count)
        return [chosen[i] for i in Selection(budget=self.scenes).frames(len(chosen))]


@dataclass(frozen=True)
class CropJob:
    key: str
    work: float
    source: Source
    settings: CropSettings
    crf: int | None = None  # compress the whole video first, and find the faces in the result
    expected_bytes: int = 0
    sha256: str = ""  # the file's hash when `key` was computed

    @classmethod
    def of_file(cls, key: str, path: Path, settings: CropSettings, sha256: str = "") -> Self:
        """Make a job for a video or image that is in no catalog."""
        size = path.stat().st_size if os.access(path, os.R_OK) else 0
        return cls(key, size + 1, Source(path, kind_of(path.name)), settings, sha256=sha256)

    def run(self, spool: Spool) -> VideoResult:
        try:
            outcome = self._crop_video(spool)
        except VideoError as error:
            outcome = VideoResult(error.status, error.reason)
        with stall_timer_paused():
            if self.source.differs_from(self.sha256):
                raise InputError(
                    f"{self.source.path} changed after it was hashed. Run the same command again."
                )
        return outcome

    def _crop_video(self, spool: Spool) -> VideoResult:
        settings = self.settings
        reader = self.source.open(settings.decoder if self.crf is None else "av")
        selection = settings.selection if self.crf is None else Selection()
        cropped, pictures = self._judge(reader.pictures(selection))
        with self._compressed(reader, pictures, cropped, spool) as (reader, pictures):
            if cropped:
                return _resize_all(reader, pictures, settings, spool)
            return _find_and_align(reader, pictures, settings, spool)

    def _judge(self, pictures: Pictures) -> tuple[bool, Pictures]:
        """Return whether the pictures are face crops, and the same pictures."""
        if self.settings.cropped != "auto" or self.source.kind == "video":
            return self.settings.cropped is True, pictures
        first = list(islice(pictures, 3))
        cropped = are_face_crops(self.settings.detector.load(), [picture for _, picture in first])
        return cropped, chain(first, pictures)

    @contextmanager
    def _compressed(
        self, reader: Reader, pictures: Pictures, cropped: bool, spool: Spool
    ) -> Iterator[tuple[Reader, Pictures]]:
        if self.crf is None:
            yield reader, pictures
            return
        with spool.scratch(".mp4") as path:
            frames = (picture for _, picture in pictures)
            write_like_ffpp(path, _at_one_size(frames) if cropped else frames, reader.rate, self.crf)
            reader = Source(path).open(self.settings.decoder)
            yield reader, reader.pictures(self.settings.selection)


@dataclass
class Pass:
    """What one pass over a video found."""

    chosen: int = 0
    detections: int = 0
    kept: list[Row] = field(default_factory=list)
    glimpses: list[TrackedFrame] = field(default_factory=list)

    @property
    def subject(self) -> list[Row]:
        return [row for row in self.kept if row["subject"]]

    @property
    def weight(self) -> float:
        return sum(row["score"] ** 8 for row in self.subject)


def _find_and_align(reader: Reader, pictures: Pictures, settings: CropSettings, spool: Spool) -> VideoResult:
    detector = settings.detector.load()
    found = _align(track_faces(ahead(pictures), detector), reader.count, settings, spool)
    if aid := _aid_for(found, detector):
        frames = aid.track(ahead(reader.pictures(settings.selection)), detector)
        again = _align(frames, reader.count, settings, spool, aid.degrees)
        # A turn was chosen on the faces' merits. Their count may still be lower, without the false ones.
        found = again if again.weight > found.weight * (0.5 if aid.degrees else 1) else found
    if found.kept:
        return VideoResult("ok", "", reader.count, found.chosen, found.kept)
    doubtful = f", only {found.detections} brief or doubtful detections" if found.detections else ""
    reason = f"no face in the {found.chosen} frames searched{doubtful}"
    return VideoResult("no_face", reason, reader.count, found.chosen)


def _align(
    frames: Iterable[TrackedFrame], count: int, settings: CropSettings, spool: Spool, degrees: int = 0
) -> Pass:
    found, rows, scenes = Pass(), [], set(settings.scene_frames(count))
    stretch = max(len(settings.selection.frames(count)), 1) / GLIMPSES
    glimpses: dict[int, TrackedFrame] = {}
    for step, frame in enumerate(frames):
        found.chosen += 1
        crops = [_crop(frame, track, settings.margin, spool) for track in sorted(frame.faces)]
        if crops and frame.number in scenes:
            _add_scene(frame, crops, spool, 0 if degrees % 90 else degrees)
        rows += crops
        # Of each stretch of the video, keep a frame with a face if there is one, and else the middle one.
        part, within = divmod(step, stretch)
        held = glimpses.setdefault(min(int(part), GLIMPSES), frame)
        if frame.faces or (not held.faces and within <= stretch / 2):
            glimpses[min(int(part), GLIMPSES)] = frame
    found.detections, found.glimpses = len(rows), list(glimpses.values())
    found.kept = _keep_faces(rows, found.chosen, settings.all_faces)
    return found


def _aid_for(found: Pass, detector: Detector) -> Aid | None:
    if not (subject := found.subject):
        middle_first = found.glimpses[1:] + found.glimpses[:1]
        return aid_for_faceless(
            detector, [f.picture for f in sorted(middle_first, key=lambda f: not f.faces)]
        )
    landmarks = np.array([[row[name] for name in LANDMARKS] for row in subject]).reshape(-1, 5, 2)
    if not is_doubtful(np.array([row["score"] for row in subject]), landmarks):
        return None
    tracks = {row["track"] for row in subject}
    seen = [(f.picture, face) for f in found.glimpses for track, face in f.faces.items() if track in tracks]
    return aid_for_doubtful(detector, seen) if seen else None


def _resize_all(reader: Reader, pictures: Pictures, settings: CropSettings, spool: Spool) -> VideoResult:
    rows, scenes = [], set(settings.scene_frames(reader.count))
    for number, picture in pictures:
        frame = TrackedFrame(number, picture, {0: assumed_face(picture)})
        rows.append(_crop(frame, 0, None, spool) | {"subject": True, "faces": 1})
        if number in scenes:
            _add_scene(frame, rows[-1:], spool)
    return VideoResult("ok", "", reader.count, len(rows), rows)


def _at_one_size(pictures: Iterator[Picture]) -> Iterator[Picture | np.ndarray]:
    """Resize face crops to the size of the first, since the encoder would pad them with black."""
    yield (first := next(pictures))
    size = first.width, first.height
    for picture in pictures:
        same = (picture.width, picture.height) == size
        yield picture if same else picture.warp(_resizing(picture, *size), size)


def _resizing(picture: Picture, width: int, height: int) -> np.ndarray:
    return scaling(width / picture.width, height / picture.height)


def _crop(frame: TrackedFrame, track: int, margin: float | None, spool: Spool) -> Row:
    """Store a face at each size. Without a `margin`, its crop is the whole picture."""
    face: Face = frame.faces[track]
    picture = frame.picture
    row: Row = {"frame": frame.number, "track": track, "width": picture.width, "height": picture.height}
    row |= {"score": face.score, "images": {}} | _named(BOX, face.box) | _named(LANDMARKS, face.landmarks)
    for size in SIZES:
        if margin is None:
            matrix = _resizing(picture, size, size)
        else:
            matrix = fit_similarity(face.landmarks, template(size, margin))
        row |= _named(TRANSFORMS[size], matrix[:2])
        row["images"][str(size)] = spool.add(picture.warp(matrix, (size, size)))
    return row


def _add_scene(frame: TrackedFrame, rows: list[Row], spool: Spool, degrees: int = 0) -> None:
    size, picture = (SCENE_SIZE, SCENE_SIZE), frame.picture.turned(degrees)
    matrix = letterbox(picture.width, picture.height, size)
    span = spool.add(picture.warp(matrix, size))
    corner = [picture.width - 1, picture.height - 1] * 2
    for row in rows:
        face = frame.faces[row["track"]]
        face = face.turned(frame.picture.turning(degrees)[0]) if degrees else face
        visible = Face(face.score, face.box.clip(0, corner), face.landmarks)
        row |= _named(SCENE_BOX, visible.moved(matrix).box)
        row["images"][SCENE] = span


def _keep_faces(rows: list[Row], chosen: int, all_faces: bool) -> list[Row]:
    by_track = defaultdict(list)
    for row in rows:
        by_track[row["track"]].append(row)
    tracks = [
        Track(
            number,
            [r["frame"] for r in seen],
            [r["score"] for r in seen],
            fmean(r["y1"] - r["y0"] for r in seen),
        )
        for number, seen in by_track.items()
    ]
    subject = find_subject(tracks, chosen)
    faces = subject | {track.number for track in tracks if track.is_persistent(chosen)}
    in_frame = Counter(row["frame"] for row in rows if row["track"] in faces)
    return [
        row | {"subject": row["track"] in subject, "faces": in_frame[row["frame"]]}
        for row in rows
        if row["track"] in (faces if all_faces else subject)
    ]


def _named(columns: tuple[str, ...], values: np.ndarray) -> Row:
    return dict(zip(columns, values.ravel().tolist(), strict=True))
