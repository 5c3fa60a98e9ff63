"""Cropping one video in a single pass: decode, detect, track and warp."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np

from ..core.errors import InputError, VideoError
from ..core.guard import stall_timer_paused
from ..faces.alignment import fit_similarity, template
from ..faces.choice import DetectorChoice
from ..faces.detection import Face
from ..faces.subjects import Track, find_subject
from ..faces.tracking import TrackedFrame, track_faces
from ..shards.columns import BOX, LANDMARKS, SCENE, SCENE_BOX, SCENE_SIZE, SIZES, TRANSFORMS
from ..shards.spool import Spool, VideoResult
from ..video.ahead import ahead
from ..video.encode import write_like_ffpp
from ..video.picture import letterbox
from ..video.selection import Selection
from ..video.source import Reader, Source
from ..video.suffixes import kind_of

Row = dict[str, Any]


@dataclass(frozen=True)
class CropSettings:
    selection: Selection = field(default_factory=Selection)
    detector: DetectorChoice = field(default_factory=DetectorChoice)
    decoder: str = "av"
    margin: float = 1.3
    all_faces: bool = False  # every persistent face, not the subject alone
    scenes: int = 0  # whole frames to keep per video, for detectors that find the face themselves

    @classmethod
    def from_plan(cls, crops: Mapping[str, Any], detector: DetectorChoice) -> Self:
        """Build from the `crops` of a plan or weights file. All faces are kept, so labels have no effect."""
        selection = Selection(crops["stride"], crops["budget"])
        return cls(selection, detector, crops["decoder"], crops["margin"], True, crops["scenes"])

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
        settings, rows, chosen = self.settings, [], 0
        with self._open(spool) as reader:
            scenes = set(settings.scene_frames(reader.count))
            detector = settings.detector.load()
            for frame in track_faces(ahead(reader.pictures(settings.selection)), detector):
                chosen += 1
                crops = [_crop(frame, track, settings.margin, spool) for track in sorted(frame.faces)]
                if crops and frame.number in scenes:
                    _add_scene(frame, crops, spool)
                rows += crops
        kept = _keep_faces(rows, chosen, settings.all_faces)
        if kept:
            return VideoResult("ok", "", reader.count, chosen, kept)
        doubtful = f", only {len(rows)} brief or doubtful detections" if rows else ""
        return VideoResult(
            "no_face", f"no face in the {chosen} frames searched{doubtful}", reader.count, chosen
        )

    @contextmanager
    def _open(self, spool: Spool) -> Iterator[Reader]:
        if self.crf is None:
            yield self.source.open(self.settings.decoder)
            return
        original = self.source.open()
        with spool.scratch(".mp4") as path:
            write_like_ffpp(
                path, (picture for _, picture in original.pictures(Selection())), original.rate, self.crf
            )
            yield Source(path).open(self.settings.decoder)


def _crop(frame: TrackedFrame, track: int, margin: float, spool: Spool) -> Row:
    face: Face = frame.faces[track]
    picture = frame.picture
    row: Row = {"frame": frame.number, "track": track, "width": picture.width, "height": picture.height}
    row |= {"score": face.score, "images": {}} | _named(BOX, face.box) | _named(LANDMARKS, face.landmarks)
    for size in SIZES:
        matrix = fit_similarity(face.landmarks, template(size, margin))
        row |= _named(TRANSFORMS[size], matrix[:2])
        row["images"][str(size)] = spool.add(picture.warp(matrix, (size, size)))
    return row


def _add_scene(frame: TrackedFrame, rows: list[Row], spool: Spool) -> None:
    size = (SCENE_SIZE, SCENE_SIZE)
    matrix = letterbox(frame.picture.width, frame.picture.height, size)
    span = spool.add(frame.picture.warp(matrix, size))
    corner = [frame.picture.width - 1, frame.picture.height - 1] * 2
    for row in rows:
        face = frame.faces[row["track"]]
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
