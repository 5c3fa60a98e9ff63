"""Forging a folder of real videos into a dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

import numpy as np
from joblib import delayed, effective_n_jobs

from ..core.console import progress, say
from ..core.errors import InputError, VideoError
from ..core.files import atomic, refuse_inside
from ..core.workers import processes
from ..datasets.walk import find_files
from ..faces.choice import DetectorChoice
from ..faces.detection import Face
from ..faces.subjects import Track, find_subject
from ..faces.tracking import track_faces
from ..video.decode import AvReader
from ..video.encode import write_video
from ..video.selection import Selection
from ..video.suffixes import VIDEO_SUFFIXES
from .forgeries import METHODS, Forger
from .people import invent_person
from .portraits import COLLINS
from .takes import X264, seeded

STRIDE = 3  # landmarks between these frames are interpolated, which also steadies them

Landmarks = dict[int, list[np.ndarray]]  # by frame, the 5×2 landmarks of each face


def forge_folder(
    source: Path, out: Path, locate: DetectorChoice, *, seed: int = 0, jobs: int = -1
) -> dict[str, str]:
    """Write `out/real/...` and `out/fake/<method>/...`. Returns why each skipped video was skipped."""
    names = _find_videos(source, out)
    locate.identity()  # refuses bad weights before any worker starts
    source, out = source.absolute(), out.absolute()
    calls = [
        delayed(_forge_video)(source / name, out, target, locate, seed)
        for name, target in zip(names, _targets(names), strict=True)
    ]
    skipped = {}
    with progress(f"Forging {len(names):,} videos", len(names)) as advance:
        reasons = processes(min(effective_n_jobs(jobs), len(names)), return_as="generator")(calls)
        for name, reason in zip(names, reasons, strict=True):
            if reason:
                skipped[name] = reason
                say(f"Skipped {name}: {reason}.")
            advance(1)
    if len(skipped) == len(names):
        raise InputError(f"None of the videos in {source} could be forged.")
    return skipped


def _find_videos(source: Path, out: Path) -> list[str]:
    if not source.is_dir():
        raise InputError(f"{source} is not a folder.")
    refuse_inside(out, source)
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(
            f"{out} already exists. Choose a new or empty folder, so that nothing is overwritten."
        )
    names = find_files(source, VIDEO_SUFFIXES)
    if not names:
        raise InputError(f"{source} holds no video.")
    return names


def _targets(names: list[str]) -> list[str]:
    """Give each name the suffix .mp4. Names that would then collide keep their old suffix before it."""
    targets = [PurePosixPath(name).with_suffix(".mp4").as_posix() for name in names]
    while True:
        uses = Counter(targets)
        longer = [
            f"{name}.mp4" if uses[target] > 1 else target for name, target in zip(names, targets, strict=True)
        ]
        if longer == targets:
            return targets
        targets = longer


def _forge_video(path: Path, out: Path, target: str, locate: DetectorChoice, seed: int) -> str:
    """Write all five versions or none. Returns why the video was skipped, or ""."""
    try:
        reader = AvReader(path)
        faces = _find_faces(reader, locate)
    except VideoError as error:
        return error.reason
    except OSError as error:
        return f"the file cannot be read: {error.strerror}"
    # The donor is synthetic, so no person of the folder lends a face to a video of another split.
    rng = seeded(seed, target)
    forger = Forger(invent_person(COLLINS, rng), rng)

    def frames(method: str) -> Iterator[np.ndarray]:
        for number, picture in reader.pictures(Selection()):
            image = picture.rgb()
            for landmarks in faces.get(number, []) if method else []:
                image, _ = forger.forge(method, image, landmarks, float(number / reader.rate))
            yield image

    try:
        with ExitStack() as files:
            for method in ("", *METHODS):
                folder = out / "fake" / method if method else out / "real"
                file = files.enter_context(atomic(folder / target))
                # 4:4:4, because 4:2:0 cannot hold an odd width or height.
                write_video(file, frames(method), reader.rate, pixel_format="yuv444p", options=X264)
    except VideoError as error:  # in a frame that the search for faces skipped
        return error.reason
    return ""


def _find_faces(reader: AvReader, locate: DetectorChoice) -> Landmarks:
    """Find the landmarks of every face, so that whichever face is later cropped from a fake is forged."""
    seen: dict[int, dict[int, Face]] = defaultdict(dict)
    searched = 0
    for frame in track_faces(reader.pictures(Selection(STRIDE)), locate.load()):
        searched += 1
        for track, face in frame.faces.items():
            seen[track][frame.number] = face
    tracks = [
        Track(
            track, list(faces), [face.score for face in faces.values()], max(f.size for f in faces.values())
        )
        for track, faces in seen.items()
    ]
    if not find_subject(tracks, searched):
        raise VideoError("no_face", f"no face in the {searched} frames searched")
    landmarks: Landmarks = defaultdict(list)
    for faces in seen.values():
        numbers = list(faces)
        columns = np.array([face.landmarks.ravel() for face in faces.values()]).T
        nearby = sorted({number + step for number in numbers for step in range(1 - STRIDE, STRIDE)})
        between = np.column_stack([np.interp(nearby, numbers, column) for column in columns])
        for number, points in zip(nearby, between, strict=True):
            landmarks[number].append(points.reshape(5, 2))
    return landmarks
